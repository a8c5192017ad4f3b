package howdah;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.util.MergeSort;

/**
 * Sorts {@link Groups} by the job's comparator, and calls that as seldom as it can.
 *
 * <p>The keys are first sorted by their bytes, which is cheap. For {@code Text} that is the answer. Most other orders
 * agree with it, or with its reverse, over long stretches. The comparator finds those stretches, and merges them.
 */
final class GroupSort {
  /** How {@link #sortByBytes} divides a long, and when it leaves the rest to plain comparisons. */
  private static final int PACKED_BYTES = 5;
  private static final int INDEX_BITS = Long.SIZE - PACKED_BYTES * Byte.SIZE;
  private static final int FEWEST_TO_PACK = 8;
  private static final int DEEPEST_PACKING = 100;
  /** In place of a stretch that is shorter than the first, the second number of keys is sorted. Those fit the cache. */
  private static final int SHORTEST_STRETCH = 64;
  private static final int BLOCK = 1024;

  private final Groups groups;
  private final KeySlots keys;
  private final boolean isText;
  private final MergeSort byKeys;
  private final MergeSort byBytes = new MergeSort((left, right) -> compareBytes(left.get(), right.get()));
  private int[] places;

  GroupSort(Groups groups, RawComparator<?> order) {
    this.groups = groups;
    keys = KeySlots.of(order);
    isText = order.getClass() == Text.Comparator.class;
    byKeys = new MergeSort((left, right) -> keys.compare(left.get(), right.get()));
  }

  /** Sorts a range of the groups. Keys that the comparator finds equal end up side by side. */
  void sort(int from, int to) throws IOException {
    places = groups.places();
    sortByBytes(from, to, 0);
    if (isText) {
      return;
    }
    int[] ends = new int[(to - from) / SHORTEST_STRETCH + 1];
    int stretches = 0;
    for (int start = from; start < to; start = ends[stretches++]) {
      ends[stretches] = makeStretch(start, to);
    }
    if (stretches > 1) {
      merge(from, Arrays.copyOf(ends, stretches));
    }
  }

  /** The indexes in a sorted range at which a group's key equals the one before, by the comparator. */
  BitSet findTies(int from, int to) throws IOException {
    BitSet ties = new BitSet();
    if (from < to) {
      load(from % 2, places[from]);
    }
    for (int index = from + 1; index < to; index++) {
      if (compareWithPrevious(index) == 0) {
        ties.set(index);
      }
    }
    return ties;
  }

  /** The key before must be loaded already. Neighbours use the first two slots in turn. */
  private int compareWithPrevious(int index) throws IOException {
    groups.readAhead(index);
    load(index % 2, places[index]);
    return keys.compare((index - 1) % 2, index % 2);
  }

  private void load(int slot, int group) throws IOException {
    keys.load(slot, groups.arena.data, group + Groups.GROUP_HEADER, groups.keyLength(group));
  }

  /** Puts some groups from {@code start} on in order, and returns where they end. */
  private int makeStretch(int start, int to) throws IOException {
    load(start % 2, places[start]);
    int end = start + 1;
    boolean descends = end < to && compareWithPrevious(end++) > 0;
    while (end < to && compareWithPrevious(end) > 0 == descends) {
      end++;
    }
    if (end < to && end - start < SHORTEST_STRETCH) {
      return sortBlock(start, Math.min(to, start + BLOCK));
    }
    for (int low = start, high = end - 1; descends && low < high; low++, high--) {
      int group = places[low];
      places[low] = places[high];
      places[high] = group;
    }
    return end;
  }

  /** Unlike Java's own sorts, this merge sort accepts a comparator that contradicts itself. Returns {@code to}. */
  private int sortBlock(int from, int to) throws IOException {
    int[] unsorted = Arrays.copyOfRange(places, from, to);
    int[] slots = new int[unsorted.length];
    for (int slot = 0; slot < slots.length; slot++) {
      slots[slot] = slot;
      load(slot, unsorted[slot]);
    }
    byKeys.mergeSort(slots.clone(), slots, 0, slots.length);
    for (int i = 0; i < slots.length; i++) {
      places[from + i] = unsorted[slots[i]];
    }
    return to;
  }

  private void merge(int from, int[] ends) throws IOException {
    int[] next = new int[ends.length];
    for (int stretch = 0; stretch < ends.length; stretch++) {
      next[stretch] = stretch == 0 ? from : ends[stretch - 1];
      load(stretch, places[next[stretch]]);
    }
    MergeTree tree = new MergeTree(keys, ends.length);
    int[] merged = new int[ends[ends.length - 1] - from];
    for (int i = 0; i < merged.length; i++) {
      int stretch = tree.winner();
      merged[i] = places[next[stretch]++];
      boolean hasEnded = next[stretch] == ends[stretch];
      if (!hasEnded) {
        load(stretch, places[next[stretch]]);
      }
      tree.replay(hasEnded);
    }
    System.arraycopy(merged, 0, places, from, merged.length);
  }

  /**
   * Sorts keys that agree in their first {@code depth} bytes. The next few bytes of each key and its index are packed
   * in a long, and sorting those takes one cache miss for each key, not two for each comparison.
   */
  private void sortByBytes(int from, int to, int depth) {
    int[] unsorted = Arrays.copyOfRange(places, from, to);
    if (to - from < FEWEST_TO_PACK || to - from > 1 << INDEX_BITS || depth >= DEEPEST_PACKING) {
      byBytes.mergeSort(unsorted.clone(), unsorted, 0, unsorted.length);
      System.arraycopy(unsorted, 0, places, from, unsorted.length);
      return;
    }
    long[] packed = new long[unsorted.length];
    for (int i = 0; i < packed.length; i++) {
      // With the top bit flipped, the signed order of longs is the unsigned order of their bytes.
      packed[i] = (eightBytes(unsorted[i], depth) >>> INDEX_BITS << INDEX_BITS | i) ^ Long.MIN_VALUE;
    }
    Arrays.sort(packed);
    for (int i = 0; i < packed.length; i++) {
      places[from + i] = unsorted[(int) packed[i] & ((1 << INDEX_BITS) - 1)];
    }
    int tieStart = 0;
    for (int i = 1; i <= packed.length; i++) {
      if (i == packed.length || packed[i] >> INDEX_BITS != packed[tieStart] >> INDEX_BITS) {
        if (i - tieStart > 1) {
          sortByBytes(from + tieStart, from + i, depth + PACKED_BYTES);
        }
        tieStart = i;
      }
    }
  }

  /** Eight bytes of a key from {@code depth} on, the first one highest, with zeros past its end. */
  private long eightBytes(int group, int depth) {
    int start = startOfBytes(group) + depth;
    int left = groups.firstEntry(group) - start;
    return left > 0 ? Long.reverseBytes(groups.arena.word(start, left)) : 0;
  }

  /** The length before a {@code Text} plays no part in its order. */
  private int startOfBytes(int group) {
    int key = group + Groups.GROUP_HEADER;
    return isText ? key + WritableUtils.decodeVIntSize(groups.arena.data[key]) : key;
  }

  private int compareBytes(int left, int right) {
    byte[] data = groups.arena.data;
    int leftStart = startOfBytes(left);
    int rightStart = startOfBytes(right);
    return WritableComparator.compareBytes(
        data, leftStart, groups.firstEntry(left) - leftStart, data, rightStart, groups.firstEntry(right) - rightStart);
  }
}
