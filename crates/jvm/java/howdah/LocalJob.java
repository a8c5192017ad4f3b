package howdah;

import java.io.File;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobEndNotifier;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.JobSubmissionFiles;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.security.UserGroupInformation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One job on this machine, from its submission to its end. The JVM waits for it, as for Hadoop's local jobs. */
final class LocalJob extends Thread {
  private static final Logger LOG = LoggerFactory.getLogger("howdah.Job");
  private static final long SHUTDOWN_MILLIS = TimeUnit.SECONDS.toMillis(8);

  private final JobID id;
  private final Path staging;
  private final String name;
  private final String url;
  private final UserGroupInformation user = UserGroupInformation.getCurrentUser();
  private final StackTraceElement[] driverStack = Thread.currentThread().getStackTrace();
  private final JobProgress jobProgress;
  private JobConf conf;
  private volatile JobStatus status;
  private volatile Failure failure;

  LocalJob(JobID id, Path staging, JobConf conf) throws IOException {
    super(id.toString());
    if (conf.getNumReduceTasks() < 0) {
      throw new IOException("mapreduce.job.reduces is " + conf.getNumReduceTasks() + ": it cannot be negative");
    }
    setDaemon(false);
    this.id = id;
    this.staging = staging;
    this.conf = conf;
    name = conf.getJobName();
    jobProgress = new JobProgress(conf.getNumMapTasks(), conf.getNumReduceTasks());
    url = Session.control().call(Session.describe("open", id, conf).put("staging", staging.toUri().getPath()))[0];
    status = snapshot(JobStatus.State.RUNNING);
    Heartbeat.watch(this);
  }

  JobStatus status() {
    return status;
  }

  Counters counters() {
    return jobProgress.counters();
  }

  Failure failure() {
    return failure;
  }

  /** Makes the job stop. Only the first cause counts. */
  synchronized void fail(Failure cause) {
    if (failure == null && !status.isJobComplete()) {
      failure = cause;
    }
  }

  void kill(String reason) {
    fail(new Failure(reason));
  }

  /** Kills the job, unless it has ended, because the JVM is exiting. */
  synchronized void cutShort() {
    if (status.isJobComplete()) {
      return;
    }
    kill("its JVM was told to exit, by a signal or by System.exit");
    try {
      Session.control().call(Json.request("cut_short"));
    } catch (IOException gone) {
      LOG.debug("The howdah process has gone", gone);
    }
  }

  void awaitEnd() {
    try {
      join(SHUTDOWN_MILLIS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Brings the progress that the driver and the job history show up to date. */
  synchronized void publish() throws IOException {
    if (!status.isJobComplete()) {
      status = snapshot(JobStatus.State.RUNNING);
      if (Session.report(status, counters())) {
        kill("it was killed on request");
      }
    }
  }

  private org.apache.hadoop.mapred.JobStatus snapshot(JobStatus.State state) {
    float maps = jobProgress.progress(TaskType.MAP, state);
    float reduces = jobProgress.progress(TaskType.REDUCE, state);
    float cleanup = state == JobStatus.State.RUNNING ? 0 : 1;
    String file = JobSubmissionFiles.getJobConfPath(staging).toString();
    org.apache.hadoop.mapred.JobStatus now =
        new org.apache.hadoop.mapred.JobStatus(
            org.apache.hadoop.mapred.JobID.downgrade(id), 1, maps, reduces, cleanup, state.getValue(),
            org.apache.hadoop.mapred.JobPriority.NORMAL, user.getShortUserName(), name, file, url);
    if (failure != null) {
      now.setFailureInfo(failure.summary);
    }
    return now;
  }

  @Override
  public void run() {
    boolean committed = user.doAs((PrivilegedAction<Boolean>) this::runToEnd);
    synchronized (this) {
      failure = committed ? null : failure;
      org.apache.hadoop.mapred.JobStatus last = snapshot(committed ? JobStatus.State.SUCCEEDED : failure.state);
      try {
        Session.report(last, counters());
      } catch (IOException gone) {
        LOG.debug("The end of {} is not recorded", id, gone);
      }
      if (conf.getJobEndNotificationURI() != null) {
        JobEndNotifier.localRunnerNotification(conf, last);
      }
      // This comes last, since the driver may exit as soon as it sees this.
      status = last;
    }
    conf = null;
    Heartbeat.forget(this);
  }

  private boolean runToEnd() {
    JobOutput output = new JobOutput(id, conf);
    boolean committed = false;
    try (SideFiles sideFiles = new SideFiles(id, conf, new File(Session.DIRECTORY, id.toString()))) {
      setContextClassLoader(sideFiles.localize(getContextClassLoader()));
      conf.setClassLoader(getContextClassLoader());
      List<Split> splits = Split.readAll(id, staging, conf);
      output.setUp();
      new TaskScheduler(this, id, conf, user, jobProgress, sideFiles).run(splits, driverStack);
      if (failure == null) {
        output.commit();
        committed = true;
      }
    } catch (Throwable thrown) {
      Failure cause = new Failure(null, id.toString(), thrown);
      fail(cause);
      if (cause == failure) {
        LOG.warn("{}", id, thrown);
      }
    }
    if (!committed) {
      output.abort(failure.state);
    }
    return committed;
  }
}
