package howdah;

import java.util.Arrays;

/**
 * Serialised records, grouped by equal key bytes in a hash table, so that only the distinct keys need sorting.
 *
 * <p>The arena holds groups and entries. An entry is a value and how often it came in a row, so a word that is counted
 * a million times takes the room of one. A group's first entry follows its key.
 *
 * <pre>
 * group: key length, partition, last entry, key
 * entry: next entry or 0, count, value length, value
 * </pre>
 */
final class Groups {
  static final int GROUP_HEADER = 12;
  static final int ENTRY_HEADER = 12;
  private static final int PARTITION = 4;
  private static final int LAST_ENTRY = 8;
  private static final int COUNT = 4;
  private static final int VALUE_LENGTH = 8;
  /** Where a group with a short key and value ends, which may be in the next cache line. */
  private static final int SHORT_GROUP = 40;
  private static final int CACHE_LINE = 64;
  private static final int READ_AHEAD = 128;
  private static final long MULTIPLIER = 0x9e3779b97f4a7c15L;

  final Bytes arena = new Bytes();
  /** Differs between runs, so that no input is always slow. The order of groups does not depend on it. */
  private final long seed = System.nanoTime() * MULTIPLIER;
  /** Each slot holds a hash, which is never 0, in its high bits, and the place of its group in its low bits. */
  private long[] slots = new long[1024];
  /** The place of each group, in order of arrival until they are arranged. */
  private int[] places = new int[512];
  private int size;
  private int[] hashes = new int[256];
  /** Stops the compiler from dropping reads whose only purpose is to fill the cache. */
  private int keepsReads;
  private final boolean countsRepeats;

  /** Without {@code countsRepeats} each record has an entry, and so the arena has them all in order of arrival. */
  Groups(boolean countsRepeats) {
    this.countsRepeats = countsRepeats;
  }

  /**
   * Moves a batch of records into the table. Java cannot prefetch, so two short loops first read what the records will
   * need, and the processor waits for all of it at once.
   */
  void take(Frame batch) {
    int count = 0;
    for (int record = 0; record < batch.bytes.length; record = batch.next(record)) {
      if (count == hashes.length) {
        hashes = Arrays.copyOf(hashes, 2 * count);
      }
      hashes[count++] = hash(batch, record);
    }
    int mask = slots.length - 1;
    int read = 0;
    for (int i = 0; i < count; i++) {
      read += (int) slots[hashes[i] & mask];
    }
    for (int i = 0; i < count; i++) {
      int group = (int) slots[hashes[i] & mask];
      read += arena.data[group] + arena.data[Math.min(group + SHORT_GROUP, arena.length)];
    }
    keepsReads += read;
    for (int i = 0, record = 0; i < count; i++, record = batch.next(record)) {
      add(batch, record, hashes[i]);
    }
    batch.bytes.length = 0;
  }

  private int hash(Frame batch, int record) {
    int length = batch.keyLength(record);
    long hash = seed + batch.partition(record);
    for (int done = 0; done < length; done += Long.BYTES) {
      hash = (hash ^ batch.bytes.word(record + Frame.HEADER + done, length - done)) * MULTIPLIER;
      hash ^= hash >>> 29;
    }
    return (int) (hash * MULTIPLIER >>> 32) | Integer.MIN_VALUE;
  }

  private void add(Frame batch, int record, int hash) {
    int key = record + Frame.HEADER;
    int keyLength = batch.keyLength(record);
    int mask = slots.length - 1;
    int index = hash & mask;
    for (long slot; (slot = slots[index]) != 0; index = (index + 1) & mask) {
      int group = (int) slot;
      if ((int) (slot >>> 32) == hash
          && keyLength(group) == keyLength
          && partition(group) == batch.partition(record)
          && arena.same(group + GROUP_HEADER, batch.bytes, key, keyLength)) {
        append(group, batch.bytes, key + keyLength, batch.valueLength(record));
        return;
      }
    }
    int group = arena.extend(GROUP_HEADER);
    arena.putInt(group, keyLength);
    arena.putInt(group + PARTITION, batch.partition(record));
    arena.write(batch.bytes.data, key, keyLength);
    startEntry(group, batch.bytes, key + keyLength, batch.valueLength(record));
    slots[index] = (long) hash << 32 | group;
    places[size++] = group;
    if (size == places.length) {
      grow();
    }
  }

  private void append(int group, Bytes source, int value, int length) {
    int last = arena.getInt(group + LAST_ENTRY);
    int count = count(last);
    boolean repeated =
        countsRepeats && valueLength(last) == length && arena.same(last + ENTRY_HEADER, source, value, length);
    if (repeated && count < Integer.MAX_VALUE) {
      arena.putInt(last + COUNT, count + 1);
    } else {
      arena.putInt(last, arena.length);
      startEntry(group, source, value, length);
    }
  }

  private void startEntry(int group, Bytes source, int value, int length) {
    int entry = arena.extend(ENTRY_HEADER);
    arena.putInt(group + LAST_ENTRY, entry);
    arena.putInt(entry, 0);
    arena.putInt(entry + COUNT, 1);
    arena.putInt(entry + VALUE_LENGTH, length);
    arena.write(source.data, value, length);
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

  /** For a loop over sorted groups: now and then reads from the next few, so that their cache misses overlap. */
  void readAhead(int index) {
    if (index % READ_AHEAD != 0) {
      return;
    }
    int read = 0;
    for (int ahead = index; ahead < Math.min(size, index + READ_AHEAD); ahead++) {
      int group = places[ahead];
      read += arena.data[group] + arena.data[Math.min(group + CACHE_LINE, arena.length)];
    }
    keepsReads += read;
  }

  /** For {@link GroupSort}, which orders them in place. */
  int[] places() {
    return places;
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

  int firstEntry(int group) {
    return group + GROUP_HEADER + keyLength(group);
  }

  int nextEntry(int entry) {
    return arena.getInt(entry);
  }

  int count(int entry) {
    return arena.getInt(entry + COUNT);
  }

  int valueLength(int entry) {
    return arena.getInt(entry + VALUE_LENGTH);
  }
}
