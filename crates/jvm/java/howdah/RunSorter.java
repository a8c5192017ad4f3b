package howdah;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.TaskCounter;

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
    GroupSort order = new GroupSort(groups, conf.getOutputKeyComparator());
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
        String name = String.format(Locale.ROOT, "%010d-%010d", map.order.rank, runs++);
        File file = new File(map.plan.scratch, name + SUFFIX);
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
    List<RunReader> runs = new ArrayList<>();
    for (File file : files) {
      RunReader run = new RunReader(file, reduce.order.index, conf.getNumReduceTasks(), readBytes);
      if (run.nextKey()) {
        runs.add(run);
      }
    }
    return new Merge(runs, KeySlots.of(conf.getOutputKeyComparator()));
  }

  /** The records of runs that are each at their first key. */
  private static final class Merge implements Source {
    private final RunReader[] runs;
    private final KeySlots keys;
    private final MergeTree tree;

    Merge(List<RunReader> runs, KeySlots keys) throws IOException {
      this.runs = runs.toArray(new RunReader[0]);
      this.keys = keys;
      for (int run = 0; run < runs.size(); run++) {
        loadKey(run);
      }
      tree = new MergeTree(keys, runs.size());
    }

    private void loadKey(int run) throws IOException {
      keys.load(run, runs[run].key.data, 0, runs[run].key.length);
    }

    @Override
    public boolean next(DataInputBuffer key, DataInputBuffer value) throws IOException {
      for (int winner; (winner = tree.winner()) != MergeTree.NONE; ) {
        RunReader run = runs[winner];
        if (run.nextValue(value)) {
          key.reset(run.key.data, 0, run.key.length);
          return true;
        }
        boolean hasEnded = !run.nextKey();
        if (!hasEnded) {
          loadKey(winner);
        }
        tree.replay(hasEnded);
      }
      return false;
    }

    @Override
    public void close() {}
  }
}
