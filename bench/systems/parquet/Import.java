package bench.parquet;

import java.io.IOException;
import java.time.LocalDate;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleOutputFormat;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** {@code Import IN OUT}: turns sales from CSV into Parquet. */
public final class Import extends Configured implements Tool {
  private static final MessageType SALE =
      MessageTypeParser.parseMessageType(
          "message sale { required int64 id; required int32 day (DATE);"
              + " required binary customer (STRING); required int64 amount;"
              + " required binary note (STRING); }");

  static final class Parse extends Mapper<LongWritable, Text, Void, Group> {
    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      String[] fields = line.toString().split(",");
      Group sale = new SimpleGroup(SALE);
      sale.add("id", Long.parseLong(fields[0]));
      sale.add("day", (int) LocalDate.parse(fields[1]).toEpochDay());
      sale.add("customer", fields[2]);
      sale.add("amount", Long.parseLong(fields[3]));
      sale.add("note", fields[4]);
      context.write(null, sale);
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "Import sales");
    job.setJarByClass(Import.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    job.setMapperClass(Parse.class);
    job.setNumReduceTasks(0);
    job.setOutputFormatClass(ExampleOutputFormat.class);
    ExampleOutputFormat.setSchema(job, SALE);
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new Import(), args));
  }
}
