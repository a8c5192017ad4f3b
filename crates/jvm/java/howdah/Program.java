package howdah;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** The classes that a job can reach, and the code of those that are the user's own. Nothing here initialises one. */
final class Program {
  /** Past this many classes the rest count as a library, so that reading them never takes long. */
  private static final int MAX_OWN_CLASSES = 2000;
  private static final int LONGEST_NAME = 300;
  private static final Pattern BETWEEN_NAMES = Pattern.compile("[\\s,;:=]+");
  private static final Pattern CLASS_NAME = Pattern.compile("[\\p{L}_][\\p{L}\\d_$.]*");
  /** Pig copies all of Hadoop's defaults into its jobs, and loading the classes that those name takes time. */
  private static final Pattern HADOOPS_OWN =
      Pattern.compile("org\\.apache\\.hadoop\\.(yarn|security|fs|hdfs|net|ipc|crypto|http|registry|util)\\..*");

  /** The classes that the job's settings name. */
  final Set<Class<?>> jobClasses = new LinkedHashSet<>();
  private final ClassLoader loader;
  private final Set<String> ownRoots = new HashSet<>();
  private final Map<String, Class<?>> classes = new HashMap<>();
  private final Map<Class<?>, Origin> origins = new HashMap<>();
  private final Map<Class<?>, List<MethodCode>> code = new HashMap<>();

  Program(JobConf conf) {
    loader = conf.getClassLoader();
    for (Map.Entry<String, String> setting : conf) {
      if (!Session.isDefault(conf, setting.getKey()) && !setting.getKey().equals(MRJobConfig.JOB_NAME)) {
        addClassesIn(setting.getValue());
      }
    }
    ownRoots.add(Origin.rootOf(Main.driver));
    for (Class<?> type : jobClasses) {
      if (isMapperOrReducer(type)) {
        ownRoots.add(Origin.rootOf(type));
      }
    }
  }

  private void addClassesIn(String value) {
    for (String word : BETWEEN_NAMES.split(value)) {
      boolean isName = word.length() <= LONGEST_NAME && CLASS_NAME.matcher(word).matches();
      Class<?> type = isName && !HADOOPS_OWN.matcher(word).matches() ? find(word) : null;
      if (type != null) {
        jobClasses.add(type);
      }
    }
  }

  static boolean isMapperOrReducer(Class<?> type) {
    return Mapper.class.isAssignableFrom(type)
        || Reducer.class.isAssignableFrom(type)
        || org.apache.hadoop.mapred.Mapper.class.isAssignableFrom(type)
        || org.apache.hadoop.mapred.Reducer.class.isAssignableFrom(type);
  }

  /** Null for a class that cannot be loaded, and so cannot run. */
  Class<?> find(String name) {
    if (!classes.containsKey(name)) {
      try {
        // Asking for the class file first keeps a mere mention from fetching a connector.
        boolean exists = name.startsWith("java.") || loader.getResource(name.replace('.', '/') + ".class") != null;
        classes.put(name, exists ? Class.forName(name, false, loader) : null);
      } catch (ClassNotFoundException | LinkageError missing) {
        classes.put(name, null);
      }
    }
    return classes.get(name);
  }

  Origin originOf(Class<?> type) {
    Origin origin = origins.get(type);
    if (origin == null) {
      origin = Origin.of(type, ownRoots);
      if (origin == Origin.OWN) {
        List<MethodCode> methods = code.size() < MAX_OWN_CLASSES ? MethodCode.readAll(type) : null;
        if (methods == null) {
          origin = Origin.LIBRARY;
        } else {
          code.put(type, methods);
        }
      }
      origins.put(type, origin);
    }
    return origin;
  }

  /** Empty unless the class is the user's own. */
  List<MethodCode> methodsOf(Class<?> type) {
    return originOf(type) == Origin.OWN ? code.get(type) : Collections.emptyList();
  }

  /** A class, then its superclasses and interfaces at any depth. */
  static List<Class<?>> hierarchyOf(Class<?> type) {
    List<Class<?>> hierarchy = new ArrayList<>();
    hierarchy.add(type);
    for (int i = 0; i < hierarchy.size(); i++) {
      if (hierarchy.get(i).getSuperclass() != null) {
        hierarchy.add(hierarchy.get(i).getSuperclass());
      }
      Collections.addAll(hierarchy, hierarchy.get(i).getInterfaces());
    }
    return hierarchy;
  }
}
