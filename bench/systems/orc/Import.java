package bench.orc;

import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.orc.OrcConf;
import org.apache.orc.TypeDescription;
import org.apache.orc.mapred.OrcStruct;
import org.apache.orc.mapreduce.OrcOutputFormat;

/** {@code Import IN OUT}: turns sales from CSV into ORC. */
public final class Import extends Configured implements Tool {
  private static final String SALE =
      "struct<id:bigint,day:string,customer:string,amount:bigint,note:string>";

  static final class Parse extends Mapper<LongWritable, Text, NullWritable, OrcStruct> {
    private final OrcStruct sale = new OrcStruct(TypeDescription.fromString(SALE));

    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      String[] fields = line.toString().split(",");
      sale.setFieldValue("id", new LongWritable(Long.parseLong(fields[0])));
      sale.setFieldValue("day", new Text(fields[1]));
      sale.setFieldValue("customer", new Text(fields[2]));
      sale.setFieldValue("amount", new LongWritable(Long.parseLong(fields[3])));
      sale.setFieldValue("note", new Text(fields[4]));
      context.write(NullWritable.get(), sale);
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    OrcConf.MAPRED_OUTPUT_SCHEMA.setString(getConf(), SALE);
    Job job = Job.getInstance(getConf(), "Import sales");
    job.setJarByClass(Import.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    job.setMapperClass(Parse.class);
    job.setNumReduceTasks(0);
    job.setOutputFormatClass(OrcOutputFormat.class);
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new Import(), args));
  }
}
