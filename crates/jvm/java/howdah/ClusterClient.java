package howdah;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.YARNRunner;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.JobSubmissionFiles;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.conf.HAUtil;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Hadoop's own client for YARN, which also enters the jobs that it submits in howdah's job history. */
final class ClusterClient extends YARNRunner {
  private static final int CONNECT_MILLIS = 20_000;
  private static final Set<JobID> FOLLOWED = ConcurrentHashMap.newKeySet();

  private final Configuration conf;

  private ClusterClient(Configuration conf) {
    super(conf);
    this.conf = conf;
  }

  /** The return type keeps YARN's classes from being loaded for a local job. */
  static ClientProtocol create(Configuration conf) {
    return new ClusterClient(conf);
  }

  /** A submission calls this first, so an unreachable cluster is found out here. */
  @Override
  public String getStagingAreaDir() throws IOException, InterruptedException {
    if (!HAUtil.isHAEnabled(conf) && !HAUtil.isFederationEnabled(conf)) {
      checkReachable();
    }
    Connectors.ship(conf);
    listSecrets();
    return super.getStagingAreaDir();
  }

  /** Has the master mask secrets, such as the keys of buckets, in the job's history and on its page of settings. */
  private void listSecrets() throws IOException {
    Map<String, String> keys = new TreeMap<>();
    for (Map.Entry<String, String> setting : conf) {
      if (!Session.isDefault(conf, setting.getKey())) {
        keys.put(setting.getKey(), "");
      }
    }
    String[] secret = Session.control().call(Json.request("secret_keys").put("keys", Json.of(keys)));
    Set<String> masked = new TreeSet<>(conf.getTrimmedStringCollection(MRJobConfig.MR_JOB_REDACTED_PROPERTIES));
    if (!secret[0].isEmpty() && masked.addAll(Arrays.asList(secret))) {
      conf.set(MRJobConfig.MR_JOB_REDACTED_PROPERTIES, String.join(",", masked));
    }
  }

  /** Fails soon if the cluster cannot be reached. Hadoop would retry for a quarter of an hour. */
  private void checkReachable() throws IOException {
    InetSocketAddress address =
        conf.getSocketAddr(
            YarnConfiguration.RM_ADDRESS, YarnConfiguration.DEFAULT_RM_ADDRESS, YarnConfiguration.DEFAULT_RM_PORT);
    try (Socket socket = new Socket()) {
      socket.connect(address, CONNECT_MILLIS);
    } catch (IOException cause) {
      throw new IOException("Cannot reach the ResourceManager at " + address + ": " + cause.getMessage(), cause);
    }
  }

  @Override
  public JobStatus submitJob(JobID id, String directory, Credentials credentials)
      throws IOException, InterruptedException {
    Path file = JobSubmissionFiles.getJobConfPath(new Path(directory));
    JobConf job = new JobConf(false);
    job.addResource(file.getFileSystem(conf).open(file), file.getName());
    Json description = Session.describe("follow", id, job);
    JobStatus status = super.submitJob(id, directory, credentials);
    Session.control().call(description);
    FOLLOWED.add(id);
    return status;
  }

  @Override
  public JobStatus getJobStatus(JobID id) throws IOException, InterruptedException {
    JobStatus status = super.getJobStatus(id);
    if (status != null && (status.isJobComplete() ? FOLLOWED.remove(id) : FOLLOWED.contains(id))) {
      Session.report(status, status.isJobComplete() ? finalCounters(id) : new Counters());
    }
    return status;
  }

  /** A driver that does not ask for counters must not fail for want of them. */
  private Counters finalCounters(JobID id) throws InterruptedException {
    try {
      Counters counters = getJobCounters(id);
      return counters == null ? new Counters() : counters;
    } catch (IOException noHistoryServer) {
      return new Counters();
    }
  }
}
