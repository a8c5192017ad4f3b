package bench;

import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;

/** What the benchmark's jobs share: generic options, then an input and an output path. */
abstract class Driver extends Configured implements Tool {
  /** Names the job's classes. {@code args} begins with the two paths. */
  abstract void define(Job job, String[] args);

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), getClass().getSimpleName());
    job.setJarByClass(getClass());
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    define(job, args);
    return job.waitForCompletion(true) ? 0 : 1;
  }
}
