package jobs;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Passes its parameters to its mapper in static fields, which works on Hadoop's local runner. */
public final class DriverFields extends Base {
  private static final Set<String> SKIPPED = new HashSet<>();
  private static int weight = 1;
  private static String prefix;
  private static Configuration settings;
  private static double[][] factors;

  static final class Words extends Mapper<Object, Text, Text, IntWritable> {
    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      for (String word : line.toString().split(" ")) {
        if (!SKIPPED.contains(word)) {
          Text key = new Text(prefix + word + settings.get("suffix"));
          context.write(key, new IntWritable((int) (weight * factors[0][1])));
        }
      }
    }
  }

  @Override
  void define(Job job) {
    SKIPPED.add("w1");
    weight = 7;
    prefix = "word:";
    settings = new Configuration();
    settings.set("suffix", "!");
    factors = new double[][] {{1, 2}};
    job.setMapperClass(Words.class);
    job.setReducerClass(IntSumReducer.class);
  }
}
