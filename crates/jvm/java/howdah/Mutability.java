package howdah;

import howdah.MethodCode.Instruction;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Tells whether a static field, or the object in it, can change. In doubt it can. */
final class Mutability {
  /** Values that the driver can send to another JVM. */
  private static final Pattern PLAIN =
      Pattern.compile("java\\.lang\\.(String|Boolean|Byte|Character|Short|Integer|Long|Float|Double)");
  /** Objects that never change, or that threads may share and that carry nothing from one task to the next. */
  private static final Pattern SHAREABLE =
      Pattern.compile(
          "java\\.lang\\.(Class|ThreadLocal)|java\\.(time|math)\\..*|java\\.nio\\.(charset\\.Charset|file\\.Path)"
              + "|java\\.io\\.File|java\\.net\\.UR[IL]"
              + "|java\\.util\\.(regex\\.Pattern|Locale|UUID|TimeZone|Comparator|logging\\.Logger|Base64\\$.*)"
              + "|org\\.(slf4j|apache\\.log4j|apache\\.logging\\.log4j)\\.Logger|org\\.apache\\.commons\\.logging\\.Log"
              + "|org\\.apache\\.hadoop\\.(io\\.NullWritable|fs\\.Path)"
              + "|org\\.apache\\.avro\\.(Schema|Conversion|io\\.(Datum(Reader|Writer)|(En|De)coderFactory)"
              + "|specific\\.SpecificData|message\\.BinaryMessage(En|De)coder)"
              + "|org\\.apache\\.(parquet\\.schema\\.\\w+Type|orc\\.TypeDescription)"
              + "|com\\.fasterxml\\.jackson\\.(databind\\.Object(Mapper|Reader|Writer)|core\\.JsonFactory)"
              + "|com\\.google\\.(gson\\.Gson|common\\.(base\\.(Splitter|Joiner|CharMatcher)|hash\\.HashFunction))"
              + "|org\\.joda\\.time\\.(DateTime|DateTimeZone|format\\.DateTimeFormatter)");
  /** Objects that only one thread may use, but that carry nothing from one use to the next. */
  private static final Pattern SCRATCH =
      Pattern.compile(
          "java\\.text\\.\\w*Format|java\\.util\\.regex\\.Matcher|java\\.security\\.MessageDigest.*"
              + "|(java\\.nio\\.charset\\.Charset|sun\\.nio\\.cs\\..*)(En|De)coder");
  /** Writables that hold one plain value. */
  private static final Pattern HOLDER =
      Pattern.compile("org\\.apache\\.hadoop\\.io\\.(Text|(Boolean|Byte|Short|V?Int|V?Long|Float|Double)Writable)");
  /** The methods of collections and holders that leave them as they are. */
  private static final Pattern READING =
      Pattern.compile(
          "<init>|get(OrDefault|Key|Value|Length)?|contains.*|size|isEmpty|indexOf|iterator|hasNext|next|keySet|values"
              + "|entrySet|stream|forEach|toString|equals|hashCode|compareTo|write");

  private Mutability() {}

  static boolean isPlain(Class<?> type) {
    return type.isPrimitive() || PLAIN.matcher(type.getName()).matches();
  }

  /** Programs keep constants in such arrays, and pass them to code that could change them but does not. */
  static boolean isTextArray(Class<?> type) {
    return type == byte[].class || type == char[].class || type == String[].class;
  }

  static boolean isScratch(Class<?> type) {
    return SCRATCH.matcher(type.getName()).matches();
  }

  /** Whether it is one of the classes that are known to need no care. */
  static boolean isShareable(Class<?> type) {
    return isPlain(type) || SHAREABLE.matcher(type.getName()).matches();
  }

  /** The compiler's own fields, such as the table of a {@code switch}, are constants too. */
  static boolean isConstant(Field field) {
    return field.isSynthetic() || (Modifier.isFinal(field.getModifiers()) && isImmutable(field.getType()));
  }

  private static boolean isImmutable(Class<?> type) {
    return isImmutable(type, new HashSet<>());
  }

