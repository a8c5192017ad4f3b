package howdah;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.regex.Pattern;
import org.apache.hadoop.security.UserGroupInformation;

/** The methods of the JDK and of Hadoop that register, cache or set something for a whole JVM. */
final class JvmWide {
  /** A second call fails, or is ignored. */
  private static final Pattern ONCE =
      Pattern.compile(
          "java\\.net\\.(URL\\.setURLStreamHandlerFactory|URLConnection\\.setContentHandlerFactory"
              + "|\\w*Socket\\.set\\w+Factory)|java\\.rmi\\.server\\.RMISocketFactory\\.setSocketFactory"
              + "|javax\\.naming\\.spi\\.NamingManager\\.set\\w+Builder"
              + "|javax\\.management\\.MBeanServer\\.registerMBean"
              + "|java\\.io\\.ObjectInputFilter\\$Config\\.setSerialFilter"
              + "|org\\.apache\\.hadoop\\.metrics2\\.MetricsSystem\\.register");
  /** What these set, {@link JobCopy} carries to a worker JVM. */
  private static final Pattern COPIED =
      Pattern.compile(
          "java\\.lang\\.System\\.(set|clear)Propert(y|ies)|java\\.util\\.(Locale|TimeZone)\\.setDefault"
              + "|org\\.apache\\.hadoop\\.conf\\.Configuration\\.addDefaultResource");
  /** What these set, it cannot carry. A connection may be to a database inside the JVM. */
  private static final Pattern NOT_COPIED =
      Pattern.compile(
          "java\\.lang\\.(System|Runtime)\\.(load|loadLibrary|setIn|setOut|setErr|setSecurityManager)"
              + "|java\\.security\\.Security\\.(addProvider|insertProviderAt|removeProvider|setProperty)"
              + "|java\\.sql\\.DriverManager\\.(registerDriver|getConnection)"
              + "|javax?\\.net\\.(ssl\\.)?\\w+\\.setDefault\\w*"
              + "|javax\\.security\\.auth\\.login\\.Configuration\\.setConfiguration"
              + "|org\\.apache\\.hadoop\\.(io\\.(WritableComparator\\.define|WritableName\\.(set|add)Name"
              + "|WritableFactories\\.setFactory)|conf\\.Configuration\\.addDeprecations?"
              + "|fs\\.\\w*FileSystem\\.setWorkingDirectory|security\\.UserGroupInformation\\.setLoginUser)");
  /** These give each JVM another value, which a program may take as the name of its task. */
  private static final Pattern UNIQUE =
      Pattern.compile("java\\.(util\\.UUID\\.randomUUID|(io\\.File|nio\\.file\\.Files)\\.createTemp\\w+)\\(.*");

  private JvmWide() {}

  /** A call that a JVM can make only once, and that the code makes outside its static initialisers. Or null. */
  static String onceOnlyCall(Reach code) {
    return first(code.calls, ONCE);
  }

  /** A call in a static initialiser whose result must differ from task to task, or null. */
  static String uniqueValueCall(Reach code) {
    String call = first(code.callsOfInitialisers, UNIQUE);
    return call == null ? null : withoutDescriptor(call);
  }

  /** A call by which one task would disturb another in the same JVM, or null. */
  static String settingCall(Reach tasks) {
    return first(tasks.calls, COPIED);
  }

  /** A call by which the driver sets something that a worker JVM would lack, or null. */
  static String uncopiedCall(Reach driver, Reach tasks) {
    for (String call : driver.calls) {
      if (isUncopied(call)) {
        return call;
      }
    }
    for (String call : driver.callsOfInitialisers) {
      if (!tasks.callsOfInitialisers.contains(call) && isUncopied(withoutDescriptor(call))) {
        return withoutDescriptor(call);
      }
    }
    return null;
  }

  /** What else keeps tasks in the driver's JVM, or null. */
  static String uncopiedState(UserGroupInformation user) throws IOException {
    if (!user.equals(UserGroupInformation.getLoginUser()) || UserGroupInformation.isLoginKeytabBased()) {
      return "the driver has logged in by itself";
    }
    for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      if (option.contains("jdwp") || option.contains("jmxremote.port")) {
        return "a debugger or a monitor watches the driver's JVM";
      }
    }
    return null;
  }

  private static boolean isUncopied(String call) {
    return ONCE.matcher(call).matches() || NOT_COPIED.matcher(call).matches();
  }

  private static String withoutDescriptor(String call) {
    return call.substring(0, call.indexOf('('));
  }

  private static String first(Iterable<String> calls, Pattern wanted) {
    for (String call : calls) {
      if (wanted.matcher(call).matches()) {
        return call;
      }
    }
    return null;
  }
}
