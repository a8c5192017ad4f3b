package howdah;

import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.JobSubmissionFiles;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;
import org.apache.hadoop.mapreduce.counters.Limits;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.security.Credentials;

/** Takes the place of Hadoop's {@code LocalJobRunner}. */
final class LocalClient extends NoCluster {
  /** The same limit on counters as howdah's other jobs have. Hadoop's 120 protects a shared cluster. */
  private static final int MAX_COUNTERS = 100_000;
  private static final Map<JobID, LocalJob> JOBS = new ConcurrentHashMap<>();

  LocalClient(Configuration conf, boolean local) {
    if (local) {
      // As Hadoop's LocalClientProtocolProvider does. The old API's splits depend on it.
      conf.setInt(MRJobConfig.NUM_MAPS, 1);
      conf.setBoolean(Job.USE_WILDCARD_FOR_LIBJARS, false);
      Session.setDefault(conf, MRJobConfig.COUNTERS_MAX_KEY, MAX_COUNTERS);
      Session.setDefault(conf, MRJobConfig.COUNTER_GROUPS_MAX_KEY, MAX_COUNTERS);
      Limits.init(conf);
      SiteSettings.fit(conf);
      // A submission makes its client just before it checks that the output does not exist.
      String output = conf.get(FileOutputFormat.OUTDIR, "");
      if (!output.isEmpty() && !Main.dryRun) {
        Claim.reclaim(new Path(output), conf);
      }
    }
  }

  @Override
  public JobID getNewJobID() throws IOException {
    return JobID.forName(Session.control().call(Json.request("new_job"))[0]);
  }

  @Override
  public JobStatus submitJob(JobID id, String directory, Credentials credentials) throws IOException {
    Path staging = new Path(directory);
    JobConf conf = new JobConf(JobSubmissionFiles.getJobConfPath(staging));
    conf.setCredentials(credentials);
    if (Main.dryRun) {
      Session.control().call(Session.describe("dry_run", id, conf).put("staging", staging.toUri().getPath()));
      System.exit(0);
    }
    SiteSettings.fit(conf);
    LocalJob job = new LocalJob(id, staging, conf);
    JOBS.put(id, job);
    job.start();
    return job.status();
  }

  private static LocalJob job(JobID id) throws IOException {
    LocalJob job = JOBS.get(id);
    if (job == null) {
      throw new IOException(id + " was not submitted by this driver");
    }
    return job;
  }

  @Override
  public JobStatus getJobStatus(JobID id) throws IOException {
    return JOBS.containsKey(id) ? job(id).status() : null;
  }

  @Override
  public JobStatus[] getAllJobs() {
    return JOBS.values().stream().map(LocalJob::status).toArray(JobStatus[]::new);
  }

  @Override
  public Counters getJobCounters(JobID id) throws IOException {
    return job(id).counters();
  }

  @Override
  public void killJob(JobID id) throws IOException {
    job(id).kill("its driver killed it");
  }

  /** Only a failure is an event. Hadoop's client then prints its diagnostics. */
  @Override
  public TaskCompletionEvent[] getTaskCompletionEvents(JobID id, int from, int limit) throws IOException {
    Failure failure = job(id).failure();
    if (from > 0 || failure == null || failure.attempt == null) {
      return TaskCompletionEvent.EMPTY_ARRAY;
    }
    return new TaskCompletionEvent[] {failure.event()};
  }

  @Override
  public String[] getTaskDiagnostics(TaskAttemptID id) throws IOException {
    Failure failure = job(id.getJobID()).failure();
    boolean isCulprit = failure != null && id.toString().equals(failure.attempt);
    return isCulprit ? new String[] {"Error: " + failure.trace} : new String[0];
  }

  @Override
  public String getFilesystemName() {
    return "file:///";
  }

  @Override
  public String getSystemDir() {
    return getStagingAreaDir();
  }

  @Override
  public String getStagingAreaDir() {
    return new Path(new File(Session.DIRECTORY, "staging").toURI()).toString();
  }
}