  private static boolean isImmutable(Class<?> type, Set<Class<?>> seen) {
    if (isShareable(type) || !seen.add(type) || (type.isEnum() && type.getName().startsWith("java."))) {
      return true;
    }
    if (type.isArray() || (Modifier.isAbstract(type.getModifiers()) && !type.isEnum())) {
      return false;
    }
    for (Class<?> layer = type; layer != Object.class && layer != Enum.class; layer = layer.getSuperclass()) {
      for (Field field : layer.getDeclaredFields()) {
        boolean isFixed = Modifier.isFinal(field.getModifiers()) && field.getType() != Object.class;
        if (!Modifier.isStatic(field.getModifiers()) && !(isFixed && isImmutable(field.getType(), seen))) {
          return false;
        }
      }
    }
    return true;
  }

  /** Whether a method that loads the field may change the object in it, or pass it to code that may. */
  static boolean mayChange(MethodCode method, Field field) {
    if (isImmutable(field.getType())) {
      return false;
    }
    if (!holdsOnlyValues(field.getGenericType())) {
      return true;
    }
    Class<?> type = field.getType();
    List<String> aliases = aliasesOf(type);
    if (mentions(method.descriptor.substring(method.descriptor.indexOf(')')), aliases)) {
      return true;
    }
    for (Instruction instruction : method.instructions) {
      if (mayChange(instruction, type, aliases)) {
        return true;
      }
    }
    return false;
  }

  private static boolean mayChange(Instruction instruction, Class<?> type, List<String> aliases) {
    switch (instruction.operation) {
      case PutElement:
        return type.isArray() && (instruction.descriptor.equals("L") ? holdsObjects(type) : holdsNumbers(type));
      case PutField:
      case PutStatic:
        return mentions(instruction.descriptor, aliases);
      case Call:
        String parameters = instruction.descriptor.substring(0, instruction.descriptor.indexOf(')'));
        if (mentions(parameters, aliases) || (type.isArray() && instruction.name.equals("arraycopy"))) {
          return true;
        }
        boolean mayBeReceiver = aliases.contains(descriptorOf(instruction.owner));
        return mayBeReceiver && !READING.matcher(instruction.name).matches();
      default:
        return false;
    }
  }

  /** Whether it is a holder, or an array, collection or map of immutable values. */
  private static boolean holdsOnlyValues(Type type) {
    if (type instanceof Class) {
      Class<?> component = ((Class<?>) type).getComponentType();
      if (component == null) {
        return HOLDER.matcher(type.getTypeName()).matches();
      }
      return component.isArray() ? holdsOnlyValues(component) : component != Object.class && isImmutable(component);
    }
    if (!(type instanceof ParameterizedType)) {
      return false;
    }
    for (Type argument : ((ParameterizedType) type).getActualTypeArguments()) {
      if (!(argument instanceof Class) || argument == Object.class || !isImmutable((Class<?>) argument)) {
        return false;
      }
    }
    Class<?> container = (Class<?>) ((ParameterizedType) type).getRawType();
    return Collection.class.isAssignableFrom(container) || Map.class.isAssignableFrom(container);
  }

  private static boolean holdsObjects(Class<?> array) {
    return !array.getComponentType().isPrimitive();
  }

  private static boolean holdsNumbers(Class<?> array) {
    Class<?> component = array.getComponentType();
    return component.isPrimitive() || (component.isArray() && holdsNumbers(component));
  }

  /** The descriptors of the types through which an object of this type can be changed. */
  private static List<String> aliasesOf(Class<?> type) {
    List<String> aliases = new ArrayList<>();
    for (Class<?> array = type; array.isArray(); array = array.getComponentType()) {
      aliases.add(array.getName().replace('.', '/'));
    }
    if (type.isArray()) {
      aliases.add("[Ljava/lang/Object;");
      return aliases;
    }
    for (Class<?> ancestor : Program.hierarchyOf(type)) {
      if (ancestor != Object.class) {
        aliases.add(descriptorOf(ancestor.getName()));
      }
    }
    if (!HOLDER.matcher(type.getName()).matches()) {
      for (String view : new String[] {"Collection", "Set", "List", "Iterator", "ListIterator", "Map$Entry"}) {
        aliases.add(descriptorOf("java.util." + view));
      }
    }
    return aliases;
  }

  private static String descriptorOf(String className) {
    return "L" + className.replace('.', '/') + ";";
  }

  private static boolean mentions(String descriptor, List<String> aliases) {
    for (String alias : aliases) {
      if (descriptor.contains(alias)) {
        return true;
      }
    }
    return false;
  }
}
