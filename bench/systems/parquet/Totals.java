package bench.parquet;

import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleInputFormat;
import org.apache.parquet.hadoop.example.ExampleOutputFormat;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/**
 * {@code Totals IN OUT}: sums each customer's sales, from Parquet to Parquet. Parquet has no type
 * for the shuffle, so that has Hadoop's.
 */
public final class Totals extends Configured implements Tool {
  private static final MessageType TOTAL =
      MessageTypeParser.parseMessageType(
          "message total { required binary customer (STRING); required int64 orders;"
              + " required int64 amount; }");

  static final class ByCustomer extends Mapper<Void, Group, Text, LongWritable> {
    private final Text customer = new Text();
    private final LongWritable amount = new LongWritable();

    @Override
    protected void map(Void none, Group sale, Context context)
        throws IOException, InterruptedException {
      customer.set(sale.getString("customer", 0));
      amount.set(sale.getLong("amount", 0));
      if (amount.get() < 1000) {
        context.getCounter("Sales", "Small").increment(1);
      }
      context.write(customer, amount);
    }
  }

  static final class Sum extends Reducer<Text, LongWritable, Void, Group> {
    @Override
    protected void reduce(Text customer, Iterable<LongWritable> amounts, Context context)
        throws IOException, InterruptedException {
      long orders = 0;
      long sum = 0;
      for (LongWritable amount : amounts) {
        orders++;
        sum += amount.get();
      }
      Group total = new SimpleGroup(TOTAL);
      total.add("customer", customer.toString());
      total.add("orders", orders);
      total.add("amount", sum);
      context.write(null, total);
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "Totals by customer");
    job.setJarByClass(Totals.class);
    job.setInputFormatClass(ExampleInputFormat.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    job.setMapperClass(ByCustomer.class);
    job.setMapOutputKeyClass(Text.class);
    job.setMapOutputValueClass(LongWritable.class);
    job.setReducerClass(Sum.class);
    job.setNumReduceTasks(2);
    job.setOutputFormatClass(ExampleOutputFormat.class);
    ExampleOutputFormat.setSchema(job, TOTAL);
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new Totals(), args));
  }
}
