package howdah;

import java.util.Arrays;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.util.IndexedSortable;
import org.apache.hadoop.util.QuickSort;

/**
 * Serialised records, grouped by equal key bytes in a hash table, so that a combiner needs no sort of them all.
 *
 * <p>The arena holds groups and runs. A run is a value and how often it came in a row, so a word that is counted a
 * million times takes the room of one. A group's first run follows its key.
 *
 * <pre>
 * group: key length, partition, last run, key
 * run:   next run or 0, count, value length, value
 * </pre>
 */
final class Groups {
  static final int GROUP_HEADER = 12;
  static final int RUN_HEADER = 12;
  private static final int PARTITION = 4;
  private static final int LAST_RUN = 8;
  private static final int COUNT = 4;
  private static final int VALUE_LENGTH = 8;
  private static final long MULTIPLIER = 0x9e3779b97f4a7c15L;

  final Bytes arena = new Bytes();
  /** Differs between runs, so that no input is always slow. The order of groups does not depend on it. */
  private final long seed = System.nanoTime() * MULTIPLIER;
  /** A hash, never 0, above the place of its group. */
  private long[] slots = new long[1024];
  /** The place of each group, in order of arrival until they are arranged. */
  private int[] places = new int[512];
  private int size;

  /** Takes in the record that is laid out as a new group at the end of the arena, from {@code place} on. */
  void add(int place, int partition, int keyLength, int valueLength) {
    int key = place + GROUP_HEADER;
    int hash = hash(key, keyLength, partition);
    int mask = slots.length - 1;
    int index = hash & mask;
    for (long slot; (slot = slots[index]) != 0; index = (index + 1) & mask) {
      int group = (int) slot;
      if ((int) (slot >>> 32) == hash
          && keyLength(group) == keyLength
          && partition(group) == partition
          && arena.same(group + GROUP_HEADER, key, keyLength)) {
        append(group, place, key + keyLength + RUN_HEADER, valueLength);
        return;
      }
    }
    arena.putInt(place, keyLength);
    arena.putInt(place + PARTITION, partition);
    startRun(place, key + keyLength, valueLength);
    slots[index] = (long) hash << 32 | place;
    places[size++] = place;
    if (size == places.length) {
      grow();
    }
  }

  private int hash(int key, int length, int partition) {
    long hash = seed + partition;
    for (int done = 0; done < length; done += Long.BYTES) {
      hash = (hash ^ arena.word(key + done, length - done)) * MULTIPLIER;
      hash ^= hash >>> 29;
    }
    return (int) (hash * MULTIPLIER >>> 32) | Integer.MIN_VALUE;
  }

  private void append(int group, int free, int value, int length) {
    int last = arena.getInt(group + LAST_RUN);
    int count = count(last);
    if (valueLength(last) == length && arena.same(last + RUN_HEADER, value, length) && count < Integer.MAX_VALUE) {
      arena.putInt(last + COUNT, count + 1);
      arena.length = free;
    } else {
      System.arraycopy(arena.data, value, arena.data, free + RUN_HEADER, length);
      arena.putInt(last, free);
      startRun(group, free, length);
      arena.length = free + RUN_HEADER + length;
    }
  }

  private void startRun(int group, int run, int valueLength) {
    arena.putInt(group + LAST_RUN, run);
    arena.putInt(run, 0);
    arena.putInt(run + COUNT, 1);
    arena.putInt(run + VALUE_LENGTH, valueLength);
  }

  private void grow() {
    long[] old = slots;
    slots = new long[2 * old.length];
    places = Arrays.copyOf(places, old.length);
    int mask = slots.length - 1;
    for (long slot : old) {
      if (slot != 0) {
        int index = (int) (slot >>> 32) & mask;
        while (slots[index] != 0) {
          index = (index + 1) & mask;
        }
        slots[index] = slot;
      }
    }
  }

  /** The memory in use, at the fullest that the table gets. */
  long bytes() {
    return arena.length + (long) size * (2 * Long.BYTES + Integer.BYTES);
  }

  void clear() {
    Arrays.fill(slots, 0);
    arena.length = 0;
    size = 0;
  }

  /** Orders the groups by partition, and returns the index at which each partition ends. */
  int[] arrange(int partitions) {
    int[] ends = new int[partitions];
    if (partitions == 1) {
      ends[0] = size;
      return ends;
    }
    int[] arrived = Arrays.copyOf(places, size);
    for (int group : arrived) {
      ends[partition(group)]++;
    }
    for (int partition = 0, start = 0; partition < partitions; partition++) {
      int count = ends[partition];
      ends[partition] = start;
      start += count;
    }
    for (int group : arrived) {
      places[ends[partition(group)]++] = group;
    }
    return ends;
  }

  /** Sorts a range of the groups by key, and equal keys by arrival. */
  void sort(int from, int to, RawComparator<?> order) {
    IndexedSortable sortable =
        new IndexedSortable() {
          @Override
          public int compare(int i, int j) {
            int left = places[i];
            int right = places[j];
            int result =
                order.compare(
                    arena.data, left + GROUP_HEADER, keyLength(left), arena.data, right + GROUP_HEADER, keyLength(right));
            return result != 0 ? result : Integer.compare(left, right);
          }

          @Override
          public void swap(int i, int j) {
            int place = places[i];
            places[i] = places[j];
            places[j] = place;
          }
        };
    new QuickSort().sort(sortable, from, to);
  }

  int group(int index) {
    return places[index];
  }

  int keyLength(int group) {
    return arena.getInt(group);
  }

  private int partition(int group) {
    return arena.getInt(group + PARTITION);
  }

  int firstRun(int group) {
    return group + GROUP_HEADER + keyLength(group);
  }

  int nextRun(int run) {
    return arena.getInt(run);
  }

  int count(int run) {
    return arena.getInt(run + COUNT);
  }

  int valueLength(int run) {
    return arena.getInt(run + VALUE_LENGTH);
  }
}
