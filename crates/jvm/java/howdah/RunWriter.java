package howdah;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.BitSet;

/**
 * Writes {@link Groups} to a file as a <i>run</i>: in the order of their keys, and equal keys in order of arrival.
 *
 * <pre>
 * run:   the groups of each partition in turn, then the offset at which each partition starts, and that of their end
 * group: key length, key, then a length and a value for each record, then {@link #END_OF_GROUP}
 * </pre>
 */
final class RunWriter {
  static final int END_OF_GROUP = -1;
  private static final int WRITE_BYTES = 256 << 10;

  private final OutputStream file;
  private final Groups groups;
  private final Bytes buffer = new Bytes();
  private long written;
  private long records;

  private RunWriter(OutputStream file, Groups groups) {
    this.file = file;
    this.groups = groups;
  }

  /** Returns the number of records. */
  static long write(File path, Groups groups, int partitions, GroupSort order) throws IOException {
    try (OutputStream file = new FileOutputStream(path)) {
      RunWriter writer = new RunWriter(file, groups);
      int[] ends = groups.arrange(partitions);
      long[] offsets = new long[partitions + 1];
      for (int partition = 0; partition < partitions; partition++) {
        writer.writePartition(partition == 0 ? 0 : ends[partition - 1], ends[partition], order);
        offsets[partition + 1] = writer.written + writer.buffer.length;
      }
      for (long offset : offsets) {
        writer.buffer.putLong(writer.buffer.extend(Long.BYTES), offset);
      }
      writer.drain();
      return writer.records;
    }
  }

  private void writePartition(int from, int to, GroupSort order) throws IOException {
    order.sort(from, to);
    BitSet ties = order.findTies(from, to);
    for (int start = from, end; start < to; start = end) {
      groups.readAhead(start);
      end = ties.nextClearBit(start + 1);
      if (end - start == 1) {
        writeGroup(groups.group(start));
      } else {
        writeTied(start, end);
      }
    }
  }

  private void writeGroup(int group) throws IOException {
    put(group + Groups.GROUP_HEADER, groups.keyLength(group));
    for (int entry = groups.firstEntry(group); entry != 0; entry = groups.nextEntry(entry)) {
      putValue(entry);
    }
    buffer.putInt(buffer.extend(Integer.BYTES), END_OF_GROUP);
  }

  /** These keys differ in their bytes, but not to the comparator. The arena has their entries in order of arrival. */
  private void writeTied(int from, int to) throws IOException {
    long[] entries = new long[to - from];
    int count = 0;
    for (int index = from; index < to; index++) {
      int group = groups.group(index);
      for (int entry = groups.firstEntry(group); entry != 0; entry = groups.nextEntry(entry)) {
        if (count == entries.length) {
          entries = Arrays.copyOf(entries, 2 * count);
        }
        entries[count++] = (long) entry << Integer.SIZE | group;
      }
    }
    Arrays.sort(entries, 0, count);
    for (int i = 0; i < count; ) {
      int group = (int) entries[i];
      put(group + Groups.GROUP_HEADER, groups.keyLength(group));
      for (; i < count && (int) entries[i] == group; i++) {
        putValue((int) (entries[i] >>> Integer.SIZE));
      }
      buffer.putInt(buffer.extend(Integer.BYTES), END_OF_GROUP);
    }
  }

  private void putValue(int entry) throws IOException {
    put(entry + Groups.ENTRY_HEADER, groups.valueLength(entry));
    records++;
  }

  private void put(int start, int length) throws IOException {
    buffer.putInt(buffer.extend(Integer.BYTES), length);
    buffer.write(groups.arena.data, start, length);
    if (buffer.length >= WRITE_BYTES) {
      drain();
    }
  }

  private void drain() throws IOException {
    file.write(buffer.data, 0, buffer.length);
    written += buffer.length;
    buffer.length = 0;
  }
}
