package howdah;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.fs.Syncable;

/** A buffer in front of a local file. Hadoop's own takes locks and keeps statistics for each small write. */
final class FileOutput extends OutputStream implements Syncable, StreamCapabilities {
  /** Modest, since a task may have thousands of files open. */
  private static final int BUFFER_BYTES = 60 << 10;

  private final FSDataOutputStream file;
  private final Bytes buffer = new Bytes();

  FileOutput(FSDataOutputStream file) {
    this.file = file;
  }

  @Override
  public void write(int b) throws IOException {
    if (buffer.length >= BUFFER_BYTES) {
      drain();
    }
    buffer.write(b);
  }

  @Override
  public void write(byte[] bytes, int start, int length) throws IOException {
    if (length > BUFFER_BYTES - buffer.length) {
      drain();
    }
    if (length > BUFFER_BYTES) {
      file.write(bytes, start, length);
    } else {
      buffer.write(bytes, start, length);
    }
  }

  private void drain() throws IOException {
    if (buffer.length > 0) {
      file.write(buffer.data, 0, buffer.length);
      buffer.length = 0;
    }
  }

  @Override
  public void flush() throws IOException {
    drain();
    file.flush();
  }

  @Override
  public void hflush() throws IOException {
    drain();
    file.hflush();
  }

  @Override
  public void hsync() throws IOException {
    drain();
    file.hsync();
  }

  @Override
  public boolean hasCapability(String capability) {
    return file.hasCapability(capability);
  }

  @Override
  public void close() throws IOException {
    try {
      drain();
    } finally {
      file.close();
    }
  }
}
