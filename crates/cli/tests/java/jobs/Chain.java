package jobs;

import java.io.IOException;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Counts words into a SequenceFile, reads a counter, and then tells how many words have each count. */
public final class Chain extends Base {
  static final class Frequencies extends Mapper<Text, IntWritable, LongWritable, IntWritable> {
    @Override
    protected void map(Text word, IntWritable count, Context context) throws IOException, InterruptedException {
      context.write(new LongWritable(count.get()), new IntWritable(1));
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job first = create(args[0], args[1] + "-counts");
    first.setMapperClass(TokenCounterMapper.class);
    first.setReducerClass(IntSumReducer.class);
    first.setOutputFormatClass(SequenceFileOutputFormat.class);
    if (!first.waitForCompletion(false)) {
      return 1;
    }
    System.out.println(first.getCounters().findCounter(TaskCounter.MAP_OUTPUT_RECORDS).getValue());
    return super.run(new String[] {args[1] + "-counts", args[1]});
  }

  @Override
  void define(Job job) {
    job.setInputFormatClass(SequenceFileInputFormat.class);
    job.setMapperClass(Frequencies.class);
    job.setOutputKeyClass(LongWritable.class);
    job.setSortComparatorClass(LongWritable.DecreasingComparator.class);
    job.setReducerClass(IntSumReducer.class);
  }
}
