package jobs;

import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;

/** Sorts lines by the text before their tab. With {@code -Dcustom=true} only Java code knows the order. */
public final class SortLines extends Base {
  static final class Order extends Text.Comparator {}

  static final class AnyCase extends WritableComparator {
    AnyCase() {
      super(Text.class, true);
    }

    @Override
    @SuppressWarnings("rawtypes")
    public int compare(WritableComparable left, WritableComparable right) {
      return left.toString().compareToIgnoreCase(right.toString());
    }
  }

  @Override
  void define(Job job) {
    job.setInputFormatClass(KeyValueTextInputFormat.class);
    job.setOutputValueClass(Text.class);
    if (getConf().getBoolean("custom", false)) {
      job.setSortComparatorClass(Order.class);
    }
    if (getConf().getBoolean("ignore.case", false)) {
      job.setSortComparatorClass(AnyCase.class);
    }
    if (getConf().getBoolean("combine", false)) {
      job.setCombinerClass(Reducer.class);
    }
  }
}
