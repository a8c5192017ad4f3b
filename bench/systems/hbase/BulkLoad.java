package bench.hbase;

import java.io.IOException;
import java.time.LocalDate;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.mapreduce.HFileOutputFormat2;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.MapReduceExtendedCell;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** {@code BulkLoad IN OUT}: writes sales as HFiles, for a table of three regions. */
public final class BulkLoad extends Configured implements Tool {
  private static final byte[] FAMILY = Bytes.toBytes("sale");
  private static final byte[] AMOUNT = Bytes.toBytes("amount");
  private static final byte[] NOTE = Bytes.toBytes("note");

  /** Writes cells, since the reducer for {@code Put}s asks a running HBase for its labels. */
  static final class ToCells
      extends Mapper<LongWritable, Text, ImmutableBytesWritable, MapReduceExtendedCell> {
    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      String[] fields = line.toString().split(",");
      byte[] row = Bytes.toBytes(fields[2] + "/" + fields[0]);
      long time = TimeUnit.DAYS.toMillis(LocalDate.parse(fields[1]).toEpochDay());
      KeyValue amount = new KeyValue(row, FAMILY, AMOUNT, time, Bytes.toBytes(fields[3]));
      KeyValue note = new KeyValue(row, FAMILY, NOTE, time, Bytes.toBytes(fields[4]));
      ImmutableBytesWritable key = new ImmutableBytesWritable(row);
      context.write(key, new MapReduceExtendedCell(amount));
      context.write(key, new MapReduceExtendedCell(note));
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "Bulk load of sales");
    job.setJarByClass(BulkLoad.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    job.setMapperClass(ToCells.class);
    job.setMapOutputKeyClass(ImmutableBytesWritable.class);
    job.setMapOutputValueClass(MapReduceExtendedCell.class);
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    TableName name = TableName.valueOf("sales");
    TableDescriptor table =
        TableDescriptorBuilder.newBuilder(name)
            .setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY))
            .build();
    HFileOutputFormat2.configureIncrementalLoad(job, table, new FixedRegions(name, "", "C3", "C6"));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(HBaseConfiguration.create(), new BulkLoad(), args));
  }
}
