package jobs;

import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.Tool;

/** Word count in the old API. */
public final class OldApi extends Configured implements Tool {
  static final class Words extends MapReduceBase implements Mapper<Object, Text, Text, IntWritable> {
    @Override
    public void map(Object offset, Text line, OutputCollector<Text, IntWritable> output, Reporter reporter)
        throws IOException {
      for (String word : line.toString().split(" ")) {
        output.collect(new Text(word), new IntWritable(word.length() % 2));
      }
      reporter.incrCounter("old", "lines", 1);
    }
  }

  static final class Sum extends MapReduceBase implements Reducer<Text, IntWritable, Text, IntWritable> {
    @Override
    public void reduce(
        Text word, Iterator<IntWritable> counts, OutputCollector<Text, IntWritable> output, Reporter reporter)
        throws IOException {
      int total = 0;
      while (counts.hasNext()) {
        total += counts.next().get();
      }
      output.collect(word, new IntWritable(total));
    }
  }

  @Override
  public int run(String[] args) throws IOException {
    JobConf job = new JobConf(getConf(), OldApi.class);
    job.setMapperClass(Words.class);
    job.setCombinerClass(Sum.class);
    job.setReducerClass(Sum.class);
    job.setNumReduceTasks(2);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPaths(job, args[0]);
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    JobClient.runJob(job);
    return 0;
  }
}
