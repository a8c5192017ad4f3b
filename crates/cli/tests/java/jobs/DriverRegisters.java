package jobs;

import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.security.Security;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.gadgets.Gadget;

/** The driver registers things in its JVM, and tasks that use a library look for them. */
public final class DriverRegisters extends Base {
  static final class Look extends Telling {
    @Override
    String tell(Context context) throws IOException {
      String found = Security.getProperty("jobs.flavour") + " " + URI.create("hdfs://nowhere/file").toURL();
      return Gadget.echo(found + " " + WritableComparator.get(IntWritable.class).getClass().getSimpleName());
    }
  }

  static final class Odd extends IntWritable.Comparator {}

  @Override
  void define(Job job) {
    Security.setProperty("jobs.flavour", "plain");
    URL.setURLStreamHandlerFactory(new org.apache.hadoop.fs.FsUrlStreamHandlerFactory());
    new IntWritable();
    WritableComparator.define(IntWritable.class, new Odd());
    job.setMapperClass(Look.class);
    job.setReducerClass(IntSumReducer.class);
  }
}
