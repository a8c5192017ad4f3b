package howdah;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionInputStream;
import org.apache.hadoop.io.compress.Decompressor;
import org.apache.hadoop.io.compress.DefaultCodec;
import org.apache.hadoop.mapreduce.MRJobConfig;

/** Fits a cluster's settings to a job on this machine, which may lack the vendor's jars and its stores. */
final class SiteSettings {
  private static final String CODECS = "io.compression.codecs";

  private SiteSettings() {}

  /** Hadoop reads the site's files again when it loads a job's file, so this is needed before and after that. */
  static void fit(Configuration conf) {
    // Hadoop would look this archive up on the cluster, though only containers use it.
    conf.unset(MRJobConfig.MAPREDUCE_APPLICATION_FRAMEWORK_PATH);
    // Hadoop's own committers put the same files in the output.
    unsetIfMissing(conf, "mapred.output.committer.class", "org.apache.hadoop.mapred.DirectFileOutputCommitter");
    unsetIfMissing(
        conf,
        "mapreduce.outputcommitter.factory.class",
        "org.apache.hadoop.mapreduce.lib.output.DataprocFileOutputCommitterFactory");
    String shuffleCodec = conf.getTrimmed(MRJobConfig.MAP_OUTPUT_COMPRESS_CODEC);
    if (shuffleCodec != null && isMissing(conf, shuffleCodec)) {
      conf.unset(MRJobConfig.MAP_OUTPUT_COMPRESS_CODEC);
    }
    standInForLzo(conf);
    nameWorkingDirectory(conf);
  }

  private static boolean isMissing(Configuration conf, String className) {
    return conf.getClassByNameOrNull(className) == null;
  }

  private static void unsetIfMissing(Configuration conf, String key, String className) {
    if (className.equals(conf.getTrimmed(key)) && isMissing(conf, className)) {
      conf.unset(key);
    }
  }

  /** Hadoop reads no text at all if a listed codec is missing. Without the codec, it would read LZO files as text. */
  private static void standInForLzo(Configuration conf) {
    List<String> codecs = new ArrayList<>();
    boolean changed = false;
    for (String codec : conf.getTrimmedStrings(CODECS)) {
      if (codec.startsWith("com.hadoop.compression.lzo.") && isMissing(conf, codec)) {
        codecs.add((codec.endsWith(".LzopCodec") ? MissingLzop.class : MissingLzo.class).getName());
        changed = true;
      } else {
        codecs.add(codec);
      }
    }
    if (changed) {
      conf.set(CODECS, String.join(",", codecs));
    }
  }

  /** A submission asks the default file system for its working directory, even if no path of the job is there. */
  private static void nameWorkingDirectory(Configuration conf) {
    if (conf.get(MRJobConfig.WORKING_DIR) != null) {
      return;
    }
    Path root = new Path(FileSystem.getDefaultUri(conf));
    // Asking a bucket would fetch its connector and log in.
    if (Connectors.isObjectStore(root) || !hasDefaultFileSystem(conf)) {
      conf.set(MRJobConfig.WORKING_DIR, new Path(root, "/user/" + System.getProperty("user.name")).toString());
    }
  }

  private static boolean hasDefaultFileSystem(Configuration conf) {
    try {
      FileSystem.get(conf);
      return true;
    } catch (IOException | RuntimeException unusable) {
      // A path that does need that file system gets this error again.
      return false;
    }
  }

  /** Claims LZO's files, and refuses to read them. */
  static class MissingLzo extends DefaultCodec {
    @Override
    public String getDefaultExtension() {
      return ".lzo_deflate";
    }

    @Override
    public CompressionInputStream createInputStream(InputStream in, Decompressor decompressor) throws IOException {
      throw new IOException(
          "A " + getDefaultExtension() + " file needs the LZO codec of " + CODECS + ". Put its jar on HADOOP_CLASSPATH");
    }
  }

  static final class MissingLzop extends MissingLzo {
    @Override
    public String getDefaultExtension() {
      return ".lzo";
    }
  }
}
