package jobs;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Mapper;

/** A mapper that writes one line, which tells what it has found in its JVM. */
abstract class Telling extends Mapper<Object, Text, Text, IntWritable> {
  abstract String tell(Context context) throws Exception;

  @Override
  public void run(Context context) throws IOException {
    try {
      context.write(new Text(tell(context)), new IntWritable(1));
    } catch (Exception thrown) {
      throw new IOException(thrown);
    }
  }

  /** Makes the file {@code NAME} in {@code directory}, and waits until there are two files. */
  static void meet(String directory, Object name) throws IOException, InterruptedException {
    Files.writeString(Paths.get(directory, name.toString()), "");
    for (int waited = 0; new File(directory).list().length < 2; waited++) {
      if (waited > 6000) {
        throw new IOException("nobody came");
      }
      Thread.sleep(20);
    }
  }
}
