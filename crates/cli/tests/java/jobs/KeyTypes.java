package jobs;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.ByteWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.ShortWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.VIntWritable;
import org.apache.hadoop.io.VLongWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** One job for each of Hadoop's key classes, over keys of both signs and many lengths. */
public final class KeyTypes extends Base {
  static Writable[] keys(int n) {
    return new Writable[] {
      new BooleanWritable(n > 0),
      new ByteWritable((byte) n),
      new ShortWritable((short) (n * 31)),
      new IntWritable(n * 100_003),
      new VIntWritable(n * n * n),
      new LongWritable((long) n << 40),
      new VLongWritable((long) n << (n & 31)),
      new FloatWritable(1f / n),
      new DoubleWritable(n % 9 == 0 ? 0.0 / n : n / 7.0),
      new BytesWritable(Arrays.copyOf(new byte[] {(byte) n, 0, (byte) (n >> 3)}, n & 3)),
      new Text("\u00e9".repeat(n & 127) + n),
      NullWritable.get(),
    };
  }

  static final class Keys extends Mapper<LongWritable, Text, Writable, IntWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      int type = context.getConfiguration().getInt("type", -1);
      context.write(keys(line.hashCode() % 300)[type], new IntWritable(1));
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    int failed = 0;
    for (int type = 0; type < keys(0).length; type++) {
      getConf().setInt("type", type);
      failed += super.run(new String[] {args[0] + "/a.txt", args[1] + "/" + type});
    }
    return failed;
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Keys.class);
    job.setOutputKeyClass(keys(0)[getConf().getInt("type", -1)].getClass());
    job.setReducerClass(IntSumReducer.class);
  }
}
