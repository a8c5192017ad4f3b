package howdah;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Chooses the JVMs in which a job's tasks run, from what its code does with static fields.
 *
 * <p>On Hadoop's local runner all tasks share the driver's JVM, one after another. On a cluster each has a JVM of its
 * own. Programs rely on either, so each gets the fastest arrangement in which it cannot tell the difference.
 */
final class Placement {
  static final String ISOLATE = "howdah.java.isolate-tasks";
  static final String JVM_PER_TASK = "howdah.java.jvm-per-task";

  /** The fields in which the tasks of earlier jobs have left something. Only the driver's JVM has it. */
  private static final Set<Field> LEFT_BY_TASKS = ConcurrentHashMap.newKeySet();

  /** How tasks are kept apart. */
  enum Mode {
    /** Nothing that they share can change, so they are threads of one JVM. */
    THREADS,
    /** A JVM runs one at a time, and {@link Placement#reset} is undone after each. */
    TURNS,
    /** Each gets a new JVM. */
    NEW_JVMS
  }

  Mode mode = Mode.THREADS;
  /** Why the mode is not {@code THREADS}. */
  String reason;
  /** Why no worker JVM can run the tasks, or null if one can. */
  String tie;
  /** The static fields that each task finds as the driver left them. */
  final Set<Field> reset = new LinkedHashSet<>();
  /** The static fields whose values a worker JVM gets from the driver. */
  final Set<Field> copied = new LinkedHashSet<>();

  /** A static initialiser may read a side file by name, so none can be run here until the names are right. */
  private final boolean canInitialise;

  private Placement(boolean canInitialise) {
    this.canInitialise = canInitialise;
  }

  /** {@code stack} is that of the driver when it submitted the job. */
  static Placement choose(JobConf conf, StackTraceElement[] stack, UserGroupInformation user, boolean canInitialise)
      throws IOException {
    Placement placement = new Placement(canInitialise);
    if (!conf.getBoolean(ISOLATE, true)) {
      placement.use(Mode.TURNS, ISOLATE + " is false");
      placement.tie = placement.reason;
      return placement;
    }
    try {
      placement.examine(new Program(conf), stack);
    } catch (LinkageError | TypeNotPresentException missing) {
      // A class has a field whose type is not there. Java allows that until the field is used.
      placement = new Placement(canInitialise);
      placement.use(Mode.NEW_JVMS, "their code cannot be examined (" + missing + ")");
    }
    placement.tieIf(JvmWide.uncopiedState(user));
    if (JobCopy.classPathOf(conf.getClassLoader()) == null) {
      placement.tieIf("the driver has a class loader of its own");
    }
    if (conf.getBoolean(JVM_PER_TASK, false)) {
      placement.use(Mode.NEW_JVMS, JVM_PER_TASK + " is true");
      placement.tie = null;
    }
    if (placement.mode == Mode.NEW_JVMS) {
      // A program that needs the driver's JVM has only ever run as on the local runner, where nothing is reset.
      placement.mode = placement.tie == null ? Mode.NEW_JVMS : Mode.TURNS;
      placement.reset.clear();
    }
    return placement;
  }

  private void examine(Program program, StackTraceElement[] stack) {
    Reach driver = Reach.ofDriver(program, stack);
    List<Class<?>> taskClasses = new ArrayList<>(program.jobClasses);
    for (Class<?> type : driver.handedOn) {
      if (driver.isFunctionOfLibrary(type)) {
        taskClasses.add(type);
      }
    }
    Reach tasks = Reach.ofTasks(program, taskClasses);

    if (tasks.opaque != null) {
      use(Mode.TURNS, "they use " + tasks.opaque);
    }
    if (JvmWide.settingCall(tasks) != null) {
      use(Mode.TURNS, "they call " + JvmWide.settingCall(tasks));
    }
    if (!tasks.changed.isEmpty()) {
      sortChangedFields(tasks, driver, mappersAndReducers(program, driver));
    }
    sortLoadedFields(tasks, driver);
    if (JvmWide.uncopiedCall(driver, tasks) != null) {
      tieIf("the driver calls " + JvmWide.uncopiedCall(driver, tasks));
    }
    String irreversible = whatNoResetUndoes(tasks);
    if (irreversible != null) {
      use(Mode.NEW_JVMS, irreversible);
    }
  }

  /** Those of this job, and of the driver's other jobs. */
  private static List<Reach> mappersAndReducers(Program program, Reach driver) {
    Set<Class<?>> classes = new LinkedHashSet<>(program.jobClasses);
    classes.addAll(driver.handedOn);
    List<Reach> parts = new ArrayList<>();
    for (Class<?> type : classes) {
      if (Program.isMapperOrReducer(type)) {
        parts.add(Reach.ofTasks(program, Collections.singleton(type)));
      }
    }
    return parts;
  }

