import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;

/** Writes a small SequenceFile. */
public final class Fixture {
  private Fixture() {}

  public static void main(String[] args) throws Exception {
    try (Writer writer =
        SequenceFile.createWriter(
            new Configuration(),
            Writer.file(new Path(args[0])),
            Writer.keyClass(IntWritable.class),
            Writer.valueClass(Text.class))) {
      for (int n = 0; n < 300; n++) {
        writer.append(new IntWritable(n - 5), new Text("value " + n));
      }
    }
  }
}
