package howdah;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.util.ApplicationClassLoader;
import org.apache.hadoop.util.StringUtils;

/** Runs the user's main class, as Hadoop's {@code RunJar} does. */
public final class Main {
  /** The jar that a cluster needs if the driver names none, or an empty string. */
  static String jobJar;
  static boolean dryRun;
  /** Null in a worker JVM. */
  static Class<?> driver;
  /** Loads the job jar. */
  static ClassLoader loader;
  /** The entries of {@code HADOOP_CLASSPATH}, which are on the JVM's own class path. */
  static final List<URL> USER_CLASSPATH = new ArrayList<>();

  private Main() {}

  /** Takes the class, then its arguments. */
  public static void main(String[] args) throws Throwable {
    Heartbeat.begin();
    start();
    Method main;
    try {
      driver = Class.forName(args[0], false, loader);
      main = driver.getMethod("main", String[].class);
      if (!Modifier.isStatic(main.getModifiers())) {
        throw new NoSuchMethodException();
      }
    } catch (ReflectiveOperationException | LinkageError cause) {
      Session.control().call(Json.request("no_main").put("cause", cause));
      System.exit(1);
      return;
    }
    try {
      main.setAccessible(true);
      main.invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    }
  }

  /** Prepares a JVM for the user's code. */
  static void start() throws IOException {
    TaskLog.install();
    loader = createLoader(Session.control().call(Json.request("start")));
    Thread.currentThread().setContextClassLoader(loader);
  }

  private static ClassLoader createLoader(String[] reply) throws IOException {
    jobJar = reply[0];
    dryRun = Boolean.parseBoolean(reply[1]);
    int userEntries = Integer.parseInt(reply[2]);
    List<URL> urls = new ArrayList<>();
    for (int i = 3; i < reply.length; i++) {
      (i < 3 + userEntries ? USER_CLASSPATH : urls).add(new File(reply[i]).toURI().toURL());
    }
    ClassLoader parent = Main.class.getClassLoader();
    if (!Boolean.parseBoolean(System.getenv("HADOOP_USE_CLIENT_CLASSLOADER"))) {
      return new Connectors(urls, parent);
    }
    urls.addAll(USER_CLASSPATH);
    String[] shared = StringUtils.getTrimmedStrings(System.getenv("HADOOP_CLIENT_CLASSLOADER_SYSTEM_CLASSES"));
    ClassLoader hadoop = new Connectors(new ArrayList<>(), parent);
    return new ApplicationClassLoader(urls.toArray(new URL[0]), hadoop, Arrays.asList(shared));
  }
}
