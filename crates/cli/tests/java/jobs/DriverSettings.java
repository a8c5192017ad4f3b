package jobs;

import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.gadgets.Gadget;

/** Tasks tell what the driver has set in its JVM. They use a library, and wait until two JVMs have taken part. */
public final class DriverSettings extends Base {
  private static final String[] COLUMNS = {"id", "none"};
  private static int limit = 1;

  static final class Look extends Telling {
    @Override
    String tell(Context context) throws IOException, InterruptedException {
      meet("jvms", ProcessHandle.current().pid());
      System.out.println("printed by a task");
      context.getCounter("jobs", "looks").increment(1);
      String secret = new String(context.getCredentials().getSecretKey(new Text("key")), "UTF-8");
      String place = Locale.getDefault() + " " + TimeZone.getDefault().getID();
      String found = System.getProperty("jobs.colour") + " " + place;
      String fields = limit + " " + Arrays.toString(COLUMNS);
      return Gadget.echo(found + " " + new Configuration().get("jobs.shape") + " " + secret + " " + fields);
    }
  }

  @Override
  void define(Job job) throws IOException {
    limit = 9;
    COLUMNS[1] = "name";
    System.setProperty("jobs.colour", "red");
    Locale.setDefault(Locale.GERMANY);
    TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));
    Configuration.addDefaultResource("jobs-default.xml");
    job.getCredentials().addSecretKey(new Text("key"), "sesame".getBytes("UTF-8"));
    job.setMapperClass(Look.class);
    job.setReducerClass(IntSumReducer.class);
  }
}
