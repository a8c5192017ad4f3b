package jobs;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;

/** Shows what a driver is started with, and ends as its first argument says. */
public final class Probe {
  private Probe() {}

  public static void main(String[] args) throws Exception {
    System.out.println("args=" + String.join("|", args));
    System.out.println("heap=" + (Runtime.getRuntime().maxMemory() <= 200 << 20 ? "small" : "large"));
    System.out.println("property=" + System.getProperty("probe"));
    System.out.println("setting=" + new Configuration().get("probe"));
    for (String name : List.of("top.txt", "inner.txt", "library.txt", "extra.txt")) {
      System.out.println(name + "=" + (Thread.currentThread().getContextClassLoader().getResource(name) != null));
    }
    if (args.length > 0 && args[0].equals("throw")) {
      throw new IOException("the driver gave up");
    }
    if (args.length > 0 && args[0].matches("-?[0-9]+")) {
      System.exit(Integer.parseInt(args[0]));
    }
  }
}
