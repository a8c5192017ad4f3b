package howdah;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.counters.Limits;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;

/** A job, and what its driver has set in its JVM, on the way to a worker JVM. */
final class JobCopy implements Serializable {
  private static final long serialVersionUID = 1;

  final JobPlan plan;
  private final HashMap<String, String> settings = new HashMap<>();
  private final byte[] credentials;
  private final ArrayList<URL> classPath;
  private final ArrayList<String> resetFields = new ArrayList<>();
  private final HashMap<String, Object> fieldValues = new HashMap<>();
  private final Properties properties = (Properties) System.getProperties().clone();
  private final ArrayList<String> defaultResources;
  private final Locale locale = Locale.getDefault();
  private final Locale formatLocale = Locale.getDefault(Locale.Category.FORMAT);
  private final TimeZone timeZone = TimeZone.getDefault();

  JobCopy(JobPlan plan, Placement placement, UserGroupInformation user)
      throws IOException, ReflectiveOperationException {
    this.plan = plan;
    for (Map.Entry<String, String> setting : plan.conf) {
      settings.put(setting.getKey(), setting.getValue());
    }
    Credentials all = user.getCredentials();
    all.addAll(plan.conf.getCredentials());
    DataOutputBuffer written = new DataOutputBuffer();
    all.write(written);
    credentials = Arrays.copyOf(written.getData(), written.getLength());
    classPath = classPathOf(plan.conf.getClassLoader());
    defaultResources = defaultResources();
    for (Field field : placement.reset) {
      resetFields.add(Placement.nameOf(field));
    }
    for (Field field : placement.copied) {
      field.setAccessible(true);
      Object value = field.get(null);
      // A task in this JVM may be using an array while it is sent.
      boolean isArray = value != null && field.getType().isArray();
      fieldValues.put(Placement.nameOf(field), isArray ? Snapshot.copyOf(value) : value);
    }
  }

  /** What a job's loader adds to the class path that the driver started with. Null if that is not a list of URLs. */
  static ArrayList<URL> classPathOf(ClassLoader job) {
    ArrayList<URL> urls = new ArrayList<>();
    ClassLoader system = ClassLoader.getSystemClassLoader();
    for (ClassLoader loader = job; loader != Main.loader && loader != system; loader = loader.getParent()) {
      if (!(loader instanceof URLClassLoader)) {
        return null;
      }
      urls.addAll(0, Arrays.asList(((URLClassLoader) loader).getURLs()));
    }
    return urls;
  }

  /** Hadoop has a method to add to this list, and none to read it. */
  private static ArrayList<String> defaultResources() throws ReflectiveOperationException {
    Field list = Configuration.class.getDeclaredField("defaultResources");
    list.setAccessible(true);
    ArrayList<String> names = new ArrayList<>();
    for (Object name : (List<?>) list.get(null)) {
      names.add(name.toString());
    }
    return names;
  }

  /** Makes this JVM like the driver's, and completes {@link #plan}. */
  void install() throws IOException, ReflectiveOperationException {
    // A worker may have a working directory of its own.
    properties.remove("user.dir");
    System.getProperties().putAll(properties);
    Locale.setDefault(locale);
    Locale.setDefault(Locale.Category.FORMAT, formatLocale);
    TimeZone.setDefault(timeZone);
    URL[] urls = classPath == null ? new URL[0] : classPath.toArray(new URL[0]);
    ClassLoader loader = new URLClassLoader(urls, Main.loader);
    Thread.currentThread().setContextClassLoader(loader);
    defaultResources.forEach(Configuration::addDefaultResource);

    plan.conf = new JobConf(false);
    plan.conf.setClassLoader(loader);
    settings.forEach(plan.conf::set);
    plan.conf.getCredentials().readFields(new DataInputStream(new ByteArrayInputStream(credentials)));
    UserGroupInformation.setConfiguration(plan.conf);
    UserGroupInformation.getLoginUser().addCredentials(plan.conf.getCredentials());
    Limits.init(plan.conf);
    LocalFiles.configure(FileSystem.getLocal(plan.conf), plan.conf);

    for (Map.Entry<String, Object> value : fieldValues.entrySet()) {
      Field field = field(value.getKey(), loader);
      if (!Modifier.isFinal(field.getModifiers())) {
        field.set(null, value.getValue());
      } else if (value.getValue() != null) {
        System.arraycopy(value.getValue(), 0, field.get(null), 0, Array.getLength(value.getValue()));
      }
    }
    plan.reset = new ArrayList<>();
    for (String name : resetFields) {
      plan.reset.add(field(name, loader));
    }
  }

  private static Field field(String name, ClassLoader loader) throws ReflectiveOperationException {
    int dot = name.lastIndexOf('.');
    Field field = Class.forName(name.substring(0, dot), false, loader).getDeclaredField(name.substring(dot + 1));
    field.setAccessible(true);
    return field;
  }
}
