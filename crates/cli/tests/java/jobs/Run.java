package jobs;

import java.util.Arrays;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Runs the job of this package that its first argument names. */
public final class Run {
  private Run() {}

  public static void main(String[] args) throws Exception {
    Tool job = Class.forName("jobs." + args[0]).asSubclass(Tool.class).getConstructor().newInstance();
    System.exit(ToolRunner.run(job, Arrays.copyOfRange(args, 1, args.length)));
  }
}
