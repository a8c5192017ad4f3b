package howdah;

import java.io.File;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.HostedTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter;
import org.apache.hadoop.security.UserGroupInformation;

/** One of Hadoop's own tasks, run in this JVM. It gets a new thread, so that its thread-local values are its own. */
final class TaskRun implements Execution, HostedTask.Host {
  final JobPlan plan;
  final TaskOrder order;
  final TaskAttemptID id;
  final Buffers buffers;
  /** Set when a map's output is whole. */
  volatile long[] partitionBytes = {};
  private final HostedTask task;
  private final TaskLog log;
  private final Thread thread;
  private final Consumer<Failure> onFailure;
  /** Written for each record, and so not volatile. A reader may see it late. */
  private float progress;
  private volatile String status;
  private volatile Failure failure;
  private volatile boolean isCancelled;
  private volatile boolean hasEnded;

  TaskRun(JobPlan plan, TaskOrder order, Buffers buffers, UserGroupInformation user, Consumer<Failure> onFailure) {
    this.plan = plan;
    this.order = order;
    this.buffers = buffers;
    this.onFailure = onFailure;
    id = order.attempt();
    log = new TaskLog(id);
    boolean isMap = order.type == TaskType.MAP;
    task = isMap ? HostedTask.map(this, id, order.split()) : HostedTask.reduce(this, id, plan.maps);
    // A new thread does not inherit its user on every version of Java.
    thread = new Thread(() -> user.doAs((PrivilegedAction<Void>) this::runHere), id.toString());
    thread.setDaemon(true);
    thread.setContextClassLoader(plan.conf.getClassLoader());
  }

  @Override
  public void run() throws IOException, InterruptedException {
    thread.start();
    thread.join();
    log.end("");
    hasEnded = true;
  }

  private Void runHere() {
    log.capture();
    try {
      Snapshot before = new Snapshot(plan.reset);
      try {
        JobConf conf = new JobConf(plan.conf);
        conf.set(MRConfig.LOCAL_DIR, new File(plan.scratch, id.toString()).getPath());
        FileSystemUsage usage = FileSystemUsage.ofThisThread();
        task.run(conf);
        count(FileSystemUsage.ofThisThread().since(usage));
      } finally {
        before.restore();
      }
    } catch (Throwable thrown) {
      fail(thrown);
    }
    return null;
  }

  /** Hadoop's tasks count the bytes of all threads together, which is wrong when they run side by side. */
  private void count(FileSystemUsage usage) {
    Counters counters = counters();
    usage.addTo(counters);
    if (order.type == TaskType.MAP) {
      counters.findCounter(FileInputFormatCounter.BYTES_READ).setValue(usage.bytesRead());
    }
    if (order.type == TaskType.REDUCE || plan.conf.getNumReduceTasks() == 0) {
      counters.findCounter(FileOutputFormatCounter.BYTES_WRITTEN).setValue(usage.bytesWritten());
    }
  }

  Counters counters() {
    return task.counters();
  }

  /** Also brings the task's log in the job history up to date. */
  @Override
  public TaskUpdate report() {
    log.flush();
    TaskUpdate report = new TaskUpdate();
    report.hasEnded = hasEnded;
    report.progress = progress();
    report.status = status;
    report.counters = counters();
    report.failure = failure;
    report.partitionBytes = partitionBytes;
    return report;
  }

  @Override
  public void cancel() {
    isCancelled = true;
    thread.interrupt();
  }

  @Override
  public float progress() {
    return progress > 0 ? Math.min(progress, 1) : 0;
  }

  @Override
  public void advance(float fraction) {
    if (isCancelled) {
      throw new CancellationException("The job has ended");
    }
    progress = fraction;
  }

  @Override
  public void setStatus(String text) {
    status = text;
  }

  /** Fails the task and its job, even if the user's code goes on to swallow {@code thrown}. */
  synchronized void fail(Throwable thrown) {
    if (failure == null) {
      failure = new Failure(id, order.toString(), thrown);
      isCancelled = true;
      onFailure.accept(failure);
    }
  }
}
