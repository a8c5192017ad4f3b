package howdah;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.mapred.HostedTask;
import org.apache.hadoop.mapred.RawKeyValueIterator;
import org.apache.hadoop.mapred.ShuffleConsumerPlugin;
import org.apache.hadoop.util.Progress;

/** Hadoop's plug-in for the shuffle: reads one partition from the job's sorter. */
final class ShuffleReader implements ShuffleConsumerPlugin<Object, Object>, RawKeyValueIterator {
  /** Hadoop prints these for every job that has reducers. */
  private static final String[] SHUFFLE_ERRORS = {
    "BAD_ID", "CONNECTION", "IO_ERROR", "WRONG_LENGTH", "WRONG_MAP", "WRONG_REDUCE"
  };

  private final DataInputBuffer key = new DataInputBuffer();
  private final DataInputBuffer value = new DataInputBuffer();
  private Context<Object, Object> context;
  private TaskRun task;
  private Sorter.Source source;
  private long bytesRead;
  private float perByte;

  /** Asked for each record, so it takes no lock. */
  private final Progress progress =
      new Progress() {
        @Override
        public float getProgress() {
          return bytesRead * perByte;
        }
      };

  @Override
  public void init(Context<Object, Object> given) {
    context = given;
    task = (TaskRun) HostedTask.hostOf(context.getReduceTask());
  }

  @Override
  public RawKeyValueIterator run() throws IOException {
    long bytes = task.order.inputBytes;
    perByte = 1f / Math.max(1, bytes);
    context.getReduceShuffleBytes().increment(bytes);
    context.getShuffledMapsCounter().increment(task.plan.maps);
    context.getMergedMapOutputsCounter().increment(task.plan.maps);
    for (String error : SHUFFLE_ERRORS) {
      context.getReporter().getCounter("Shuffle Errors", error);
    }
    source = task.plan.sorter().source(task, context.getJobConf());
    return this;
  }

  @Override
  public boolean next() throws IOException {
    task.advance(bytesRead * perByte);
    try {
      if (!source.next(key, value)) {
        return false;
      }
    } catch (IOException | RuntimeException lost) {
      task.fail(lost);
      throw lost;
    }
    bytesRead += FrameWriter.storedSize(key.getLength() - key.getPosition(), value.getLength() - value.getPosition());
    return true;
  }

  @Override
  public DataInputBuffer getKey() {
    return key;
  }

  @Override
  public DataInputBuffer getValue() {
    return value;
  }

  @Override
  public Progress getProgress() {
    return progress;
  }

  @Override
  public void close() {
    try {
      source.close();
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }
}
