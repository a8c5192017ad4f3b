package jobs;

import java.io.IOException;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;

/** The first three words in order. Its combiner relies on sorted keys, and its reducer stops early. */
public final class FirstWords extends Base {
  static final class First extends Reducer<Text, IntWritable, Text, IntWritable> {
    @Override
    public void run(Context context) throws IOException, InterruptedException {
      for (int kept = 0; kept < 3 && context.nextKey(); kept++) {
        context.write(context.getCurrentKey(), new IntWritable(0));
      }
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(TokenCounterMapper.class);
    job.setCombinerClass(First.class);
    job.setReducerClass(First.class);
    job.setNumReduceTasks(3);
  }
}
