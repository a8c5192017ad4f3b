package howdah;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.util.ShutdownHookManager;

/** Reports on the running jobs twice a second, and ends them with the JVM, or the JVM with the howdah process. */
final class Heartbeat extends Thread {
  private static final long INTERVAL_MILLIS = 500;
  private static final Set<LocalJob> RUNNING = ConcurrentHashMap.newKeySet();
  private static boolean hooked;

  private Heartbeat() {
    super("howdah heartbeat");
    setDaemon(true);
  }

  static void begin() {
    new Heartbeat().start();
  }

  static synchronized void watch(LocalJob job) {
    if (!hooked) {
      // Removing a job's output needs the file systems, so this comes before they are closed.
      ShutdownHookManager.get().addShutdownHook(Heartbeat::killAll, FileSystem.SHUTDOWN_HOOK_PRIORITY + 1);
      hooked = true;
    }
    RUNNING.add(job);
  }

  static void forget(LocalJob job) {
    RUNNING.remove(job);
  }

  private static void killAll() {
    for (LocalJob job : RUNNING) {
      job.cutShort();
    }
    for (LocalJob job : RUNNING) {
      job.awaitEnd();
    }
    try {
      WorkerJvm.endAll();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void run() {
    // It polls, since a thread that is blocked in a read delays the JVM's exit by 300 ms.
    try {
      while (true) {
        Thread.sleep(INTERVAL_MILLIS);
        Session.control().call(Json.request("ping"));
        for (LocalJob job : RUNNING) {
          job.publish();
        }
      }
    } catch (IOException | InterruptedException gone) {
      System.exit(1);
    }
  }
}