  /** What tasks change is their own, unless the driver or another mapper or reducer is there to read it. */
  private void sortChangedFields(Reach tasks, Reach driver, List<Reach> parts) {
    boolean hasUnseededRandom = tasks.callsOfInitialisers.contains("java.util.Random.<init>()V");
    for (Field field : tasks.changed) {
      use(Mode.TURNS, "they may change the static field " + nameOf(field));
      boolean isDice = hasUnseededRandom && field.getType() == Random.class;
      if (!tasks.assigned.contains(field) && (isDice || Mutability.isScratch(field.getType()))) {
        continue;
      }
      boolean hasReader = driver.loaded.contains(field);
      for (Reach part : parts) {
        hasReader |= part.loaded.contains(field) && !part.changed.contains(field);
      }
      if (hasReader && (tasks.assigned.contains(field) || !Mutability.isTextArray(field.getType()))) {
        LEFT_BY_TASKS.add(field);
        tieIf("they pass values on in the static field " + nameOf(field));
      } else {
        reset.add(field);
      }
    }
  }

  /** What the driver has set must reach the tasks. Numbers and text can be sent to another JVM. */
  private void sortLoadedFields(Reach tasks, Reach driver) {
    // Libraries that parse options set fields by reflection, which no instruction shows.
    boolean maySetAny = driver.opaque != null && canInitialise && JvmWide.uniqueValueCall(tasks) == null;
    Set<Field> loaded = new LinkedHashSet<>(tasks.loaded);
    loaded.addAll(tasks.loadedByInitialisers);
    for (Field field : loaded) {
      boolean isSet = driver.changed.contains(field) || LEFT_BY_TASKS.contains(field);
      boolean isFinal = Modifier.isFinal(field.getModifiers());
      boolean canBeSent = Mutability.isPlain(field.getType()) || Mutability.isTextArray(field.getType());
      if (canBeSent && !tasks.loadedByInitialisers.contains(field)) {
        if (isSet || (maySetAny && !tasks.changed.contains(field))) {
          copied.add(field);
        }
      } else if (isSet && !(isFinal && Mutability.isScratch(field.getType()))) {
        tieIf("they get values in the static field " + nameOf(field));
      }
    }
  }

  /** Why resetting fields would not make a JVM as good as new, or null. */
  private String whatNoResetUndoes(Reach tasks) {
    if (JvmWide.onceOnlyCall(tasks) != null) {
      return "they call " + JvmWide.onceOnlyCall(tasks);
    }
    if (JvmWide.uniqueValueCall(tasks) != null) {
      return "a static initialiser calls " + JvmWide.uniqueValueCall(tasks);
    }
    for (Field field : reset) {
      if (tasks.loadedByInitialisers.contains(field)) {
        return "a static initialiser reads the static field " + nameOf(field) + ", which they change";
      }
      if (tasks.opaque != null && mayGuardSetUp(field, tasks)) {
        return "the static field " + nameOf(field) + " may say whether " + tasks.opaque + " has been set up";
      }
    }
    if (!canInitialise && !reset.isEmpty()) {
      return "they change static fields, and another file has the name of a side file";
    }
    try {
      new Snapshot(reset);
      return null;
    } catch (Snapshot.Irreversible irreversible) {
      return irreversible.getMessage();
    }
  }

  /** Resetting such a field would set a library up a second time. */
  private static boolean mayGuardSetUp(Field field, Reach tasks) {
    Class<?> type = field.getType();
    boolean isFlagOrObject = type == boolean.class || type == Boolean.class || !Mutability.isPlain(type);
    return type == AtomicBoolean.class || (isFlagOrObject && tasks.assigned.contains(field));
  }

  /** The stricter mode wins, and of two reasons for it the first. */
  private void use(Mode wanted, String why) {
    if (wanted.compareTo(mode) > 0) {
      mode = wanted;
      reason = why;
    }
  }

  private void tieIf(String why) {
    if (tie == null) {
      tie = why;
    }
  }

  static String nameOf(Field field) {
    return field.getDeclaringClass().getName() + "." + field.getName();
  }

  /** A line for the log. */
  String describe() {
    if (mode == Mode.THREADS) {
      return "Tasks run as threads of the driver's JVM";
    }
    if (mode == Mode.NEW_JVMS) {
      return "Each task runs in a new JVM, because " + reason;
    }
    if (tie == null) {
      return "Each JVM runs one task at a time, because " + reason;
    }
    String both = tie.equals(reason) ? tie : reason + ", and " + tie;
    return "Tasks run one at a time in the driver's JVM, because " + both;
  }
}
