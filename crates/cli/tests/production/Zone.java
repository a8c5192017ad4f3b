import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/** Makes /zone an encryption zone under the key "key", with one file in it. */
public final class Zone {
  private Zone() {}

  /** The argument is the URI of HDFS. */
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    try (DistributedFileSystem hdfs =
        (DistributedFileSystem) FileSystem.get(URI.create(args[0]), conf)) {
      hdfs.mkdirs(new Path("/zone"));
      hdfs.createEncryptionZone(new Path("/zone"), "key");
      try (java.io.OutputStream file = hdfs.create(new Path("/zone/file"))) {
        file.write('x');
      }
    }
  }
}
