package howdah;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;
import org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider;
import org.slf4j.LoggerFactory;

/** Hadoop's client asks this, before its own providers, where a job should go. */
public final class Provider extends ClientProtocolProvider {
  private static final int LOCAL_POLL_MILLIS = 10;
  private static final int CLUSTER_POLL_MILLIS = 250;

  /** Java's service loader needs a public constructor. */
  public Provider() {}

  @Override
  public ClientProtocol create(Configuration conf) throws IOException {
    if (Main.driver == null) {
      // The driver has started another JVM on its own class path, and howdah does not serve that one.
      return null;
    }
    NativeKeys.refuse(conf);
    String framework = conf.get(MRConfig.FRAMEWORK_NAME, MRConfig.LOCAL_FRAMEWORK_NAME);
    if (framework.equals(MRConfig.YARN_FRAMEWORK_NAME) && !Main.dryRun) {
      pollEvery(conf, CLUSTER_POLL_MILLIS);
      if (!Main.jobJar.isEmpty()) {
        Session.setDefault(conf, MRJobConfig.JAR, Main.jobJar);
      }
      return ClusterClient.create(conf);
    }
    if (!framework.equals(MRConfig.LOCAL_FRAMEWORK_NAME) && !Main.dryRun) {
      return null;
    }
    pollEvery(conf, LOCAL_POLL_MILLIS);
    boolean encrypted = conf.getBoolean(MRJobConfig.MR_ENCRYPTED_INTERMEDIATE_DATA, false);
    if ((encrypted || conf.getBoolean("howdah.java.stock-runner", false)) && !Main.dryRun) {
      LoggerFactory.getLogger("howdah.Launcher")
          .info("This job runs on this machine (Hadoop's local runner{})", encrypted ? ", which encrypts spills" : "");
      return null;
    }
    return new LocalClient(conf, framework.equals(MRConfig.LOCAL_FRAMEWORK_NAME));
  }

  @Override
  public ClientProtocol create(InetSocketAddress address, Configuration conf) throws IOException {
    return MRConfig.YARN_FRAMEWORK_NAME.equals(conf.get(MRConfig.FRAMEWORK_NAME)) ? create(conf) : null;
  }

  private static void pollEvery(Configuration conf, int millis) {
    Session.setDefault(conf, Job.COMPLETION_POLL_INTERVAL_KEY, millis);
    Session.setDefault(conf, Job.PROGRESS_MONITOR_POLL_INTERVAL_KEY, millis);
  }

  @Override
  public void close(ClientProtocol client) throws IOException {
    if (client instanceof ClusterClient) {
      ((ClusterClient) client).close();
    }
  }
}
