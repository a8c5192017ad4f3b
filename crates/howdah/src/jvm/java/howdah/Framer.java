package howdah;

import java.io.IOException;
import java.io.InterruptedIOException;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapred.JobConf;

/** Gathers a map's final records into frames for its sorter. */
final class Framer {
  /** What Hadoop's map output file has for each partition besides its records. */
  private static final int PARTITION_OVERHEAD = 6;
  /** Small enough to stay in a core's cache on both sides of the pipe. */
  private static final int FRAME_BYTES = 192 << 10;

  private final Attempt attempt;
  private final Bytes frame;
  private final Serialized keys;
  private final Serialized values;
  private final Sorter.Sink sink;
  private final long[] partitionBytes;

  Framer(Attempt attempt, JobConf conf) throws IOException, ClassNotFoundException {
    this.attempt = attempt;
    frame = attempt.worker.frame;
    keys = new Serialized(conf, conf.getMapOutputKeyClass(), "key", frame);
    values = new Serialized(conf, conf.getMapOutputValueClass(), "value", frame);
    sink = attempt.tasks.sorter.sink(attempt, conf);
    partitionBytes = new long[conf.getNumReduceTasks()];
    frame.length = 0;
  }

  /** Adds a record, and returns its serialised size. */
  int add(Object key, Object value, int partition) throws IOException {
    int header = frame.extend(Sorter.HEADER);
    int keyLength;
    int valueLength;
    try {
      keyLength = keys.write(key);
      valueLength = values.write(value);
    } catch (IOException | RuntimeException refused) {
      // Mappers that catch this and go on must not leave half a record.
      frame.length = header;
      throw refused;
    }
    frame.putInt(header, partition);
    frame.putInt(header + Integer.BYTES, keyLength);
    frame.putInt(header + 2 * Integer.BYTES, valueLength);
    partitionBytes[partition] += storedSize(keyLength, valueLength);
    if (frame.length >= FRAME_BYTES) {
      send();
    }
    return keyLength + valueLength;
  }

  /** The size of a record in Hadoop's map output file, which its counters show. */
  static int storedSize(int keyLength, int valueLength) {
    int lengths =
        (keyLength | valueLength) < 128 ? 2 : WritableUtils.getVIntSize(keyLength) + WritableUtils.getVIntSize(valueLength);
    return lengths + keyLength + valueLength;
  }

  private void send() throws IOException {
    attempt.advance(attempt.progress());
    try {
      sink.write(frame);
    } catch (IOException | RuntimeException lost) {
      attempt.fail(lost);
      throw lost;
    } catch (InterruptedException interrupted) {
      attempt.fail(interrupted);
      throw new InterruptedIOException();
    }
    frame.length = 0;
  }

  /** Hands over the last records, and returns the size that all would have in Hadoop's map output file. */
  long finish() throws IOException, InterruptedException, ClassNotFoundException {
    send();
    sink.finish();
    long total = 0;
    for (int partition = 0; partition < partitionBytes.length; partition++) {
      long bytes = partitionBytes[partition] + PARTITION_OVERHEAD;
      attempt.tasks.sorter.partitionBytes.addAndGet(partition, bytes);
      total += bytes;
    }
    return total;
  }
}
