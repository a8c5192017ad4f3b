import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.io.erasurecode.ECSchema;

/** Makes erasure-coded directories, of which `zone` is an encryption zone too. */
public final class Policy {
  private Policy() {}

  /** The arguments are the configuration's directory, and the directory in which to make them. */
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.addResource(new Path(args[0], "core-site.xml"));
    String[][] directories = {
      {"rs", "RS-3-2-1024k"}, {"zone", "RS-3-2-1024k"}, {"xor", "XOR-2-1-1024k"}, {"legacy", "RS-LEGACY-3-2-65k"}
    };
    try (DistributedFileSystem hdfs = (DistributedFileSystem) FileSystem.get(conf)) {
      ErasureCodingPolicy custom = new ErasureCodingPolicy(new ECSchema("rs-legacy", 3, 2), 65 << 10);
      hdfs.addErasureCodingPolicies(new ErasureCodingPolicy[] {custom});
      for (String[] directory : directories) {
        Path path = new Path(args[1], directory[0]);
        hdfs.mkdirs(path);
        hdfs.enableErasureCodingPolicy(directory[1]);
        hdfs.setErasureCodingPolicy(path, directory[1]);
      }
      hdfs.createEncryptionZone(new Path(args[1], "zone"), "key");
    }
  }
}
