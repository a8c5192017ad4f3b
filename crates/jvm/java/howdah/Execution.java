package howdah;

import java.io.IOException;

/** A task as its job sees it, whether it runs in this JVM or in another. */
interface Execution {
  /** Runs the task to its end. A failure of the task is in the report. */
  void run() throws IOException, InterruptedException;

  /** How it stands now. Any thread may ask. */
  TaskUpdate report();

  /** Makes {@link #run} return soon, if the task lets it. */
  void cancel();
}
