package howdah;

import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.util.PriorityQueue;

/**
 * Sorts keys that only the job's comparator can order. Each map writes sorted {@link RunWriter runs}, and each reduce
 * merges its part of them all.
 *
 * <p>The comparator is the costly part. So records with the same key bytes are grouped first, and it sees each group
 * once in the sort and once in the merge.
 */
final class RunSorter implements Sorter {
  private static final String SUFFIX = ".run";
  private static final int SMALLEST_READ = 4 << 10;
  private static final int LARGEST_READ = 256 << 10;

  @Override
  public Sink sink(TaskRun map, JobConf conf) {
    Groups groups = map.buffers.sorting;
    RawComparator<?> order = conf.getOutputKeyComparator();
    groups.clear();
    return new Sink() {
      private int runs;

      @Override
      public void write(Frame frame) throws IOException {
        groups.take(frame);
        if (groups.bytes() >= map.plan.bufferBytes) {
          finish();
        }
      }

      @Override
      public void finish() throws IOException {
        if (groups.bytes() == 0) {
          return;
        }
        // The names sort in input order.
        File file = new File(map.plan.scratch, Long.toHexString(1L << 62 | (long) map.order.rank << 31 | runs++) + SUFFIX);
        long records = RunWriter.write(file, groups, conf.getNumReduceTasks(), order);
        map.counters().findCounter(TaskCounter.SPILLED_RECORDS).increment(records);
        groups.clear();
      }
    };
  }

  @Override
  public Source source(TaskRun reduce, JobConf conf) throws IOException {
    File[] files = reduce.plan.scratch.listFiles((directory, name) -> name.endsWith(SUFFIX));
    if (files == null) {
      throw new IOException("Cannot list the maps' output in " + reduce.plan.scratch);
    }
    Arrays.sort(files);
    int share = reduce.plan.bufferBytes / Math.max(1, files.length);
    int readBytes = Math.max(SMALLEST_READ, Math.min(LARGEST_READ, share));
    Merge merge = new Merge(files.length, conf.getOutputKeyComparator());
    for (int place = 0; place < files.length; place++) {
      RunReader run = new RunReader(files[place], place, reduce.order.index, conf.getNumReduceTasks(), readBytes);
      if (run.nextKey()) {
        merge.put(run);
      }
    }
    return merge;
  }

  /** A heap of runs, by their current keys. Of equal keys, the earlier run's comes first. */
  private static final class Merge extends PriorityQueue<RunReader> implements Source {
    private final RawComparator<?> order;

    Merge(int runs, RawComparator<?> order) {
      this.order = order;
      initialize(runs);
    }

    @Override
    protected boolean lessThan(Object first, Object second) {
      RunReader left = (RunReader) first;
      RunReader right = (RunReader) second;
      int result = order.compare(left.key.data, 0, left.key.length, right.key.data, 0, right.key.length);
      return result != 0 ? result < 0 : left.place < right.place;
    }

    @Override
    public boolean next(DataInputBuffer key, DataInputBuffer value) throws IOException {
      for (RunReader run; (run = top()) != null; ) {
        if (run.nextValue(value)) {
          key.reset(run.key.data, 0, run.key.length);
          return true;
        }
        if (run.nextKey()) {
          adjustTop();
        } else {
          pop();
        }
      }
      return false;
    }

    @Override
    public void close() {}
  }
}
