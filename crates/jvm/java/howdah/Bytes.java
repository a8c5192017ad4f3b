package howdah;

import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing buffer without locks. Its numbers are little-endian, and a whole word can be read at any byte in it. */
final class Bytes extends OutputStream {
  private static final int MAX_LENGTH = Integer.MAX_VALUE - 16;

  byte[] data;
  int length;
  private ByteBuffer view;

  Bytes() {
    this(4096);
  }

  Bytes(int capacity) {
    data = new byte[capacity];
    view = view(data);
  }

  private static ByteBuffer view(byte[] data) {
    return ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Adds {@code count} bytes of no particular value, and returns where they start. */
  int extend(int count) {
    if (count > data.length - Long.BYTES - length) {
      grow((long) length + count + Long.BYTES);
    }
    int start = length;
    length += count;
    return start;
  }

  private void grow(long needed) {
    if (needed > MAX_LENGTH) {
      throw new IllegalStateException("A record of 2 GiB or more cannot be sorted");
    }
    data = Arrays.copyOf(data, (int) Math.min(MAX_LENGTH, Math.max(needed, 2L * data.length)));
    view = view(data);
  }

  @Override
  public void write(int b) {
    int at = extend(1);
    data[at] = (byte) b;
  }

  @Override
  public void write(byte[] source, int start, int count) {
    int at = extend(count);
    System.arraycopy(source, start, data, at, count);
  }

  int getInt(int at) {
    return view.getInt(at);
  }

  void putInt(int at, int value) {
    view.putInt(at, value);
  }

  void putLong(int at, long value) {
    view.putLong(at, value);
  }

  /** The next eight bytes, or the next {@code count} of them if that is fewer. */
  long word(int at, int count) {
    long word = view.getLong(at);
    return count >= Long.BYTES ? word : word & ~(-1L << (count * Byte.SIZE));
  }

  boolean same(int at, Bytes other, int otherAt, int count) {
    for (int done = 0; done < count; done += Long.BYTES) {
      if (word(at + done, count - done) != other.word(otherAt + done, count - done)) {
        return false;
      }
    }
    return true;
  }
}
