package howdah;

import org.apache.hadoop.conf.Configuration;

/** Refuses the settings that only howdah's own engine can honour. A Java job's formats and committer are Hadoop's. */
final class NativeKeys {
  private static final int USAGE_ERROR = 2;

  private NativeKeys() {}

  /** Ends the JVM, because Hadoop answers a provider's exception by asking the next provider, which would run the job. */
  static void refuse(Configuration conf) {
    // Each item is a key and the value that asks for nothing.
    for (String item : Session.NATIVE_KEYS.split(",")) {
      String[] pair = item.split("=", 2);
      String value = conf.getTrimmed(pair[0], "");
      if (!value.isEmpty() && !value.equalsIgnoreCase(pair[1]) && !isFromSite(conf, pair[0])) {
        System.err.println("howdah: " + pair[0] + "=" + value + " is not supported in a Java job");
        System.err.println("hint: it is for built-in, Streaming and Rust jobs that name no Java class");
        System.exit(USAGE_ERROR);
      }
    }
  }

  /** Hadoop loads a site's files from the class path by their bare names, and a file of {@code -conf} by its path. */
  private static boolean isFromSite(Configuration conf, String key) {
    String[] sources = conf.getPropertySources(key);
    return sources != null && sources.length > 0 && sources[sources.length - 1].matches("\\w+-site\\.xml");
  }
}
