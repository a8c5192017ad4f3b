package howdah;

import java.io.IOException;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.FileSystemCounter;
import org.apache.hadoop.mapreduce.TaskCounter;

/** Leaves sorting, spilling and merging to the native engine. */
final class EngineSorter implements Sorter {
  private static final Json RECORDS = Json.request("records");

  @Override
  public Sink sink(TaskRun map, JobConf conf) throws IOException {
    Link link = map.buffers.link();
    link.call(Json.request("begin_map").put("id", map.plan.id).put("rank", map.order.rank));
    return new Sink() {
      @Override
      public void write(Frame frame) throws IOException {
        link.call(RECORDS, frame.bytes.data, frame.bytes.length);
      }

      @Override
      public void finish() throws IOException {
        link.call(Json.request("end_map"));
      }
    };
  }

  @Override
  public Source source(TaskRun reduce, JobConf conf) throws IOException {
    Link link = reduce.buffers.link();
    link.call(Json.request("merge").put("id", reduce.plan.id).put("partition", reduce.order.index));
    return new Frames(link, reduce.buffers.frame);
  }

  /** Counts what went to disk, given the counters of the tasks. The engine counts bytes, not records. */
  static void countSpills(JobPlan plan, Counters counters, Counters tasks) throws IOException {
    String[] bytes = Session.control().call(Json.request("spilled").put("id", plan.id));
    long spilled = Long.parseLong(bytes[0]);
    long records = tasks.findCounter(TaskCounter.REDUCE_INPUT_RECORDS).getValue();
    double share = (double) spilled / Math.max(1, Long.parseLong(bytes[1]));
    counters.findCounter(TaskCounter.SPILLED_RECORDS).increment((long) Math.ceil(share * records));
    counters.findCounter("file", FileSystemCounter.BYTES_WRITTEN).increment(spilled);
  }

  /** Frames of records that have two lengths before each. An empty frame ends them. */
  private static final class Frames implements Source {
    private final Link link;
    private final Bytes frame;
    private int position;
    private boolean ended;

    Frames(Link link, Bytes frame) {
      this.link = link;
      this.frame = frame;
      frame.length = 0;
    }

    @Override
    public boolean next(DataInputBuffer key, DataInputBuffer value) throws IOException {
      if (position == frame.length && !fill()) {
        return false;
      }
      int keyLength = frame.getInt(position);
      int valueLength = frame.getInt(position + Integer.BYTES);
      int start = position + 2 * Integer.BYTES;
      key.reset(frame.data, start, keyLength);
      value.reset(frame.data, start + keyLength, valueLength);
      position = start + keyLength + valueLength;
      return true;
    }

    private boolean fill() throws IOException {
      if (!ended) {
        // No frame follows an error, so a failed read counts as the end too.
        ended = true;
        link.receive(frame);
        position = 0;
        ended = frame.length == 0;
      }
      return !ended;
    }

    /** A reducer may stop early, and the link must be clear for the next. */
    @Override
    public void close() throws IOException {
      while (!ended) {
        fill();
      }
    }
  }
}
