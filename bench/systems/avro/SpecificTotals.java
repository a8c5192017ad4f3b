package bench.avro;

import java.io.IOException;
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

/** {@code SpecificTotals IN OUT}: sums sales by customer and year, in generated classes. */
public final class SpecificTotals extends Configured implements Tool {
  enum Sales {
    SMALL
  }

  static final class ByCustomer
      extends Mapper<AvroKey<Sale>, NullWritable, AvroKey<CustomerYear>, AvroValue<Sale>> {
    @Override
    protected void map(AvroKey<Sale> record, NullWritable none, Context context)
        throws IOException, InterruptedException {
      Sale sale = record.datum();
      if (sale.getAmount() < 1000) {
        context.getCounter(Sales.SMALL).increment(1);
      }
      int year = Integer.parseInt(sale.getDay().toString(), 0, 4, 10);
      CustomerYear key = new CustomerYear(sale.getCustomer(), year);
      context.write(new AvroKey<>(key), new AvroValue<>(sale));
    }
  }

  static final class Sum
      extends Reducer<AvroKey<CustomerYear>, AvroValue<Sale>, AvroKey<Total>, NullWritable> {
    @Override
    protected void reduce(
        AvroKey<CustomerYear> key, Iterable<AvroValue<Sale>> sales, Context context)
        throws IOException, InterruptedException {
      long orders = 0;
      long amount = 0;
      for (AvroValue<Sale> sale : sales) {
        orders++;
        amount += sale.datum().getAmount();
      }
      Total total = new Total(key.datum().getCustomer(), key.datum().getYear(), orders, amount);
      context.write(new AvroKey<>(total), NullWritable.get());
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "Totals of specific records");
    job.setJarByClass(SpecificTotals.class);
    job.setInputFormatClass(AvroKeyInputFormat.class);
    AvroJob.setInputKeySchema(job, Sale.getClassSchema());
    FileInputFormat.addInputPath(job, new Path(args[0]));
    job.setMapperClass(ByCustomer.class);
    AvroJob.setMapOutputKeySchema(job, CustomerYear.getClassSchema());
    AvroJob.setMapOutputValueSchema(job, Sale.getClassSchema());
    job.setReducerClass(Sum.class);
    job.setNumReduceTasks(2);
    job.setOutputFormatClass(AvroKeyOutputFormat.class);
    AvroJob.setOutputKeySchema(job, Total.getClassSchema());
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new SpecificTotals(), args));
  }
}
