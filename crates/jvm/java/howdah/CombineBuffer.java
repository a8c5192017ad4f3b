package howdah;

import java.io.IOException;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapOutputCollector;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Task;
import org.apache.hadoop.mapreduce.TaskCounter;

/** Holds a map's records in {@link Groups}, and runs the job's combiner over them when they fill their buffer. */
final class CombineBuffer implements OutputCollector<Object, Object> {
  /** Enough records for their cache misses to overlap. */
  private static final int BATCH_BYTES = 4096;

  private final TaskRun task;
  private final Groups groups;
  private final Frame batch;
  private final Task.CombinerRunner<Object, Object> runner;
  private final FrameWriter frameWriter;
  private final Counters.Counter outputRecords;
  private final int partitions;
  private final GroupSort groupSort;
  private int partition;

  /** Null for a job without a combiner. */
  static CombineBuffer of(TaskRun task, MapOutputCollector.Context context, FrameWriter frameWriter)
      throws IOException, ClassNotFoundException {
    Counters.Counter input = context.getReporter().getCounter(TaskCounter.COMBINE_INPUT_RECORDS);
    Task.CombinerRunner<Object, Object> runner =
        Task.CombinerRunner.create(context.getJobConf(), task.id, input, context.getReporter(), null);
    return runner == null ? null : new CombineBuffer(task, context, runner, frameWriter);
  }

  private CombineBuffer(
      TaskRun task, MapOutputCollector.Context context, Task.CombinerRunner<Object, Object> runner,
      FrameWriter frameWriter)
      throws IOException {
    JobConf conf = context.getJobConf();
    this.task = task;
    this.runner = runner;
    this.frameWriter = frameWriter;
    groups = task.buffers.combining;
    batch = new Frame(conf, new Bytes());
    outputRecords = context.getReporter().getCounter(TaskCounter.COMBINE_OUTPUT_RECORDS);
    partitions = conf.getNumReduceTasks();
    groupSort = new GroupSort(groups, conf.getOutputKeyComparator());
  }

  /** Adds a record of the mapper's, and returns its serialised size. */
  int add(Object key, Object value, int keyPartition) throws IOException {
    int size = batch.sizeOfLast(batch.add(key, value, keyPartition));
    if (batch.bytes.length >= BATCH_BYTES) {
      groups.take(batch);
      if (groups.bytes() >= task.plan.bufferBytes) {
        flush();
      }
    }
    return size;
  }

  /** Runs the combiner once for each partition, as Hadoop does for a spill. */
  void flush() throws IOException {
    try {
      groups.take(batch);
      int[] ends = groups.arrange(partitions);
      for (partition = 0; partition < partitions; partition++) {
        int start = partition == 0 ? 0 : ends[partition - 1];
        if (start < ends[partition]) {
          combine(start, ends[partition]);
        }
      }
    } catch (IOException | InterruptedException | ClassNotFoundException | RuntimeException thrown) {
      task.fail(thrown);
      throw new IOException("The combiner failed", thrown);
    } finally {
      groups.clear();
    }
  }

  private void combine(int from, int to) throws IOException, InterruptedException, ClassNotFoundException {
    groupSort.sort(from, to);
    runner.combine(new GroupReader(groups, from, to), this);
  }

  /** Takes a record of the combiner's. It is sorted afresh, so the combiner may have changed its key. */
  @Override
  public void collect(Object key, Object value) throws IOException {
    frameWriter.add(key, value, partition);
    outputRecords.increment(1);
  }
}
