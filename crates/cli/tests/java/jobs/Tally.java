package jobs;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** Mappers count in static fields, which the reducer and the driver read. That works on Hadoop's local runner. */
public final class Tally extends Base {
  private static final List<String> LONG_LINES = new ArrayList<>();
  private static int lines;

  static final class Count extends Mapper<Object, Text, Text, IntWritable> {
    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      lines++;
      if (line.getLength() > 35) {
        LONG_LINES.add(line.toString());
      }
      context.write(new Text(line.toString().split(" ")[0]), new IntWritable(1));
    }
  }

  static final class Share extends Reducer<Text, IntWritable, Text, IntWritable> {
    @Override
    protected void reduce(Text word, Iterable<IntWritable> ones, Context context)
        throws IOException, InterruptedException {
      context.write(word, new IntWritable(lines));
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Count.class);
    job.setReducerClass(Share.class);
  }

  @Override
  public int run(String[] args) throws Exception {
    int code = super.run(args);
    System.out.println(LONG_LINES.size() + " long lines");
    return code;
  }
}
