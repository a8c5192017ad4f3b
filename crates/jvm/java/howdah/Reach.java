package howdah;

import howdah.MethodCode.Instruction;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Writable;

/**
 * What one part of a program can do, found by following its calls through the user's own code.
 *
 * <p>It errs on the safe side: every method of an object that the code makes counts as called.
 */
final class Reach {
  /** The methods by which Hadoop enters a task. One class may be both a {@code Tool} and a mapper. */
  private static final Pattern TASK_METHODS = Pattern.compile("map|reduce|setup|cleanup|configure|close");
  /** These run code that no instruction names. */
  private static final Pattern REFLECTION =
      Pattern.compile(
          "java\\.lang\\.(Class\\.forName|ClassLoader\\.loadClass|reflect\\.(Method\\.invoke|Field\\.set.*))"
              + "|java\\.util\\.ServiceLoader\\.load|java\\.io\\.ObjectInputStream\\.readObject");

  /** The static fields that it loads. Constants are left out, here and below. */
  final Set<Field> loaded = new LinkedHashSet<>();
  /** The static fields that it assigns. */
  final Set<Field> assigned = new LinkedHashSet<>();
  /** Those, and the fields whose objects it may change. */
  final Set<Field> changed = new LinkedHashSet<>();
  /** The fields of other classes that its static initialisers load. */
  final Set<Field> loadedByInitialisers = new HashSet<>();
  /** The methods of other people's code that it calls, as in {@code java.lang.System.load}. */
  final Set<String> calls = new LinkedHashSet<>();
  /** The same for its static initialisers. Each is followed by its descriptor. */
  final Set<String> callsOfInitialisers = new LinkedHashSet<>();
  /** For a driver: the classes that it names, and the objects that it may send to its tasks. */
  final Set<Class<?>> handedOn = new LinkedHashSet<>();
  /** The first thing that it uses and howdah cannot look into, or null. */
  String opaque;

  private final Program program;
  private final boolean isDriver;
  private final Set<MethodCode> seen = new HashSet<>();
  private final Set<MethodCode> seenByInitialisers = new HashSet<>();
  private final Set<Class<?>> initialised = new HashSet<>();
  private final Set<Class<?>> objects = new HashSet<>();
  private final Queue<Visit> pending = new ArrayDeque<>();

  /** A method, and the class whose static initialiser has led to it, or null. */
  private static final class Visit {
    final MethodCode method;
    final Class<?> initialising;

    Visit(MethodCode method, Class<?> initialising) {
      this.method = method;
      this.initialising = initialising;
    }
  }

  private Reach(Program program, boolean isDriver) {
    this.program = program;
    this.isDriver = isDriver;
  }

  /** What tasks can do that make objects of these classes. */
  static Reach ofTasks(Program program, Iterable<Class<?>> classes) {
    Reach reach = new Reach(program, false);
    for (Class<?> type : classes) {
      reach.addObject(type);
      reach.addMethods(type, MethodCode.CONSTRUCTOR, null, null);
    }
    return reach.follow();
  }

  /** What the driver can do, given the stack from which it submits the job. */
  static Reach ofDriver(Program program, StackTraceElement[] stack) {
    Reach reach = new Reach(program, true);
    reach.addMethods(Main.driver, "main", null, null);
    for (StackTraceElement frame : stack) {
      Class<?> type = program.find(frame.getClassName());
      if (type != null) {
        reach.addMethods(type, frame.getMethodName(), null, null);
      }
    }
    // A launcher may make the driver's object by reflection.
    for (Class<?> type : program.jobClasses) {
      if (program.originOf(type) == Origin.OWN && type.getEnclosingClass() != null) {
        reach.addObject(type.getEnclosingClass());
      }
    }
    return reach.follow();
  }

  /** Whether it loads or assigns the field. */
  boolean uses(Field field) {
    return loaded.contains(field) || assigned.contains(field);
  }

  private Reach follow() {
    for (Visit visit; (visit = pending.poll()) != null; ) {
      if (Modifier.isNative(visit.method.modifiers)) {
        noteOpaque("the native method " + visit.method.owner.getName() + "." + visit.method.name);
      }
      for (Instruction instruction : visit.method.instructions) {
        Class<?> owner = instruction.owner.isEmpty() ? null : program.find(instruction.owner);
        if (owner != null) {
          follow(instruction, owner, visit);
        }
      }
    }
    return this;
  }

  private void follow(Instruction instruction, Class<?> owner, Visit visit) {
    switch (instruction.operation) {
      case GetStatic:
      case PutStatic:
        useField(instruction, owner, visit);
        break;
      case Call:
        call(instruction, owner, visit.initialising);
        break;
      case NameClass:
        if (isDriver) {
          handedOn.add(owner);
        } else {
          addObject(owner);
          addMethods(owner, MethodCode.CONSTRUCTOR, null, visit.initialising);
        }
        break;
      default:
        break;
    }
  }

