package jobs;

import java.io.IOException;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;

/** Writes named outputs and nested directories, from maps and from reduces. */
public final class Named extends Base {
  static final class Words extends TokenCounterMapper {
    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      MultipleOutputs<Text, IntWritable> outputs = new MultipleOutputs<>(context);
      outputs.write("ends", new Text("end"), new IntWritable(context.getTaskAttemptID().getTaskID().getId()));
      outputs.close();
    }
  }

  static final class ByLength extends Reducer<Text, IntWritable, Text, IntWritable> {
    private MultipleOutputs<Text, IntWritable> outputs;

    @Override
    protected void setup(Context context) {
      outputs = new MultipleOutputs<>(context);
    }

    @Override
    protected void reduce(Text word, Iterable<IntWritable> counts, Context context)
        throws IOException, InterruptedException {
      outputs.write(word, counts.iterator().next(), "length=" + word.getLength() + "/part");
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      outputs.close();
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Words.class);
    job.setReducerClass(ByLength.class);
    job.setNumReduceTasks(2);
    MultipleOutputs.addNamedOutput(job, "ends", TextOutputFormat.class, Text.class, IntWritable.class);
  }
}
