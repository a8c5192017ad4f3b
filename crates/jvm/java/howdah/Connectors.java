package howdah;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.util.StringUtils;
import org.slf4j.LoggerFactory;

/**
 * A class loader that gets Hadoop's connector for an object store when one of its classes is first wanted, and no jar
 * of the user's or of their Hadoop has it. So a job may compute its paths, and one that uses no bucket fetches nothing.
 */
final class Connectors extends URLClassLoader {
  static {
    registerAsParallelCapable();
  }

  private static final List<String> SCHEMES = Arrays.asList("s3a", "s3", "gs", "abfs", "abfss", "wasb", "wasbs");
  /** The jars that have been added, as URLs. */
  private static final Set<String> JARS = new CopyOnWriteArraySet<>();

  private final Set<String> asked = new HashSet<>();

  Connectors(List<URL> urls, ClassLoader parent) throws IOException {
    super(urls.toArray(new URL[0]), parent);
    addURL(new File(Session.DIRECTORY, "defaults").toURI().toURL());
    Configuration.addDefaultResource("howdah-default.xml");
  }

  /** The connector that a class belongs to, or null. */
  private static String connectorOf(String className) {
    if (className.startsWith("org.apache.hadoop.fs.s3a.")) {
      return "s3";
    }
    if (className.startsWith("org.apache.hadoop.fs.azure.") || className.startsWith("org.apache.hadoop.fs.azurebfs.")) {
      return "azure";
    }
    return className.startsWith("org.apache.hadoop.fs.gs.") ? "gcs" : null;
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    try {
      return super.findClass(name);
    } catch (ClassNotFoundException missing) {
      String connector = connectorOf(name);
      if (connector == null) {
        throw missing;
      }
      add(connector);
      return super.findClass(name);
    }
  }

  private void add(String connector) {
    synchronized (asked) {
      if (!asked.add(connector)) {
        return;
      }
      try (Link link = Session.connect()) {
        for (String jar : link.call(Json.request("connector").put("name", connector))) {
          URL url = new File(jar).toURI().toURL();
          JARS.add(url.toString());
          addURL(url);
        }
      } catch (IOException cause) {
        // Hadoop will only say that the class is missing.
        LoggerFactory.getLogger("howdah.Jars").error("No connector for {}: {}", connector, cause.getMessage());
      }
    }
  }

  /** Whether a class is part of a connector, and so of Hadoop. */
  static boolean isConnector(Class<?> type) {
    CodeSource source = type.getProtectionDomain().getCodeSource();
    boolean isAdded = source != null && JARS.contains(String.valueOf(source.getLocation()));
    return isAdded || connectorOf(type.getName()) != null;
  }

  static boolean isObjectStore(Path path) {
    return SCHEMES.contains(path.toUri().getScheme());
  }

  /** Sends the jars that have been added along with a job for a cluster, whose nodes may lack them too. */
  static void ship(Configuration conf) throws IOException {
    // A submission uploads its jars before it first looks at its input.
    for (String input : StringUtils.split(conf.get(FileInputFormat.INPUT_DIR, ""))) {
      Path path = input.isEmpty() ? null : new Path(StringUtils.unEscapeString(input));
      // An archive may be in a bucket too.
      if (path != null && (isObjectStore(path) || "har".equals(path.toUri().getScheme()))) {
        path.getFileSystem(conf);
      }
    }
    List<String> jars = new ArrayList<>(conf.getStringCollection("tmpjars"));
    Set<String> names = new HashSet<>();
    for (String jar : jars) {
      names.add(new Path(jar).getName());
    }
    for (String jar : JARS) {
      if (names.add(new Path(jar).getName())) {
        jars.add(jar);
        conf.set("tmpjars", String.join(",", jars));
      }
    }
  }
}
