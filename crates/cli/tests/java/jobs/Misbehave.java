package jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;

/** A job whose tasks do what their input lines say. */
public final class Misbehave extends Base {
  static final class Obey extends Mapper<Object, Text, Text, Writable> {
    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      System.err.println("obeying " + line);
      context.write(line, new IntWritable(1));
      switch (line.toString()) {
        case "throw":
          throw new IllegalStateException("the mapper gave up");
        case "mismatch":
          context.write(line, line);
          break;
        case "count":
          for (int n = 0; n < 200; n++) {
            context.getCounter("many", "counter " + n).increment(1);
          }
          break;
        case "exit":
          System.exit(0);
          break;
        case "halt":
          Runtime.getRuntime().halt(7);
          break;
        case "wait":
          Files.writeString(Paths.get("pid.new"), Long.toString(ProcessHandle.current().pid()));
          Files.move(Paths.get("pid.new"), Paths.get("pid"));
          Thread.sleep(Long.MAX_VALUE);
          break;
        default:
          break;
      }
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Obey.class);
  }
}
