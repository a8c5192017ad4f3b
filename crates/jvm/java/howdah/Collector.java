package howdah;

import java.io.IOException;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.HostedTask;
import org.apache.hadoop.mapred.MapOutputCollector;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.TaskCounter;

/** Hadoop's plug-in for map output: passes records through the combiner, if there is one, to the job's sorter. */
final class Collector implements MapOutputCollector<Object, Object> {
  /** Counters are brought up to date once in this many records. A power of two. */
  private static final int COUNT_EVERY = 4096;

  private Reporter reporter;
  private FrameWriter frameWriter;
  private CombineBuffer combineBuffer;
  private int partitions;
  private long records;
  private long bytes;
  private Counters.Counter recordCounter;
  private Counters.Counter byteCounter;

  @Override
  public void init(Context context) throws IOException, ClassNotFoundException {
    TaskRun task = (TaskRun) HostedTask.hostOf(context.getMapTask());
    reporter = context.getReporter();
    partitions = context.getJobConf().getNumReduceTasks();
    recordCounter = reporter.getCounter(TaskCounter.MAP_OUTPUT_RECORDS);
    byteCounter = reporter.getCounter(TaskCounter.MAP_OUTPUT_BYTES);
    frameWriter = new FrameWriter(task, context.getJobConf());
    combineBuffer = CombineBuffer.of(task, context, frameWriter);
  }

  @Override
  public synchronized void collect(Object key, Object value, int partition) throws IOException {
    if (partition < 0 || partition >= partitions) {
      throw new IOException("Illegal partition for " + key + " (" + partition + ")");
    }
    bytes += combineBuffer == null ? frameWriter.add(key, value, partition) : combineBuffer.add(key, value, partition);
    if ((++records & (COUNT_EVERY - 1)) == 0) {
      count();
    }
  }

  private void count() {
    recordCounter.setValue(records);
    byteCounter.setValue(bytes);
  }

  @Override
  public synchronized void flush() throws IOException {
    count();
    if (combineBuffer != null) {
      combineBuffer.flush();
    }
    reporter.getCounter(TaskCounter.MAP_OUTPUT_MATERIALIZED_BYTES).increment(frameWriter.finish());
  }

  @Override
  public void close() {}
}
