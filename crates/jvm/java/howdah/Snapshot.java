package howdah;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Lock;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.DataOutputBuffer;

/** The values of some static fields and of all the objects behind them, so that a task's changes can be undone. */
final class Snapshot {
  private final Map<Field, Object> statics = new HashMap<>();
  /** For an array, a copy. For another object, the values of its class's {@link #layouts layout}. */
  private final Map<Object, Object> contents = new IdentityHashMap<>();
  private final Map<Class<?>, List<Field>> layouts = new HashMap<>();
  private final Queue<Object> pending = new ArrayDeque<>();

  /** A field leads to something that cannot be put back, such as an open file. */
  static final class Irreversible extends Exception {
    private static final long serialVersionUID = 1;

    Irreversible(Field field, Object cause) {
      super("the static field " + Placement.nameOf(field) + " cannot be reset (" + cause + ")");
    }
  }

  /** Initialises the fields' classes, if that has not happened yet. */
  Snapshot(Collection<Field> fields) throws Irreversible {
    for (Field field : fields) {
      try {
        field.setAccessible(true);
        statics.put(field, field.get(null));
        add(statics.get(field));
        for (Object object; (object = pending.poll()) != null; ) {
          if (isResource(object)) {
            throw new Irreversible(field, "it holds a " + object.getClass().getName());
          }
          contents.put(object, object.getClass().isArray() ? saveArray(object) : saveFields(object));
        }
      } catch (IllegalAccessException | RuntimeException | LinkageError closed) {
        throw new Irreversible(field, closed.getClass().getSimpleName());
      }
    }
  }

  private static boolean isResource(Object object) {
    boolean isBuffer = object instanceof ByteArrayOutputStream || object instanceof ByteArrayInputStream;
    if (isBuffer || object instanceof DataOutputBuffer || object instanceof DataInputBuffer) {
      return false;
    }
    return object instanceof AutoCloseable || object instanceof Executor || object instanceof Thread;
  }

  /** What the whole JVM shares is left as it is. */
  private static boolean isLeftAlone(Object object) {
    if (object instanceof ClassLoader || object instanceof Configuration || object instanceof ThreadLocal) {
      return true;
    }
    if (object instanceof Reference || object instanceof Lock || object.getClass().isSynthetic()) {
      return true;
    }
    return object instanceof Enum && object.getClass().getClassLoader() == null;
  }

  private void add(Object object) {
    boolean isNew = object != null && !contents.containsKey(object);
    if (isNew && !isLeftAlone(object) && layoutOf(object.getClass()) != null) {
      contents.put(object, null);
      pending.add(object);
    }
  }

  static Object copyOf(Object array) {
    int length = Array.getLength(array);
    Object copy = Array.newInstance(array.getClass().getComponentType(), length);
    System.arraycopy(array, 0, copy, 0, length);
    return copy;
  }

  private Object saveArray(Object array) {
    if (array instanceof Object[]) {
      for (Object element : (Object[]) array) {
        add(element);
      }
    }
    return copyOf(array);
  }

  private Object[] saveFields(Object object) throws IllegalAccessException {
    List<Field> layout = layoutOf(object.getClass());
    Object[] values = new Object[layout.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = layout.get(i).get(object);
      add(values[i]);
    }
    return values;
  }

  /** The instance fields of a class, or null if its objects need no care. */
  private List<Field> layoutOf(Class<?> type) {
    if (!layouts.containsKey(type)) {
      layouts.put(type, needsCare(type) ? instanceFields(type) : null);
    }
    return layouts.get(type);
  }

  private static boolean needsCare(Class<?> type) {
    for (Class<?> ancestor : Program.hierarchyOf(type)) {
      // A collection may implement an interface of the list, and still change.
      boolean isKnown = Mutability.isShareable(ancestor) || Mutability.isScratch(ancestor);
      if (isKnown && !Collection.class.isAssignableFrom(type)) {
        return false;
      }
    }
    return true;
  }

  private static List<Field> instanceFields(Class<?> type) {
    List<Field> fields = new ArrayList<>();
    for (Class<?> layer = type; layer != null && layer != Enum.class; layer = layer.getSuperclass()) {
      for (Field field : layer.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          fields.add(field);
        }
      }
    }
    return fields;
  }

  /** Puts every value back, into the same objects. */
  void restore() throws IllegalAccessException {
    for (Map.Entry<Field, Object> field : statics.entrySet()) {
      restore(field.getKey(), null, field.getValue());
    }
    for (Map.Entry<Object, Object> saved : contents.entrySet()) {
      Object object = saved.getKey();
      if (object.getClass().isArray()) {
        System.arraycopy(saved.getValue(), 0, object, 0, Array.getLength(object));
        continue;
      }
      List<Field> layout = layoutOf(object.getClass());
      for (int i = 0; i < layout.size(); i++) {
        restore(layout.get(i), object, ((Object[]) saved.getValue())[i]);
      }
    }
  }

  private static void restore(Field field, Object object, Object value) throws IllegalAccessException {
    if (!Modifier.isFinal(field.getModifiers())) {
      field.set(object, value);
    }
  }
}
