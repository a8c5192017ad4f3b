package org.apache.hadoop.mapred;

import java.io.IOException;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.split.JobSplit;

/**
 * One of Hadoop's own tasks, reporting to a host in the same process instead of an application master.
 *
 * <p>It is in Hadoop's package to replace the task's reporter, which takes locks for each record.
 */
public final class HostedTask {
  /** What a task reports to. */
  public interface Host {
    /** Called for each record. It throws once the task should stop. */
    void advance(float fraction);

    /** The last fraction. */
    float progress();

    /** Takes what the task says of itself. */
    void setStatus(String status);
  }

  private interface Hosted {
    Host host();
  }

  private final Task task;

  private HostedTask(Task task) {
    this.task = task;
  }

  /** A map task. */
  public static HostedTask map(Host host, TaskAttemptID id, JobSplit.TaskSplitIndex split) {
    return new HostedTask(new Mapping(host, id, split));
  }

  /** A reduce task. */
  public static HostedTask reduce(Host host, TaskAttemptID id, int maps) {
    return new HostedTask(new Reducing(host, id, maps));
  }

  /** The host of the task that a plug-in was given. */
  public static Host hostOf(Task task) {
    return ((Hosted) task).host();
  }

  /** The task's counters, which change while it runs. */
  public Counters counters() {
    return task.getCounters();
  }

  /** Runs the task and commits its output. */
  public void run(JobConf conf) throws IOException, InterruptedException, ClassNotFoundException {
    task.setUser(conf.getUser());
    task.setJobFile(conf.get(MRJobConfig.MAPREDUCE_JOB_DIR) + "/" + MRJobConfig.JOB_CONF_FILE);
    task.localizeConfiguration(conf);
    task.setConf(conf);
    task.run(conf, null);
    ((Hosted) task).host().advance(1);
    if (task.committer.needsTaskCommit(task.taskContext)) {
      task.committer.commitTask(task.taskContext);
    }
  }

  private static final class HostReporter extends Task.TaskReporter {
    private final Host host;

    HostReporter(Task task, Host host) {
      task.super(task.getProgress(), null);
      this.host = host;
    }

    @Override
    void setProgressFlag() {}

    @Override
    public void setProgress(float fraction) {
      host.advance(fraction);
    }

    @Override
    public float getProgress() {
      return host.progress();
    }

    @Override
    public void setStatus(String status) {
      host.setStatus(status);
    }
  }

  private static final class Mapping extends MapTask implements Hosted {
    private final Host host;

    Mapping(Host host, TaskAttemptID id, JobSplit.TaskSplitIndex split) {
      super("", id, id.getTaskID().getId(), split, 1);
      this.host = host;
    }

    @Override
    public Host host() {
      return host;
    }

    @Override
    TaskReporter startReporter(TaskUmbilicalProtocol none) {
      return new HostReporter(this, host);
    }

    @Override
    public void statusUpdate(TaskUmbilicalProtocol none) {}

    @Override
    public void done(TaskUmbilicalProtocol none, TaskReporter reporter) {}
  }

  private static final class Reducing extends ReduceTask implements Hosted {
    private final Host host;

    Reducing(Host host, TaskAttemptID id, int maps) {
      super("", id, id.getTaskID().getId(), maps, 1);
      this.host = host;
    }

    @Override
    public Host host() {
      return host;
    }

    @Override
    TaskReporter startReporter(TaskUmbilicalProtocol none) {
      return new HostReporter(this, host);
    }

    @Override
    public void statusUpdate(TaskUmbilicalProtocol none) {}

    @Override
    public void done(TaskUmbilicalProtocol none, TaskReporter reporter) {}
  }
}
