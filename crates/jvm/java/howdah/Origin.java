package howdah;

import java.net.URI;
import java.net.URL;
import java.security.CodeSource;
import java.util.Arrays;
import java.util.Set;
import java.util.regex.Pattern;

/** Whose code a class is. */
enum Origin {
  /** The JDK, Hadoop's class path, and the libraries that are made to be used by many threads. */
  THREAD_SAFE,
  /** The user's own code, which {@link Reach} reads. */
  OWN,
  /** Any other code. It may keep state that only one task at a time can use. */
  LIBRARY;

  private static final Pattern THREAD_SAFE_PACKAGES =
      Pattern.compile(
          "(java|scala|kotlin|org\\.(slf4j|joda)|com\\.fasterxml\\.jackson|com\\.google\\.(common|gson|protobuf)"
              + "|org\\.apache\\.(avro|parquet|orc|commons|log4j|logging)"
              + "|org\\.apache\\.hadoop\\.hive\\.(ql\\.exec\\.vector|common\\.type|serde2\\.io))\\..*");
  private static final String EXAMPLES = "org.apache.hadoop.examples.";

  /** {@code ownRoots} holds the {@link #rootOf roots} of the driver, the mappers and the reducers. */
  static Origin of(Class<?> type, Set<String> ownRoots) {
    String name = type.getName();
    if (THREAD_SAFE_PACKAGES.matcher(name).matches() || Connectors.isConnector(type) || !isFromUser(type)) {
      return THREAD_SAFE;
    }
    if (name.startsWith("org.apache.")) {
      // Pig, Nutch and the like bring drivers and mappers of their own. People copy and change the examples.
      return name.startsWith(EXAMPLES) ? OWN : LIBRARY;
    }
    String root = rootOf(type);
    return root.isEmpty() || ownRoots.contains(root) ? OWN : LIBRARY;
  }

  /** The first two names of a class's package, such as {@code com.example}. Empty if it has fewer. */
  static String rootOf(Class<?> type) {
    String[] names = type.getName().split("\\.");
    return names.length > 2 ? String.join(".", Arrays.copyOf(names, 2)) : "";
  }

  private static boolean isFromUser(Class<?> type) {
    ClassLoader system = ClassLoader.getSystemClassLoader();
    ClassLoader loader = type.getClassLoader();
    if (loader != system) {
      return loader != null && loader != system.getParent();
    }
    CodeSource source = type.getProtectionDomain().getCodeSource();
    if (source == null) {
      return false;
    }
    for (URL entry : Main.USER_CLASSPATH) {
      if (pathOf(entry).equals(pathOf(source.getLocation()))) {
        return true;
      }
    }
    return false;
  }

  /** The JVM and {@code File.toURI} escape different characters. */
  private static String pathOf(URL url) {
    return URI.create(url.toString()).getSchemeSpecificPart();
  }
}
