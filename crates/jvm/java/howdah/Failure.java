package howdah;

import java.io.PrintWriter;
import java.io.Serializable;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.regex.Pattern;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;
import org.apache.hadoop.mapreduce.TaskType;

/** Why a job did not succeed. */
final class Failure implements Serializable {
  private static final long serialVersionUID = 1;
  private static final Pattern FRAMEWORK = Pattern.compile("(java|javax|jdk|sun|howdah|org\\.apache\\.hadoop)\\..*");
  private static final int MAX_CAUSES = 8;

  final JobStatus.State state;
  /** The id of the attempt that failed, or null. */
  final String attempt;
  final String summary;
  final String trace;

  /** A job that was killed. */
  Failure(String reason) {
    state = JobStatus.State.KILLED;
    attempt = null;
    summary = reason;
    trace = reason;
  }

  /** A job in which something was thrown at {@code place}. */
  Failure(TaskAttemptID attempt, String place, Throwable thrown) {
    StringWriter text = new StringWriter();
    thrown.printStackTrace(new PrintWriter(text));
    this.state = JobStatus.State.FAILED;
    this.attempt = attempt == null ? null : attempt.toString();
    this.summary = place + ": " + summarize(thrown);
    this.trace = text.toString();
  }

  /** Each cause, and the line of the user's code that the last came from. */
  private static String summarize(Throwable thrown) {
    StringBuilder text = new StringBuilder(thrown.toString());
    Throwable last = thrown;
    for (int depth = 0; last.getCause() != null && depth < MAX_CAUSES; depth++) {
      last = last.getCause();
      if (text.indexOf(last.toString()) < 0) {
        text.append(", caused by ").append(last);
      }
    }
    Arrays.stream(last.getStackTrace())
        .filter(frame -> !FRAMEWORK.matcher(frame.getClassName()).matches())
        .findFirst()
        .ifPresent(frame -> text.append(" at ").append(frame));
    if (last instanceof OutOfMemoryError) {
      text.append(". Tasks in one JVM share its heap: raise HADOOP_HEAPSIZE, or lower howdah.workers");
    }
    return text.toString();
  }

  TaskCompletionEvent event() {
    TaskAttemptID id = TaskAttemptID.forName(attempt);
    boolean map = id.getTaskType() == TaskType.MAP;
    return new TaskCompletionEvent(0, id, id.getTaskID().getId(), map, TaskCompletionEvent.Status.FAILED, "");
  }
}
