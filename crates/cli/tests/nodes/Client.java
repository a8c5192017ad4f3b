import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Hadoop's client, kept in one JVM. Each line of standard input names a directory, in which it runs
 * the command in {@code args} with the streams {@code in}, {@code out} and {@code err}, and then
 * leaves the exit code in {@code code}.
 */
public final class Client {
  private Client() {}

  public static void main(String[] ignored) throws Exception {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      java.nio.file.Path directory = java.nio.file.Path.of(line);
      String[] words = Files.readString(directory.resolve("args")).split("\0");
      int code;
      try (InputStream in = new FileInputStream(directory.resolve("in").toFile());
          PrintStream out = new PrintStream(directory.resolve("out").toFile(), "UTF-8");
          PrintStream err = new PrintStream(directory.resolve("err").toFile(), "UTF-8")) {
        System.setIn(in);
        System.setOut(out);
        System.setErr(err);
        code = run(words[0], Arrays.copyOfRange(words, 1, words.length));
      }
      Files.writeString(directory.resolve("code"), (code & 0xff) + "\n");
    }
    System.exit(0);
  }

  private static int run(String command, String[] args) {
    try {
      // A cached file system would carry what one command learnt of the nodes into the next.
      FileSystem.closeAll();
    } catch (IOException failure) {
      failure.printStackTrace();
    }
    try {
      return ToolRunner.run(new Configuration(), tool(command), args);
    } catch (Exception failure) {
      failure.printStackTrace();
      return 1;
    }
  }

  private static Tool tool(String command) {
    switch (command) {
      case "fs":
        return new FsShell();
      case "streaming":
        return new StreamJob();
      case "wordcount":
        return new WordCount();
      case "locate":
        return new Locate();
      default:
        throw new IllegalArgumentException(command);
    }
  }

  /** Apache's example ends its JVM, so this makes the same job from Hadoop's library. */
  private static final class WordCount extends Configured implements Tool {
    @Override
    public int run(String[] args) throws Exception {
      Job job = Job.getInstance(getConf(), "word count");
      job.setMapperClass(TokenCounterMapper.class);
      job.setCombinerClass(IntSumReducer.class);
      job.setReducerClass(IntSumReducer.class);
      job.setOutputKeyClass(Text.class);
      job.setOutputValueClass(IntWritable.class);
      FileInputFormat.addInputPath(job, new Path(args[0]));
      FileOutputFormat.setOutputPath(job, new Path(args[1]));
      return job.waitForCompletion(true) ? 0 : 1;
    }
  }

  /** Prints the hosts that hold the first block of a file. */
  private static final class Locate extends Configured implements Tool {
    @Override
    public int run(String[] args) throws Exception {
      FileSystem files = FileSystem.get(getConf());
      String[] hosts = files.getFileBlockLocations(new Path(args[0]), 0, 1)[0].getHosts();
      System.out.println(String.join(" ", hosts));
      return 0;
    }
  }
}
