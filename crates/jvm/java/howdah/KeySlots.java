package howdah;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;

/** Numbered places in which the job's comparator compares keys. A key is loaded once and compared often. */
abstract class KeySlots {
  static KeySlots of(RawComparator<?> order) {
    return comparesObjects(order) ? new Objects((WritableComparator) order) : new Raw(order);
  }

  /** Such a comparator would deserialise both keys for each comparison. */
  private static boolean comparesObjects(RawComparator<?> order) {
    try {
      Class<?>[] parameters = {byte[].class, int.class, int.class, byte[].class, int.class, int.class};
      return order.getClass().getMethod("compare", parameters).getDeclaringClass() == WritableComparator.class;
    } catch (NoSuchMethodException impossible) {
      throw new AssertionError(impossible);
    }
  }

  /** The bytes must stay as they are while the slot is in use. */
  abstract void load(int slot, byte[] data, int start, int length) throws IOException;

  abstract int compare(int left, int right);

  private static final class Raw extends KeySlots {
    private final RawComparator<?> order;
    private byte[][] data = {};
    private int[] starts = {};
    private int[] lengths = {};

    Raw(RawComparator<?> order) {
      this.order = order;
    }

    @Override
    void load(int slot, byte[] bytes, int start, int length) {
      if (slot >= data.length) {
        data = Arrays.copyOf(data, 2 * slot + 2);
        starts = Arrays.copyOf(starts, data.length);
        lengths = Arrays.copyOf(lengths, data.length);
      }
      data[slot] = bytes;
      starts[slot] = start;
      lengths[slot] = length;
    }

    @Override
    int compare(int left, int right) {
      return order.compare(data[left], starts[left], lengths[left], data[right], starts[right], lengths[right]);
    }
  }

  private static final class Objects extends KeySlots {
    private final WritableComparator order;
    private final DataInputBuffer input = new DataInputBuffer();
    private WritableComparable<?>[] keys = {};

    Objects(WritableComparator order) {
      this.order = order;
    }

    @Override
    void load(int slot, byte[] bytes, int start, int length) throws IOException {
      if (slot >= keys.length) {
        keys = Arrays.copyOf(keys, 2 * slot + 2);
      }
      if (keys[slot] == null) {
        keys[slot] = order.newKey();
      }
      input.reset(bytes, start, length);
      keys[slot].readFields(input);
    }

    @Override
    int compare(int left, int right) {
      return order.compare(keys[left], keys[right]);
    }
  }
}
