package jobs;

import java.io.IOException;
import java.util.function.UnaryOperator;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.gadgets.Gadget;

/** The driver gives its tasks an object that cannot be copied, which works on Hadoop's local runner. */
public final class DriverObjects extends Base {
  private static UnaryOperator<String> rule;

  static final class Apply extends Mapper<Object, Text, Text, IntWritable> {
    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      context.write(new Text(rule.apply(Gadget.echo(line.toString()))), new IntWritable(1));
    }
  }

  @Override
  void define(Job job) {
    rule = String::toUpperCase;
    job.setMapperClass(Apply.class);
    job.setReducerClass(IntSumReducer.class);
  }
}
