package howdah;

import java.io.IOException;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapred.JobConf;

/** Gathers a map's final records into frames for its sorter. */
final class FrameWriter {
  /** What Hadoop's map output file has for each partition besides its records. */
  private static final int PARTITION_OVERHEAD = 6;
  /** Small enough to stay in a core's cache on both sides of the pipe. */
  private static final int FRAME_BYTES = 192 << 10;

  private final TaskRun task;
  private final Frame frame;
  private final Sorter.Sink sink;
  private final long[] partitionBytes;

  FrameWriter(TaskRun task, JobConf conf) throws IOException {
    this.task = task;
    frame = new Frame(conf, task.buffers.frame);
    sink = task.plan.sorter().sink(task, conf);
    partitionBytes = new long[conf.getNumReduceTasks()];
  }

  /** Adds a record, and returns its serialised size. */
  int add(Object key, Object value, int partition) throws IOException {
    int record = frame.add(key, value, partition);
    int size = frame.sizeOfLast(record);
    partitionBytes[partition] += storedSize(frame.keyLength(record), frame.valueLength(record));
    if (frame.bytes.length >= FRAME_BYTES) {
      send();
    }
    return size;
  }

  /** The size of a record in Hadoop's map output file, which its counters show. */
  static int storedSize(int keyLength, int valueLength) {
    return WritableUtils.getVIntSize(keyLength) + WritableUtils.getVIntSize(valueLength) + keyLength + valueLength;
  }

  private void send() throws IOException {
    task.advance(task.progress());
    try {
      sink.write(frame);
    } catch (IOException | RuntimeException lost) {
      task.fail(lost);
      throw lost;
    }
    frame.bytes.length = 0;
  }

  /** Hands over the last records, and returns the size that all would have in Hadoop's map output file. */
  long finish() throws IOException {
    send();
    sink.finish();
    long total = 0;
    for (int partition = 0; partition < partitionBytes.length; partition++) {
      partitionBytes[partition] += PARTITION_OVERHEAD;
      total += partitionBytes[partition];
    }
    task.partitionBytes = partitionBytes;
    return total;
  }
}
