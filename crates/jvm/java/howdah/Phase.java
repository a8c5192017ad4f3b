package howdah;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** Runs a job's maps, or its reduces. Each <i>lane</i> is a thread that finds a JVM for one task after another. */
final class Phase {
  private static final long POLL_MILLIS = 10;
  /** How long the tasks of a failed job get to notice. */
  private static final long GRACE_MILLIS = 3000;
  /** A worker JVM takes about a second to be of use, so it is started only for this much input or after this wait. */
  private static final long BYTES_WORTH_A_JVM = 16 << 20;
  private static final long WAIT_WORTH_A_JVM_MILLIS = 2000;
  /** Held by a task that must have the driver's JVM to itself, of whichever job. */
  private static final ReentrantLock DRIVERS_JVM = new ReentrantLock(true);

  private final TaskScheduler tasks;
  private final Placement placement;
  private final Queue<TaskOrder> waiting;
  private final long started = System.nanoTime();
  private long inputBytes;
  private int running;

  Phase(TaskScheduler tasks, List<TaskOrder> orders) {
    this.tasks = tasks;
    placement = tasks.placement;
    waiting = new ArrayDeque<>(orders);
    for (TaskOrder order : orders) {
      inputBytes += order.inputBytes;
    }
  }

  synchronized void run(int lanes) throws InterruptedException {
    for (int i = 0; i < Math.min(lanes, waiting.size()); i++) {
      boolean isFirst = i == 0;
      Thread lane = new Thread(() -> runLane(isFirst), tasks.plan.id + " lane " + i);
      lane.setDaemon(true);
      lane.start();
    }
    // A lane that is still starting a JVM is not waited for.
    while (tasks.job.failure() == null && (running > 0 || !waiting.isEmpty())) {
      wait(POLL_MILLIS);
    }
    for (long waited = 0; running > 0 && waited < GRACE_MILLIS; waited += POLL_MILLIS) {
      tasks.jobProgress.cancelRunning();
      wait(POLL_MILLIS);
    }
  }

  private void runLane(boolean isFirst) {
    try (Buffers buffers = new Buffers()) {
      while (hasWork()) {
        if (!runInDriversJvm(isFirst, buffers) && !runInWorkerJvm(isFirst)) {
          pause();
        }
      }
    } catch (Throwable thrown) {
      if (hasWork()) {
        tasks.job.fail(new Failure(null, tasks.plan.id, thrown));
      }
    }
  }

  /** Returns false if the driver's JVM cannot take a task of this lane now. */
  private boolean runInDriversJvm(boolean isFirst, Buffers buffers) throws IOException, InterruptedException {
    boolean takesTurns = placement.mode == Placement.Mode.TURNS;
    if (placement.mode == Placement.Mode.NEW_JVMS || (takesTurns && !isFirst) || !tasks.linkSideFiles()) {
      return false;
    }
    if (takesTurns && !DRIVERS_JVM.tryLock(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
      return false;
    }
    try {
      TaskOrder order = claim();
      if (order != null) {
        run(order, new TaskRun(tasks.plan, order, buffers, tasks.user, tasks.job::fail));
      }
    } finally {
      if (takesTurns) {
        DRIVERS_JVM.unlock();
      }
    }
    return true;
  }

  /** Returns false if no worker JVM is idle, and none is worth starting yet. */
  private boolean runInWorkerJvm(boolean isFirst) throws IOException, InterruptedException {
    if (tasks.copy == null) {
      return false;
    }
    boolean needsNew = placement.mode == Placement.Mode.NEW_JVMS;
    boolean needsDirectory = !tasks.linkSideFiles();
    boolean hasWaited = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - started) >= WAIT_WORTH_A_JVM_MILLIS;
    boolean isOnlyWay = needsNew || (isFirst && tasks.sideFiles.isBlockedForGood());
    if (!isOnlyWay && !hasWaited && inputBytes < BYTES_WORTH_A_JVM) {
      return false;
    }
    WorkerJvm jvm = needsNew ? null : WorkerJvm.takeIdle(needsDirectory);
    if (jvm == null) {
      jvm = WorkerJvm.start(needsDirectory);
    }
    TaskOrder order = claim();
    boolean isUsable = order == null || (run(order, jvm.execution(tasks.copy, tasks.sideFiles, order)) && !needsNew);
    if (isUsable) {
      jvm.putBack();
    } else {
      jvm.end();
    }
    return true;
  }

  /** Runs a claimed task, and returns whether it has succeeded. */
  private boolean run(TaskOrder order, Execution execution) {
    boolean hasSucceeded = false;
    try {
      hasSucceeded = new Attempt(order, execution).run(tasks.job, tasks.jobProgress);
    } catch (Throwable thrown) {
      tasks.job.fail(new Failure(null, order.toString(), thrown));
    }
    synchronized (this) {
      running--;
      notifyAll();
    }
    return hasSucceeded;
  }

  private synchronized boolean hasWork() {
    return !waiting.isEmpty() && tasks.job.failure() == null;
  }

  /** The next task, or null. */
  private synchronized TaskOrder claim() {
    if (!hasWork()) {
      return null;
    }
    running++;
    return waiting.remove();
  }

  private synchronized void pause() throws InterruptedException {
    wait(POLL_MILLIS);
  }
}
