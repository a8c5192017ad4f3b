package howdah;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.security.UserGroupInformation;

/** A worker JVM: runs the tasks that {@link WorkerJvm} sends, one at a time, until its input ends. */
public final class WorkerMain {
  private static final long REPORT_MILLIS = 400;

  private final ObjectOutputStream reports;
  private final ExecutorService runner = Executors.newSingleThreadExecutor();
  private final Buffers buffers = new Buffers();
  private JobCopy job;
  private boolean isInstalled;

  private WorkerMain(ObjectOutputStream reports) {
    this.reports = reports;
  }

  /** Takes the name of its link to howdah, and the pipe for its reports. */
  public static void main(String[] args) throws Exception {
    InputStream input = System.in;
    System.setIn(new ByteArrayInputStream(new byte[0]));
    Session.controlName = args[0];
    Main.start();
    try (ObjectOutputStream reports = new ObjectOutputStream(new BufferedOutputStream(new FileOutputStream(args[1])))) {
      reports.flush();
      new WorkerMain(reports).serve(new ObjectInputStream(input));
    } catch (IOException ended) {
      // The driver has closed the pipes, or has died. Threads that a task has left must not keep this JVM alive.
      System.exit(0);
    }
  }

  private void serve(ObjectInputStream orders) throws IOException, ClassNotFoundException, InterruptedException {
    while (true) {
      Object order = orders.readObject();
      if (order instanceof JobCopy) {
        job = (JobCopy) order;
        isInstalled = false;
      } else {
        run((TaskOrder) order);
      }
    }
  }

  private void run(TaskOrder order) throws IOException, InterruptedException {
    TaskRun task;
    try {
      if (!isInstalled) {
        job.install();
        isInstalled = true;
      }
      task = new TaskRun(job.plan, order, buffers, UserGroupInformation.getLoginUser(), failure -> {});
    } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError thrown) {
      sendFailure(order, thrown);
      return;
    }
    Future<?> running =
        runner.submit(
            () -> {
              task.run();
              return null;
            });
    for (boolean hasEnded = false; !hasEnded; ) {
      try {
        running.get(REPORT_MILLIS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException stillRunning) {
        // Each report also finds out whether the driver is still there.
      } catch (ExecutionException thrown) {
        sendFailure(order, thrown.getCause());
        return;
      }
      TaskUpdate report = task.report();
      hasEnded = report.hasEnded;
      send(report);
    }
  }

  private void sendFailure(TaskOrder order, Throwable thrown) throws IOException {
    TaskUpdate report = new TaskUpdate();
    report.hasEnded = true;
    report.failure = new Failure(order.attempt(), order.toString(), thrown);
    send(report);
  }

  private void send(TaskUpdate report) throws IOException {
    reports.reset();
    reports.writeObject(report);
    reports.flush();
  }
}
