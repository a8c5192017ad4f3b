package howdah;

import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import org.apache.hadoop.io.DataInputBuffer;

/** Reads one partition of a {@link RunWriter run}. It holds no file open, so any number can be merged at once. */
final class RunReader {
  final Bytes key = new Bytes(64);
  private final File path;
  private final int readBytes;
  private final Bytes buffer = new Bytes(64);
  private int position;
  /** The part of the file that is still to be read into the buffer. */
  private long offset;
  private final long end;

  RunReader(File path, int partition, int partitions, int readBytes) throws IOException {
    this.path = path;
    this.readBytes = readBytes;
    try (RandomAccessFile file = new RandomAccessFile(path, "r")) {
      file.seek(file.length() - (long) (partitions + 1 - partition) * Long.BYTES);
      buffer.extend(2 * Long.BYTES);
      file.readFully(buffer.data, 0, buffer.length);
    }
    offset = buffer.word(0, Long.BYTES);
    end = buffer.word(Long.BYTES, Long.BYTES);
    buffer.length = 0;
  }

  /** Moves to the next group, if there is one. */
  boolean nextKey() throws IOException {
    if (position == buffer.length && offset == end) {
      return false;
    }
    int length = readLength();
    int start = take(length);
    key.length = 0;
    key.write(buffer.data, start, length);
    return true;
  }

  /** Points {@code value} at the group's next value, if there is one. */
  boolean nextValue(DataInputBuffer value) throws IOException {
    int length = readLength();
    if (length == RunWriter.END_OF_GROUP) {
      return false;
    }
    int start = take(length);
    value.reset(buffer.data, start, length);
    return true;
  }

  private int readLength() throws IOException {
    return buffer.getInt(take(Integer.BYTES));
  }

  /** Returns where the next {@code count} bytes start in the buffer. */
  private int take(int count) throws IOException {
    if (count > buffer.length - position) {
      fill(count);
    }
    position += count;
    return position - count;
  }

  private void fill(int wanted) throws IOException {
    int kept = buffer.length - position;
    if (wanted - kept > end - offset) {
      throw new EOFException(path + " is cut short");
    }
    System.arraycopy(buffer.data, position, buffer.data, 0, kept);
    int count = (int) Math.min(end - offset, Math.max(wanted, readBytes) - kept);
    position = 0;
    buffer.length = kept;
    buffer.extend(count);
    try (RandomAccessFile file = new RandomAccessFile(path, "r")) {
      file.seek(offset);
      file.readFully(buffer.data, kept, count);
    }
    offset += count;
  }
}
