import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Runs the commands in {@code DIR/N.args}, and leaves each one's streams and exit code beside it. */
public final class Batch {
  private Batch() {}

  public static void main(String[] args) throws Exception {
    Path directory = Path.of(args[0]);
    for (int n = 0; Files.exists(directory.resolve(n + ".args")); n++) {
      String[] words = Files.readString(directory.resolve(n + ".args")).split("\0", -1);
      try (PrintStream out = new PrintStream(directory.resolve(n + ".out").toFile(), "UTF-8");
          PrintStream err = new PrintStream(directory.resolve(n + ".err").toFile(), "UTF-8")) {
        System.setOut(out);
        System.setErr(err);
        int code = run(words[0], Arrays.copyOfRange(words, 1, words.length - 1));
        Files.writeString(directory.resolve(n + ".code"), Integer.toString(code & 0xff));
      }
      // A cached file system would carry one command's settings into the next.
      FileSystem.closeAll();
    }
    System.exit(0);
  }

  private static int run(String command, String[] args) {
    try {
      Configuration conf = new Configuration();
      int code = ToolRunner.run(conf, tool(command), args);
      if (code != 0 && command.equals("streaming")) {
        System.err.println("Streaming Command Failed!");
      }
      return code;
    } catch (Exception failure) {
      failure.printStackTrace();
      return 1;
    }
  }

  private static Tool tool(String command) throws ReflectiveOperationException {
    switch (command) {
      case "fs":
        return new FsShell();
      case "streaming":
        return new StreamJob();
      case "archive":
        return Class.forName("org.apache.hadoop.tools.HadoopArchives")
            .asSubclass(Tool.class)
            .getConstructor(Configuration.class)
            .newInstance(new Configuration());
      default:
        var constructor = Class.forName(command).asSubclass(Tool.class).getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }
  }
}
