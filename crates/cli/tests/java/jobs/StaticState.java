package jobs;

import java.io.IOException;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Each task tells how many tasks its static fields have seen. On a cluster that is always one. */
public final class StaticState extends Base {
  /** Its fields can be restored. */
  static final class Plain extends Mapper<Object, Text, Text, IntWritable> {
    private static final IntWritable HELD = new IntWritable();
    private static int tasks;

    @Override
    public void run(Context context) throws IOException, InterruptedException {
      HELD.set(HELD.get() + 1);
      context.write(new Text("int " + ++tasks + ", Writable " + HELD), new IntWritable(1));
    }
  }

  /** Its field cannot. */
  static final class Complex extends IntSumReducer<Text> {
    private static final StringBuilder SEEN = new StringBuilder();

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      context.write(new Text("reducers"), new IntWritable(SEEN.append('.').length()));
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Plain.class);
    job.setReducerClass(Complex.class);
    job.setNumReduceTasks(3);
  }
}
