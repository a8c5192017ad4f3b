package jobs;

import java.io.File;
import java.io.IOException;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Two jobs whose tasks call a native library, which a JVM can load only once and one thread can use at a time. */
@SuppressWarnings("restricted")
public final class Native extends Base {
  static {
    System.load(new File("libecho.so").getAbsolutePath());
  }

  private static native int echo(int value);

  static final class Echo extends Mapper<Object, Text, Text, IntWritable> {
    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      context.write(new Text("bytes"), new IntWritable(echo(line.getLength() + 1)));
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Echo.class);
    job.setReducerClass(IntSumReducer.class);
  }

  @Override
  public int run(String[] args) throws Exception {
    return super.run(args) + super.run(new String[] {args[0], args[1] + "-again"});
  }
}
