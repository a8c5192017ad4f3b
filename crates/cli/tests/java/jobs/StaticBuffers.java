package jobs;

import java.io.IOException;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** Word count whose mapper and reducer write through static buffers. */
public final class StaticBuffers extends Base {
  static final class Words extends Mapper<Object, Text, Text, IntWritable> {
    private static final IntWritable ONE = new IntWritable(1);
    private static Text word = new Text();

    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      for (String token : line.toString().split(" ")) {
        word.set(token);
        Thread.yield();
        context.write(word, ONE);
        context.getCounter("words", token.length() > 3 ? "long" : "short").increment(1);
      }
    }
  }

  static final class Sum extends Reducer<Text, IntWritable, Text, IntWritable> {
    private static final IntWritable TOTAL = new IntWritable();

    @Override
    protected void reduce(Text word, Iterable<IntWritable> counts, Context context)
        throws IOException, InterruptedException {
      TOTAL.set(0);
      counts.forEach(count -> TOTAL.set(TOTAL.get() + count.get()));
      context.write(word, TOTAL);
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Words.class);
    job.setCombinerClass(Sum.class);
    job.setReducerClass(Sum.class);
    job.setNumReduceTasks(3);
  }
}
