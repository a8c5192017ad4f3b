package bench.lucene;

import java.io.IOException;
import java.nio.file.Files;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.custom.CustomAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.util.IOUtils;

/** Builds a task's shard on the local disk, as Lucene needs, and then moves it to the output. */
public final class ShardOutputFormat extends FileOutputFormat<Text, Text> {
  @Override
  public RecordWriter<Text, Text> getRecordWriter(TaskAttemptContext task) throws IOException {
    Analyzer analyzer =
        CustomAnalyzer.builder().withTokenizer("standard").addTokenFilter("porterStem").build();
    FSDirectory local = FSDirectory.open(Files.createTempDirectory("shard"));
    IndexWriter writer = new IndexWriter(local, new IndexWriterConfig(analyzer));
    Path shard = getDefaultWorkFile(task, "");

    return new RecordWriter<>() {
      @Override
      public void write(Text id, Text text) throws IOException {
        Document document = new Document();
        document.add(new StringField("id", id.toString(), Field.Store.YES));
        document.add(new TextField("text", text.toString(), Field.Store.NO));
        writer.addDocument(document);
        task.getCounter("Index", "Documents").increment(1);
      }

      @Override
      public void close(TaskAttemptContext context) throws IOException {
        Path built = new Path(local.getDirectory().toUri());
        writer.forceMerge(1);
        IOUtils.close(writer, analyzer, local);
        shard.getFileSystem(context.getConfiguration()).moveFromLocalFile(built, shard);
      }
    };
  }
}
