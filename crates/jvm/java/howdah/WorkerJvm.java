package howdah;

import java.io.BufferedInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The driver's end of a JVM that runs {@link WorkerMain}. An idle one is kept for the driver's next tasks. */
final class WorkerJvm {
  /** The shell holds the pipe open from the start, so that it ends with the JVM even if that never runs. */
  private static final String LAUNCHER = "exec \"$@\" 3>\"$0\"";
  /** What a JVM exits with after SIGHUP, SIGINT and SIGTERM. A terminal sends them to the driver too. */
  private static final List<Integer> TOLD_TO_EXIT = Arrays.asList(129, 130, 143);
  private static final int KILLED = 137;
  private static final long EXIT_MILLIS = 2000;

  private static final Set<WorkerJvm> ALL = ConcurrentHashMap.newKeySet();
  private static final List<WorkerJvm> IDLE = new ArrayList<>();

  /** A working directory of its own, or null if it has the driver's. */
  private final File directory;
  private final Process process;
  private final InputStream pipe;
  private ObjectOutputStream orders;
  private ObjectInputStream reports;
  private JobCopy job;

  private WorkerJvm(boolean hasOwnDirectory) throws IOException {
    List<String> reply = Arrays.asList(Session.control().call(Json.request("worker")));
    String pipePath = reply.get(0);
    List<String> command = new ArrayList<>(Arrays.asList("/bin/sh", "-c", LAUNCHER));
    command.addAll(reply);
    directory = hasOwnDirectory ? Files.createTempDirectory(Session.DIRECTORY.toPath(), "work").toFile() : null;
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory).inheritIO();
    process = builder.redirectInput(ProcessBuilder.Redirect.PIPE).start();
    pipe = new BufferedInputStream(new FileInputStream(pipePath));
    ALL.add(this);
  }

  /** Starts one, and waits until it is ready. */
  static WorkerJvm start(boolean hasOwnDirectory) throws IOException, InterruptedException {
    WorkerJvm jvm = new WorkerJvm(hasOwnDirectory);
    try {
      jvm.reports = new ObjectInputStream(jvm.pipe);
      jvm.orders = new ObjectOutputStream(jvm.process.getOutputStream());
      jvm.orders.flush();
    } catch (IOException ended) {
      throw new IOException("A worker JVM did not start: " + describe(jvm.end()), ended);
    }
    return jvm;
  }

  /** An idle one, or null. */
  static WorkerJvm takeIdle(boolean hasOwnDirectory) {
    synchronized (IDLE) {
      IDLE.removeIf(jvm -> !jvm.process.isAlive());
      for (WorkerJvm jvm : IDLE) {
        if ((jvm.directory != null) == hasOwnDirectory) {
          IDLE.remove(jvm);
          return jvm;
        }
      }
      return null;
    }
  }

  void putBack() {
    synchronized (IDLE) {
      IDLE.add(this);
    }
  }

  /** Lets the JVM run its shutdown hooks, and returns its exit code. */
  int end() throws InterruptedException {
    closePipes();
    if (!process.waitFor(EXIT_MILLIS, TimeUnit.MILLISECONDS)) {
      process.destroyForcibly();
    }
    ALL.remove(this);
    return process.waitFor();
  }

  private void closePipes() {
    try {
      process.getOutputStream().close();
      pipe.close();
    } catch (IOException ended) {
      process.destroyForcibly();
    }
  }

  /** Ends every one, since the driver is exiting. */
  static void endAll() throws InterruptedException {
    for (WorkerJvm jvm : ALL) {
      jvm.closePipes();
      if (jvm.job == null) {
        jvm.process.destroyForcibly();
      }
    }
    for (WorkerJvm jvm : ALL) {
      jvm.end();
    }
  }

  private static String describe(int exitCode) {
    String cause = "it ended with exit code " + exitCode;
    return exitCode == KILLED ? cause + ": it was killed, perhaps for lack of memory" : cause;
  }

  /** A task that this JVM will run. */
  Execution execution(JobCopy copy, SideFiles sideFiles, TaskOrder order) {
    return new Execution() {
      private volatile TaskUpdate latest = new TaskUpdate();

      @Override
      public void run() throws IOException, InterruptedException {
        if (job != copy && directory != null) {
          sideFiles.furnish(directory);
        }
        try {
          send(copy, order);
          while (!latest.hasEnded) {
            latest = (TaskUpdate) reports.readObject();
          }
        } catch (IOException | ClassNotFoundException ended) {
          latest = reportOfDeath(order);
        }
      }

      @Override
      public TaskUpdate report() {
        return latest;
      }

      @Override
      public void cancel() {
        process.destroyForcibly();
      }
    };
  }

  private void send(JobCopy copy, TaskOrder order) throws IOException {
    orders.reset();
    if (job != copy) {
      job = copy;
      orders.writeObject(copy);
    }
    orders.writeObject(order);
    orders.flush();
  }

  private TaskUpdate reportOfDeath(TaskOrder order) throws InterruptedException {
    int exitCode = end();
    TaskUpdate report = new TaskUpdate();
    report.hasEnded = true;
    if (TOLD_TO_EXIT.contains(exitCode)) {
      report.failure = new Failure("the JVM of " + order.attempt() + " was told to exit by a signal");
    } else {
      IOException cause = new IOException("The task's JVM is gone: " + describe(exitCode));
      cause.setStackTrace(new StackTraceElement[0]);
      report.failure = new Failure(order.attempt(), order.toString(), cause);
    }
    return report;
  }
}
