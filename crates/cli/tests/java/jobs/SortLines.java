package jobs;

import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;

/** Sorts lines by the text before their tab. With {@code -Dcustom=true} only Java code knows the order. */
public final class SortLines extends Base {
  static final class Order extends Text.Comparator {}

  @Override
  void define(Job job) {
    job.setInputFormatClass(KeyValueTextInputFormat.class);
    job.setOutputValueClass(Text.class);
    if (getConf().getBoolean("custom", false)) {
      job.setSortComparatorClass(Order.class);
    }
    if (getConf().getBoolean("combine", false)) {
      job.setCombinerClass(Reducer.class);
    }
  }
}
