package howdah;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;

/** The howdah process that started the driver. It owns the engine and the job history. */
final class Session {
  /** Private to the user, and removed when the JVM has ended. */
  static final File DIRECTORY = new File(takeProperty("howdah.session"));
  /** For {@link NativeKeys}. */
  static final String NATIVE_KEYS = takeProperty("howdah.native-keys");

  /** The link that howdah has offered to this JVM. The driver gets the first. */
  static String controlName = "0";
  private static Link control;

  private Session() {}

  /** The property is removed, since Pig and others copy all properties into their jobs' settings. */
  private static String takeProperty(String name) {
    String value = System.clearProperty(name);
    return value == null ? "" : value;
  }

  static synchronized Link control() throws IOException {
    if (control == null) {
      control = new Link(DIRECTORY, controlName);
    }
    return control;
  }

  /** A link of its own, for work that must not hold up the others. */
  static Link connect() throws IOException {
    return new Link(DIRECTORY, control().call(Json.request("connect"))[0]);
  }

  /** A job's directory in the job history, whether or not it exists. Fails if howdah has no place for a history. */
  static Path recordOf(JobID id) throws IOException {
    return Paths.get(control().call(Json.request("history_directory").put("id", id))[0]);
  }

  /** Whether nobody has set {@code key}. */
  static boolean isDefault(Configuration conf, String key) {
    String[] sources = conf.getPropertySources(key);
    return sources == null || (sources.length > 0 && sources[0].endsWith("-default.xml"));
  }

  static void setDefault(Configuration conf, String key, Object value) {
    if (isDefault(conf, key)) {
      conf.set(key, value.toString());
    }
  }

  /** A request that describes a job. */
  static Json describe(String request, JobID id, JobConf conf) {
    Map<String, String> settings = new TreeMap<>();
    for (Map.Entry<String, String> setting : conf) {
      if (!isDefault(conf, setting.getKey())) {
        settings.put(setting.getKey(), expanded(conf, setting));
      }
    }
    return Json.request(request)
        .put("id", id)
        .put("conf", Json.of(settings))
        .put("file_system", FileSystem.getDefaultUri(conf))
        .put("new_api", conf.getUseNewMapper())
        .put("maps", conf.getNumMapTasks())
        .put("reduces", conf.getNumReduceTasks());
  }

  private static String expanded(Configuration conf, Map.Entry<String, String> setting) {
    try {
      return conf.get(setting.getKey(), "");
    } catch (IllegalStateException tooDeep) {
      return setting.getValue();
    }
  }

  /** Records how a job stands, and returns whether somebody has asked for it to be killed. */
  static boolean report(JobStatus status, Counters counters) throws IOException {
    Json groups = new Json();
    for (CounterGroup group : counters) {
      Map<String, Long> values = new LinkedHashMap<>();
      for (Counter counter : group) {
        values.put(counter.getName(), counter.getValue());
      }
      groups.put(group.getName(), Json.of(values));
    }
    boolean failed = status.isJobComplete() && status.getState() != JobStatus.State.SUCCEEDED;
    Json report =
        Json.request("report")
            .put("id", status.getJobID())
            .put("state", status.getState())
            .put("map_progress", status.getMapProgress())
            .put("reduce_progress", status.getReduceProgress())
            .put("tracking_url", status.getTrackingUrl())
            .put("failure", failed ? status.getFailureInfo() : null)
            .put("counters", groups);
    return Boolean.parseBoolean(control().call(report)[0]);
  }
}
