package howdah;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.io.IOUtils;

/** The instructions of a method that lead to other code or can change state. howdah reads them from the class file. */
final class MethodCode {
  static final String CONSTRUCTOR = "<init>";
  static final String INITIALISER = "<clinit>";

  final Class<?> owner;
  final int modifiers;
  final String name;
  final String descriptor;
  final List<Instruction> instructions = new ArrayList<>();

  /** {@code Operation} in {@code classfile.rs} describes each. */
  enum Operation {
    GetStatic,
    PutStatic,
    PutField,
    PutElement,
    Call,
    NameClass
  }

  /** An operation, and the class and member that it names. */
  static final class Instruction {
    final Operation operation;
    final String owner;
    final String name;
    final String descriptor;

    Instruction(String[] fields) {
      operation = Operation.valueOf(fields[0]);
      owner = fields[1].replace('/', '.');
      name = fields[2];
      descriptor = fields[3];
    }

    /** As in {@code java.lang.System.load}. */
    String member() {
      return owner + "." + name;
    }
  }

  private MethodCode(Class<?> owner, String text) {
    String[] lines = text.split("\n");
    String[] head = lines[0].split("\t", -1);
    this.owner = owner;
    modifiers = Integer.parseInt(head[0]);
    name = head[1];
    descriptor = head[2];
    for (int i = 1; i < lines.length; i++) {
      instructions.add(new Instruction(lines[i].split("\t", -1)));
    }
  }

  /** The methods of a class, or null if it has no class file that howdah can read. */
  static List<MethodCode> readAll(Class<?> type) {
    Bytes file = new Bytes();
    List<MethodCode> methods = new ArrayList<>();
    try (InputStream in = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
      if (in == null) {
        return null;
      }
      IOUtils.copyBytes(in, file, 4096);
      for (String text : Session.control().call(Json.request("read_class"), file.data, file.length)) {
        if (!text.isEmpty()) {
          methods.add(new MethodCode(type, text));
        }
      }
    } catch (IOException unreadable) {
      return null;
    }
    return methods;
  }

  /** Whether it can be called on an object that exists. */
  boolean isInstanceMethod() {
    return !Modifier.isStatic(modifiers) && !name.equals(CONSTRUCTOR);
  }
}
