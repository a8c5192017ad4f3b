package howdah;

import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.counters.LimitExceededException;

/** A job's progress and counters, summed over its attempts. */
final class JobProgress {
  private final int maps;
  private final int reduces;
  private final Set<Attempt> running = new HashSet<>();
  private final Counters finished = new Counters();
  /** The size that each partition would have in Hadoop's map output files. */
  private final long[] partitionBytes;
  private int mapsDone;
  private int reducesDone;

  JobProgress(int maps, int reduces) {
    this.maps = maps;
    this.reduces = reduces;
    partitionBytes = new long[reduces];
  }

  synchronized void begin(Attempt attempt) {
    running.add(attempt);
  }

  synchronized void end(Attempt attempt, TaskUpdate last) {
    running.remove(attempt);
    if (last.failure != null) {
      return;
    }
    add(new Counters(last.counters));
    mapsDone += attempt.order.type == TaskType.MAP ? 1 : 0;
    reducesDone += attempt.order.type == TaskType.REDUCE ? 1 : 0;
    for (int partition = 0; partition < last.partitionBytes.length; partition++) {
      partitionBytes[partition] += last.partitionBytes[partition];
    }
  }

  synchronized long[] partitionBytes() {
    return partitionBytes.clone();
  }

  synchronized void add(Counters counters) {
    finished.incrAllCounters(counters);
  }

  synchronized Counters counters() {
    Counters sum = new Counters();
    try {
      sum.incrAllCounters(finished);
      for (Attempt attempt : running) {
        sum.incrAllCounters(new Counters(attempt.execution.report().counters));
      }
    } catch (LimitExceededException tooMany) {
      // Too many counters fail the job when the task ends. The job shows the counters that fit the limit.
      return sum;
    }
    return sum;
  }

  synchronized float progress(TaskType type, JobStatus.State state) {
    int tasks = type == TaskType.MAP ? maps : reduces;
    if (tasks == 0) {
      return type == TaskType.MAP && state == JobStatus.State.SUCCEEDED ? 1 : 0;
    }
    float done = type == TaskType.MAP ? mapsDone : reducesDone;
    for (Attempt attempt : running) {
      done += attempt.order.type == type ? attempt.execution.report().progress : 0;
    }
    return done / tasks;
  }

  synchronized void cancelRunning() {
    for (Attempt attempt : running) {
      attempt.execution.cancel();
    }
  }
}
