package howdah;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.Map;
import java.util.Set;

/**
 * Keeps a JVM of the sandbox to this machine, and ends a daemon with the sandbox.
 *
 * <p>The shuffle, MRAppMaster and Pipes listen on every interface, whatever Hadoop's settings say.
 * Since Java 13 each socket is bound by the native method {@code sun.nio.ch.Net.bind0}, so the
 * agent points that class's reference to it at {@link #bind0}.
 */
public final class SandboxAgent extends Thread implements ClassFileTransformer {
  private static final String NET = "sun/nio/ch/Net";
  private static final int UTF8 = 1;
  private static final int CLASS = 7;
  private static final int METHOD = 10;

  private static Method nativeBind;

  private SandboxAgent() {
    super("sandbox watch");
  }

  /** Installs the agent, and fails the JVM's start unless it works. */
  public static void premain(String argument, Instrumentation jvm)
      throws IOException, ReflectiveOperationException {
    SandboxAgent agent = new SandboxAgent();
    Set<Module> own = Set.of(SandboxAgent.class.getModule());
    jvm.redefineModule(
        Object.class.getModule(), own, Map.of(), Map.of("sun.nio.ch", own), Set.of(), Map.of());
    jvm.addTransformer(agent);
    Class<?> net = Class.forName("sun.nio.ch.Net");
    jvm.removeTransformer(agent);
    nativeBind =
        net.getDeclaredMethod(
            "bind0",
            FileDescriptor.class,
            boolean.class,
            boolean.class,
            InetAddress.class,
            int.class);
    nativeBind.setAccessible(true);

    try (ServerSocketChannel probe = ServerSocketChannel.open().bind(null)) {
      if (!((InetSocketAddress) probe.getLocalAddress()).getAddress().isLoopbackAddress()) {
        throw new IllegalStateException("this Java's sockets cannot be kept on loopback");
      }
    }
    if ("daemon".equals(argument)) {
      agent.setDaemon(true);
      agent.start();
    }
  }

  /** Binds as the JDK does, with loopback in place of any other address. */
  public static void bind0(
      FileDescriptor socket, boolean ipv6, boolean exclusive, InetAddress address, int port)
      throws Throwable {
    InetAddress local = address.isLoopbackAddress() ? address : InetAddress.getLoopbackAddress();
    try {
      nativeBind.invoke(null, socket, ipv6, exclusive, local, port);
    } catch (InvocationTargetException failure) {
      throw failure.getCause();
    }
  }

  /** Waits for the sandbox to close standard input, as it does even when it is killed. */
  @Override
  public void run() {
    try {
      System.in.readAllBytes();
    } catch (IOException failure) {
      failure.printStackTrace();
    }
    // HDFS has journalled all that it acknowledged, so nothing is lost by not shutting down.
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().halt(0);
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
    try {
      return NET.equals(name) ? redirect(bytes) : null;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Adds this class to the constant pool, and makes it the owner of the method {@code bind0}. */
  private static byte[] redirect(byte[] original) throws IOException {
    ByteBuffer file = ByteBuffer.wrap(original.clone());
    int count = file.getChar(8);
    int[] offsets = new int[count];
    int end = 10;
    for (int index = 1; index < count; index++) {
      offsets[index] = end;
      int size = constantSize(file, end);
      if (size == 9 && file.get(end) != UTF8) {
        index++; // A long or a double takes two places.
      }
      end += size;
    }
    for (int offset : offsets) {
      if (offset != 0 && file.get(offset) == METHOD) {
        int name = offsets[file.getChar(offsets[file.getChar(offset + 3)] + 1)];
        String text =
            new String(original, name + 3, file.getChar(name + 1), StandardCharsets.UTF_8);
        if (text.equals("bind0")) {
          file.putChar(offset + 1, (char) (count + 1));
        }
      }
    }
    file.putChar(8, (char) (count + 2));

    ByteArrayOutputStream patched = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(patched);
    out.write(file.array(), 0, end);
    out.writeByte(UTF8);
    out.writeUTF("howdah/SandboxAgent");
    out.writeByte(CLASS);
    out.writeShort(count);
    out.write(original, end, original.length - end);
    return patched.toByteArray();
  }

  /** The bytes that a constant takes, by its tag (JVM specification, section 4.4). */
  private static int constantSize(ByteBuffer file, int offset) {
    switch (file.get(offset)) {
      case UTF8:
        return 3 + file.getChar(offset + 1);
      case 5:
      case 6:
        return 9;
      case CLASS:
      case 8:
      case 16:
      case 19:
      case 20:
        return 3;
      case 15:
        return 4;
      default:
        return 5;
    }
  }
}
