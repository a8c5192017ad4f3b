package howdah;

import java.io.IOException;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.TaskType;

/** The one attempt that a local task gets, watched and recorded in the job history. */
final class Attempt {
  final TaskOrder order;
  final Execution execution;
  private final long started = System.currentTimeMillis();

  Attempt(TaskOrder order, Execution execution) {
    this.order = order;
    this.execution = execution;
  }

  /** Runs it to its end, and returns whether it has succeeded. If not, the job fails. */
  boolean run(LocalJob job, JobProgress jobProgress) throws IOException, InterruptedException {
    jobProgress.begin(this);
    record(JobStatus.State.RUNNING, execution.report(), null);
    execution.run();
    TaskUpdate report = execution.report();
    Failure failure = report.failure;
    if (failure != null) {
      job.fail(failure);
    }
    jobProgress.end(this, report);
    if (failure == null) {
      record(JobStatus.State.SUCCEEDED, report, null);
    } else if (failure == job.failure() && failure.state == JobStatus.State.FAILED) {
      new TaskLog(order.attempt()).end(failure.trace);
      record(JobStatus.State.FAILED, report, failure.summary);
    } else {
      record(JobStatus.State.KILLED, report, null);
    }
    return failure == null;
  }

  private void record(JobStatus.State state, TaskUpdate report, String cause) throws IOException {
    boolean ended = state != JobStatus.State.RUNNING;
    boolean map = order.type == TaskType.MAP;
    TaskCounter input = map ? TaskCounter.MAP_INPUT_RECORDS : TaskCounter.REDUCE_INPUT_RECORDS;
    TaskCounter output = map ? TaskCounter.MAP_OUTPUT_RECORDS : TaskCounter.REDUCE_OUTPUT_RECORDS;
    Session.control()
        .call(
            Json.request("attempt")
                .put("id", order.attempt())
                .put("state", state)
                .put("started", started)
                .put("finished", ended ? System.currentTimeMillis() : null)
                .put("input_bytes", order.inputBytes)
                .put("input_records", report.counters.findCounter(input).getValue())
                .put("output_records", report.counters.findCounter(output).getValue())
                .put("status", report.status)
                .put("failure", cause));
  }
}
