package bench;

import java.io.IOException;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;
import org.apache.hadoop.util.ToolRunner;

/** {@code Sum IN OUT}: the sum of the fourth comma-separated field for each value of the third. */
public final class Sum extends Driver {
  /** Emits each row's customer and amount. */
  public static final class Amounts extends Mapper<LongWritable, Text, Text, LongWritable> {
    private final Text customer = new Text();
    private final LongWritable amount = new LongWritable();

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      String[] fields = line.toString().split(",");
      customer.set(fields[2]);
      amount.set(Long.parseLong(fields[3]));
      context.write(customer, amount);
    }
  }

  @Override
  void define(Job job, String[] args) {
    job.setMapperClass(Amounts.class);
    job.setCombinerClass(LongSumReducer.class);
    job.setReducerClass(LongSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new Sum(), args));
  }
}
