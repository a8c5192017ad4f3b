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

  /** Compares objects. */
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

  static final class Descending extends Text.Comparator {
    @Override
    public int compare(byte[] left, int leftStart, int leftLength, byte[] right, int rightStart, int rightLength) {
      return super.compare(right, rightStart, rightLength, left, leftStart, leftLength);
    }
  }

  /** Compares the last two bytes, and so has nothing to do with the order of the first. */
  static final class ByEnd extends Text.Comparator {
    @Override
    public int compare(byte[] left, int leftStart, int leftLength, byte[] right, int rightStart, int rightLength) {
      return compareBytes(left, leftStart + leftLength - 2, 2, right, rightStart + rightLength - 2, 2);
    }
  }

  /** Never finds two keys equal, so that each record is a group. */
  static final class Strict extends Text.Comparator {
    @Override
    public int compare(byte[] left, int leftStart, int leftLength, byte[] right, int rightStart, int rightLength) {
      return super.compare(left, leftStart, leftLength, right, rightStart, rightLength) < 0 ? -1 : 1;
    }
  }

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
