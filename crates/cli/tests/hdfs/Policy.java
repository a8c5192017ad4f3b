import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;

/** Gives a directory the default erasure coding policy, and prints the policy of a path. */
public final class Policy {
  private Policy() {}

  /** The arguments are the configuration's directory, the directory and the path. */
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.addResource(new Path(args[0], "core-site.xml"));
    try (DistributedFileSystem hdfs = (DistributedFileSystem) FileSystem.get(conf)) {
      hdfs.setErasureCodingPolicy(new Path(args[1]), null);
      ErasureCodingPolicy policy = hdfs.getErasureCodingPolicy(new Path(args[2]));
      System.out.println(policy == null ? null : policy.getName());
    }
  }
}
