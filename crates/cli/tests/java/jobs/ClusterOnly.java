package jobs;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.timer.Timer;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.gadgets.Gadget;

/** Programs that need a JVM for each task, as on a cluster. {@code -Dkind} picks one. Each task tells the same. */
public final class ClusterOnly extends Base {
  /** Keeps objects in a class that no setting names. */
  static final class Helped extends Telling {
    @Override
    String tell(Context context) {
      return Helper.add("task");
    }
  }

  static final class Helper {
    private static final Map<String, List<AtomicLong>> SEEN = new TreeMap<>(Map.of("start", new ArrayList<>()));
    private static final int[] CALLS = {10};
    private static final Random SEEDED = new Random(1);
    private static final ThreadLocal<StringBuilder> NOTES = ThreadLocal.withInitial(StringBuilder::new);

    static String add(String key) {
      SEEN.computeIfAbsent(key, unused -> new ArrayList<>()).add(new AtomicLong(1));
      SEEN.get("start").add(new AtomicLong(2));
      return SEEN + " " + ++CALLS[0] + " " + SEEDED.nextInt(100) + " " + NOTES.get().append('x');
    }
  }

  /** Shuts down what its static initialiser has started. */
  static final class Pooled extends Telling {
    private static final ExecutorService POOL = Executors.newSingleThreadExecutor();

    @Override
    String tell(Context context) throws Exception {
      String answer = POOL.submit(() -> "served").get();
      POOL.shutdown();
      return answer;
    }
  }

  static final class Registering extends Telling {
    @Override
    String tell(Context context) throws JMException {
      ManagementFactory.getPlatformMBeanServer().registerMBean(new Timer(), new ObjectName("jobs:type=Timer"));
      return "registered";
    }
  }

  /** Resetting its flag would set the library up twice. */
  static final class Guarded extends Telling {
    private static boolean isSetUp;

    @Override
    String tell(Context context) {
      if (!isSetUp) {
        Gadget.setUp();
        isSetUp = true;
      }
      return "set up";
    }
  }

  /** Names a file after its JVM. */
  static final class Unique extends Telling {
    private static final String NAME = UUID.randomUUID().toString();

    @Override
    String tell(Context context) throws IOException {
      Files.createFile(Paths.get(NAME));
      return "unique";
    }
  }

  /** Its helper must not be initialised before the task has set the size. */
  static final class Late extends Telling {
    static int size;

    static final class Table {
      static final int[] CELLS = new int[size];
    }

    @Override
    String tell(Context context) {
      size = 4;
      return Table.CELLS.length + " " + ++Table.CELLS[0];
    }
  }

  @Override
  void define(Job job) throws ClassNotFoundException {
    job.setMapperClass(Class.forName("jobs.ClusterOnly$" + getConf().get("kind")).asSubclass(Mapper.class));
    job.setReducerClass(IntSumReducer.class);
  }
}
