package howdah;

import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Has its own copy, with its own static fields, of each class that the job's loader takes from the user's code.
 * The JDK's and Hadoop's classes stay shared, and so stay compiled.
 */
final class TaskLoader extends URLClassLoader {
  static {
    registerAsParallelCapable();
  }

  private static final ClassLoader SYSTEM = TaskLoader.class.getClassLoader();

  final Queue<Class<?>> defined = new ConcurrentLinkedQueue<>();
  private final List<ClassLoader> userLoaders;

  TaskLoader(ClassLoader job) {
    super(userUrls(job), job);
    userLoaders = userLoaders(job);
  }

  /** The loaders between the JVM's and the job's that are made of URLs, in the order that they are searched. */
  private static List<ClassLoader> userLoaders(ClassLoader job) {
    List<ClassLoader> loaders = new ArrayList<>();
    for (ClassLoader loader = job; loader != null && loader != SYSTEM; loader = loader.getParent()) {
      if (loader instanceof URLClassLoader) {
        loaders.add(0, loader);
      } else {
        // What such a loader defines cannot be copied, and is linked to the classes above it.
        break;
      }
    }
    return loaders;
  }

  private static URL[] userUrls(ClassLoader job) {
    List<URL> urls = new ArrayList<>(Main.USER_CLASSPATH);
    for (ClassLoader loader : userLoaders(job)) {
      urls.addAll(Arrays.asList(((URLClassLoader) loader).getURLs()));
    }
    return urls.toArray(new URL[0]);
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      }
      Class<?> shared = getParent().loadClass(name);
      if (!isUsers(shared)) {
        return shared;
      }
      Class<?> own = findClass(name);
      defined.add(own);
      return own;
    }
  }

  private boolean isUsers(Class<?> type) {
    if (Connectors.isShared(type)) {
      return false;
    }
    if (type.getClassLoader() != SYSTEM) {
      return userLoaders.contains(type.getClassLoader());
    }
    CodeSource source = type.getProtectionDomain().getCodeSource();
    if (source == null || !isOnUserClasspath(source.getLocation())) {
      return false;
    }
    // A class that Hadoop has too may pass through Hadoop's interfaces, and must then be the one that it sees.
    try {
      String file = type.getName().replace('.', '/') + ".class";
      return Collections.list(SYSTEM.getResources(file)).stream().allMatch(TaskLoader::isOnUserClasspath);
    } catch (IOException unreadable) {
      return false;
    }
  }

  private static boolean isOnUserClasspath(URL url) {
    String path = decoded(url.toString());
    return Main.USER_CLASSPATH.stream().anyMatch(entry -> path.startsWith(decoded(entry.toString())));
  }

  /** The JVM and {@code File.toURI} escape different characters. */
  private static String decoded(String url) {
    return URI.create(url).getSchemeSpecificPart().replaceFirst("^file:", "");
  }

  /** The parent has every resource already, and a service that was listed twice would be made twice. */
  @Override
  public Enumeration<URL> findResources(String name) {
    return Collections.emptyEnumeration();
  }
}
