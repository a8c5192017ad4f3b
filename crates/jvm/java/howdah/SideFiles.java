package howdah;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.task.JobContextImpl;
import org.slf4j.LoggerFactory;

/** The distributed cache: private copies of a job's files and archives, which howdah links in the working directory. */
final class SideFiles implements Closeable {
  private final JobID id;
  private final JobConf conf;
  private final File directory;
  private final Set<String> onClassPath = new HashSet<>();
  private final List<URL> classPath = new ArrayList<>();
  /** The files that tasks can open by name. */
  private final Map<String, File> named = new LinkedHashMap<>();
  private boolean isLinked;
  private String obstacle;
  private int count;
  private URLClassLoader loader;

  SideFiles(JobID id, JobConf conf, File directory) {
    this.id = id;
    this.conf = conf;
    this.directory = directory;
  }

  /** Makes the copies, and returns a loader that adds those on the job's class path to {@code parent}. */
  ClassLoader localize(ClassLoader parent) throws IOException {
    JobContext job = new JobContextImpl(conf, id);
    for (Path[] paths : Arrays.asList(job.getFileClassPaths(), job.getArchiveClassPaths())) {
      for (Path path : paths == null ? new Path[0] : paths) {
        onClassPath.add(path.toUri().getPath());
      }
    }
    localizeAll(job.getCacheFiles(), false, MRJobConfig.CACHE_LOCALFILES);
    localizeAll(job.getCacheArchives(), true, MRJobConfig.CACHE_LOCALARCHIVES);
    loader = new URLClassLoader(classPath.toArray(new URL[0]), parent);
    return loader;
  }

  private void localizeAll(URI[] uris, boolean archives, String key) throws IOException {
    List<String> copies = new ArrayList<>();
    for (URI uri : uris == null ? new URI[0] : uris) {
      Path source = new Path(uri.getScheme(), uri.getAuthority(), uri.getPath());
      File copy = copy(source);
      boolean library = onClassPath.contains(uri.getPath());
      // Tasks reach a library through their class path, so only one that has been given a name needs a link.
      String link = uri.getFragment() != null ? uri.getFragment() : library && !archives ? null : source.getName();
      Json request = Json.request("side_file").put("id", id).put("path", copy).put("archive", archives);
      File ready = new File(Session.control().call(request)[0]);
      if (link != null && named.putIfAbsent(link, ready) != null) {
        LoggerFactory.getLogger("howdah.SideFiles")
            .warn("Two side files are called {}. The name leads to the first", link);
      }
      copies.add(new Path(ready.toURI()).toString());
      if (library) {
        classPath.add(ready.toURI().toURL());
      }
    }
    if (!copies.isEmpty()) {
      conf.setStrings(key, copies.toArray(new String[0]));
    }
  }

  /** Links the files in the driver's working directory, unless one's name is taken. Returns whether they are linked. */
  synchronized boolean link() throws IOException {
    if (!isLinked && obstacle == null) {
      Json request = Json.request("link").put("id", id).put("files", Json.of(named));
      String[] reply = Session.control().call(request);
      isLinked = reply[0].equals("linked");
      obstacle = reply[0].equals("blocked") ? reply[1] : null;
    }
    return isLinked;
  }

  /** Whether a file of the user's has one of the names. Another job's side file goes when that job ends. */
  synchronized boolean isBlockedForGood() {
    return obstacle != null;
  }

  /** The message for a job that is {@link #isBlockedForGood blocked}. */
  synchronized String obstacle() {
    return obstacle;
  }

  /** Fills a worker's own working directory with links to the side files, and to all else in the driver's. */
  void furnish(File workingDirectory) throws IOException {
    for (File old : FileUtil.listFiles(workingDirectory)) {
      FileUtil.fullyDelete(old);
    }
    Map<String, File> targets = new HashMap<>();
    for (File file : FileUtil.listFiles(new File("").getAbsoluteFile())) {
      targets.put(file.getName(), file);
    }
    targets.putAll(named);
    for (Map.Entry<String, File> target : targets.entrySet()) {
      Files.createSymbolicLink(new File(workingDirectory, target.getKey()).toPath(), target.getValue().toPath());
    }
  }

  private File copy(Path source) throws IOException {
    File parent = new File(directory, "side-" + count++);
    Files.createDirectories(parent.toPath());
    File copy = new File(parent, source.getName());
    FileSystem files = source.getFileSystem(conf);
    if (!FileUtil.copy(files, source, copy, false, conf)) {
      throw new IOException("Cannot copy " + source + " to " + copy);
    }
    makeExecutable(copy);
    return copy;
  }

  /** As on a cluster, a script needs no execute bit. */
  private static void makeExecutable(File file) throws IOException {
    file.setExecutable(true);
    for (File entry : file.isDirectory() ? FileUtil.listFiles(file) : new File[0]) {
      makeExecutable(entry);
    }
  }

  @Override
  public void close() throws IOException {
    if (loader != null) {
      loader.close();
    }
  }
}
