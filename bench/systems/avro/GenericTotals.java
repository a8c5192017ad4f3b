package bench.avro;

import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.mapred.AvroKey;
import org.apache.avro.mapred.AvroValue;
import org.apache.avro.mapreduce.AvroJob;
import org.apache.avro.mapreduce.AvroKeyInputFormat;
import org.apache.avro.mapreduce.AvroKeyOutputFormat;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** {@code GenericTotals IN OUT}: sums sales by customer, in generic records. */
public final class GenericTotals extends Configured implements Tool {
  private static final Schema TOTAL =
      SchemaBuilder.record("CustomerTotal")
          .fields()
          .requiredString("customer")
          .requiredLong("orders")
          .requiredLong("amount")
          .endRecord();

  static final class ByCustomer
      extends Mapper<AvroKey<GenericRecord>, NullWritable, AvroKey<CharSequence>, AvroValue<Long>> {
    @Override
    protected void map(AvroKey<GenericRecord> record, NullWritable none, Context context)
        throws IOException, InterruptedException {
      CharSequence customer = (CharSequence) record.datum().get("customer");
      Long amount = (Long) record.datum().get("amount");
      if (amount < 1000) {
        context.getCounter("Sales", "Small").increment(1);
      }
      context.write(new AvroKey<>(customer), new AvroValue<>(amount));
    }
  }

  static final class Sum
      extends Reducer<
          AvroKey<CharSequence>, AvroValue<Long>, AvroKey<GenericRecord>, NullWritable> {
    @Override
    protected void reduce(
        AvroKey<CharSequence> customer, Iterable<AvroValue<Long>> amounts, Context context)
        throws IOException, InterruptedException {
      long orders = 0;
      long sum = 0;
      for (AvroValue<Long> amount : amounts) {
        orders++;
        sum += amount.datum();
      }
      GenericRecord total = new GenericData.Record(TOTAL);
      total.put("customer", customer.datum());
      total.put("orders", orders);
      total.put("amount", sum);
      context.write(new AvroKey<>(total), NullWritable.get());
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "Totals of generic records");
    job.setJarByClass(GenericTotals.class);
    // By default Avro would read into the generated class that the files' schema names.
    AvroJob.setDataModelClass(job, GenericData.class);
    job.setInputFormatClass(AvroKeyInputFormat.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    job.setMapperClass(ByCustomer.class);
    AvroJob.setMapOutputKeySchema(job, Schema.create(Schema.Type.STRING));
    AvroJob.setMapOutputValueSchema(job, Schema.create(Schema.Type.LONG));
    job.setReducerClass(Sum.class);
    job.setNumReduceTasks(2);
    job.setOutputFormatClass(AvroKeyOutputFormat.class);
    AvroJob.setOutputKeySchema(job, TOTAL);
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new GenericTotals(), args));
  }
}
