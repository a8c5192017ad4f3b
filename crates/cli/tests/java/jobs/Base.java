package jobs;

import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;

/** A job that takes an input and an output path. */
abstract class Base extends Configured implements Tool {
  abstract void define(Job job) throws Exception;

  @Override
  public int run(String[] args) throws Exception {
    Job job = create(args[0], args[1]);
    define(job);
    return job.waitForCompletion(true) ? 0 : 1;
  }

  Job create(String input, String output) throws IOException {
    Job job = Job.getInstance(getConf(), getClass().getSimpleName());
    job.setJarByClass(getClass());
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPaths(job, input);
    FileOutputFormat.setOutputPath(job, new Path(output));
    return job;
  }
}
