package howdah;

import java.io.Serializable;
import org.apache.hadoop.mapred.JobID;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.mapred.TaskID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.split.JobSplit;

/** Which task to run. */
final class TaskOrder implements Serializable {
  private static final long serialVersionUID = 1;

  final TaskType type;
  final int index;
  /** The length of a map's split, or of a reduce's partition. */
  final long inputBytes;
  /** A map's place in input order. */
  int rank;
  private final String job;
  private String input = "";
  private String splitFile;
  private long splitOffset;

  private TaskOrder(JobPlan plan, TaskType type, int index, long inputBytes) {
    job = plan.id;
    this.type = type;
    this.index = index;
    this.inputBytes = inputBytes;
  }

  static TaskOrder map(JobPlan plan, int index, Split split) {
    TaskOrder order = new TaskOrder(plan, TaskType.MAP, index, split.length());
    order.rank = split.rank;
    order.input = split.toString();
    order.splitFile = split.stored.getSplitLocation();
    order.splitOffset = split.stored.getStartOffset();
    return order;
  }

  static TaskOrder reduce(JobPlan plan, int partition, long inputBytes) {
    return new TaskOrder(plan, TaskType.REDUCE, partition, inputBytes);
  }

  /** A local task gets one attempt. */
  TaskAttemptID attempt() {
    return new TaskAttemptID(new TaskID(JobID.forName(job), type, index), 0);
  }

  JobSplit.TaskSplitIndex split() {
    return new JobSplit.TaskSplitIndex(splitFile, splitOffset);
  }

  /** The attempt and its input, for a message. */
  @Override
  public String toString() {
    return attempt() + (input.isEmpty() ? "" : " on " + input);
  }
}
