package bench.orc;

import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.orc.OrcConf;
import org.apache.orc.TypeDescription;
import org.apache.orc.mapred.OrcKey;
import org.apache.orc.mapred.OrcStruct;
import org.apache.orc.mapred.OrcValue;
import org.apache.orc.mapreduce.OrcInputFormat;
import org.apache.orc.mapreduce.OrcOutputFormat;

/** {@code Totals IN OUT}: sums sales by customer and year, with ORC's types in the shuffle. */
public final class Totals extends Configured implements Tool {
  private static final String KEY = "struct<customer:string,year:int>";
  private static final String VALUE = "struct<id:bigint,amount:bigint>";
  private static final String TOTAL =
      "struct<customer:string,year:int,orders:bigint,amount:bigint>";

  private static OrcStruct struct(String type) {
    return new OrcStruct(TypeDescription.fromString(type));
  }

  static final class ByCustomer extends Mapper<NullWritable, OrcStruct, OrcKey, OrcValue> {
    private final OrcStruct key = struct(KEY);
    private final OrcStruct value = struct(VALUE);

    @Override
    protected void map(NullWritable none, OrcStruct sale, Context context)
        throws IOException, InterruptedException {
      LongWritable amount = (LongWritable) sale.getFieldValue("amount");
      if (amount.get() < 1000) {
        context.getCounter("Sales", "Small").increment(1);
      }
      int year = Integer.parseInt(sale.getFieldValue("day").toString(), 0, 4, 10);
      key.setAllFields(sale.getFieldValue("customer"), new IntWritable(year));
      value.setAllFields(sale.getFieldValue("id"), amount);
      context.write(new OrcKey(key), new OrcValue(value));
    }
  }

  static final class Sum extends Reducer<OrcKey, OrcValue, NullWritable, OrcStruct> {
    private final OrcStruct total = struct(TOTAL);

    @Override
    protected void reduce(OrcKey key, Iterable<OrcValue> sales, Context context)
        throws IOException, InterruptedException {
      long orders = 0;
      long amount = 0;
      for (OrcValue sale : sales) {
        orders++;
        amount += ((LongWritable) ((OrcStruct) sale.value).getFieldValue("amount")).get();
      }
      OrcStruct group = (OrcStruct) key.key;
      total.setFieldValue("customer", group.getFieldValue("customer"));
      total.setFieldValue("year", group.getFieldValue("year"));
      total.setFieldValue("orders", new LongWritable(orders));
      total.setFieldValue("amount", new LongWritable(amount));
      context.write(NullWritable.get(), total);
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    OrcConf.MAPRED_SHUFFLE_KEY_SCHEMA.setString(getConf(), KEY);
    OrcConf.MAPRED_SHUFFLE_VALUE_SCHEMA.setString(getConf(), VALUE);
    OrcConf.MAPRED_OUTPUT_SCHEMA.setString(getConf(), TOTAL);
    Job job = Job.getInstance(getConf(), "Totals by customer and year");
    job.setJarByClass(Totals.class);
    job.setInputFormatClass(OrcInputFormat.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    job.setMapperClass(ByCustomer.class);
    job.setMapOutputKeyClass(OrcKey.class);
    job.setMapOutputValueClass(OrcValue.class);
    job.setReducerClass(Sum.class);
    job.setNumReduceTasks(2);
    job.setOutputFormatClass(OrcOutputFormat.class);
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new Totals(), args));
  }
}
