package howdah;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.mapreduce.TaskAttemptID;

/** Copies what a task and its threads print into the attempt's log in the job history. */
final class TaskLog {
  private static final int BUFFER_BYTES = 64 << 10;
  private static final InheritableThreadLocal<TaskLog> CURRENT = new InheritableThreadLocal<>();

  private final TaskAttemptID attempt;
  private final Bytes pending = new Bytes();
  private boolean full;

  TaskLog(TaskAttemptID attempt) {
    this.attempt = attempt;
  }

  /** Must run before any logger takes hold of the standard streams. */
  static void install() {
    System.setOut(new Tee(System.out));
    System.setErr(new Tee(System.err));
  }

  void capture() {
    CURRENT.set(this);
  }

  synchronized void end(String lastWords) throws IOException {
    byte[] bytes = lastWords.getBytes(StandardCharsets.UTF_8);
    pending.write(bytes, 0, bytes.length);
    send();
    full = true;
  }

  private void send() throws IOException {
    if (pending.length > 0) {
      Json request = Json.request("log").put("id", attempt);
      full = Boolean.parseBoolean(Session.control().call(request, pending.data, pending.length)[0]);
      pending.length = 0;
    }
  }

  private synchronized void append(byte[] bytes, int start, int length) {
    if (full) {
      return;
    }
    pending.write(bytes, start, length);
    if (pending.length >= BUFFER_BYTES) {
      flush();
    }
  }

  synchronized void flush() {
    try {
      send();
    } catch (IOException gone) {
      full = true;
    }
  }

  private static final class Tee extends PrintStream {
    Tee(PrintStream console) {
      super(console, true);
    }

    @Override
    public void write(int b) {
      write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int start, int length) {
      super.write(bytes, start, length);
      TaskLog log = CURRENT.get();
      if (log != null) {
        log.append(bytes, start, length);
      }
    }
  }
}