  private void call(Instruction instruction, Class<?> owner, Class<?> initialising) {
    if (program.originOf(owner) != Origin.OWN) {
      if (initialising == null) {
        calls.add(instruction.member());
      } else {
        callsOfInitialisers.add(instruction.member() + instruction.descriptor);
      }
      if (REFLECTION.matcher(instruction.member()).matches()) {
        noteOpaque(instruction.member());
      }
    }
    addMethods(owner, instruction.name, instruction.descriptor, initialising);
    if (instruction.name.equals(MethodCode.CONSTRUCTOR)) {
      // Frameworks such as Crunch serialise the driver's functions, and call them in the tasks.
      if (isDriver && isFunctionOfLibrary(owner)) {
        handedOn.add(owner);
      } else {
        addObject(owner);
      }
    }
  }

  /** Whether it is a serialisable class of the user's that extends a library's. */
  boolean isFunctionOfLibrary(Class<?> type) {
    if (!Serializable.class.isAssignableFrom(type) || Writable.class.isAssignableFrom(type)) {
      return false;
    }
    for (Class<?> ancestor : Program.hierarchyOf(type)) {
      if (program.originOf(ancestor) == Origin.LIBRARY) {
        return program.originOf(type) == Origin.OWN;
      }
    }
    return false;
  }

  private void useField(Instruction instruction, Class<?> owner, Visit visit) {
    initialise(owner);
    Field field = ownField(owner, instruction.name);
    if (field == null || Mutability.isConstant(field)) {
      return;
    }
    boolean assigns = instruction.operation == MethodCode.Operation.PutStatic;
    if (visit.initialising != null) {
      if (!assigns && field.getDeclaringClass() != visit.initialising) {
        loadedByInitialisers.add(field);
      }
      return;
    }
    (assigns ? assigned : loaded).add(field);
    // Threads can share a configuration, and tasks only read one.
    boolean isOnlyRead = !isDriver && Configuration.class.isAssignableFrom(field.getType());
    if (assigns || (!isOnlyRead && Mutability.mayChange(visit.method, field))) {
      changed.add(field);
    }
  }

  /** Null for a field of other people's code. */
  private Field ownField(Class<?> owner, String name) {
    for (Class<?> type : Program.hierarchyOf(owner)) {
      if (program.originOf(type) == Origin.OWN) {
        for (Field field : type.getDeclaredFields()) {
          if (field.getName().equals(name)) {
            return field;
          }
        }
      }
    }
    return null;
  }

  /** Adds all that can be called on an object of the class. */
  private void addObject(Class<?> type) {
    if (!objects.add(type)) {
      return;
    }
    initialise(type);
    for (Class<?> ancestor : Program.hierarchyOf(type)) {
      for (MethodCode method : program.methodsOf(ancestor)) {
        boolean isOfTool = method.name.equals("run") && method.descriptor.equals("([Ljava/lang/String;)I");
        boolean isOfTask = Program.isMapperOrReducer(type) && TASK_METHODS.matcher(method.name).matches();
        if (method.isInstanceMethod() && !(isDriver ? isOfTask : isOfTool)) {
          add(method, null);
        }
      }
    }
  }

  /** Adds the methods of a name that the class has or inherits. A null descriptor stands for any. */
  private void addMethods(Class<?> type, String name, String descriptor, Class<?> initialising) {
    initialise(type);
    if (program.originOf(type) != Origin.OWN) {
      return;
    }
    for (Class<?> ancestor : Program.hierarchyOf(type)) {
      for (MethodCode method : program.methodsOf(ancestor)) {
        if (method.name.equals(name) && (descriptor == null || method.descriptor.equals(descriptor))) {
          add(method, initialising);
          // A lambda may outlive the initialiser that makes it.
          if (name.startsWith("lambda$")) {
            add(method, null);
          }
          // The object may come from a file, and then Hadoop calls its other methods.
          if (method.isInstanceMethod() && !isDriver) {
            addObject(type);
          }
        }
      }
    }
  }

  private void initialise(Class<?> type) {
    if (!initialised.add(type)) {
      return;
    }
    if (program.originOf(type) == Origin.LIBRARY) {
      noteOpaque("the library class " + type.getName());
    }
    for (MethodCode method : program.methodsOf(type)) {
      if (method.name.equals(MethodCode.INITIALISER)) {
        add(method, type);
      }
    }
    if (program.originOf(type) == Origin.OWN) {
      for (Class<?> ancestor : Program.hierarchyOf(type)) {
        initialise(ancestor);
      }
    }
  }

  private void add(MethodCode method, Class<?> initialising) {
    if ((initialising == null ? seen : seenByInitialisers).add(method)) {
      pending.add(new Visit(method, initialising));
    }
  }

  private void noteOpaque(String what) {
    if (opaque == null) {
      opaque = what;
    }
  }
}
