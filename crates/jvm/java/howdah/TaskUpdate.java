package howdah;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import org.apache.hadoop.mapred.Counters;

/** How a task stands. */
final class TaskUpdate implements Serializable {
  private static final long serialVersionUID = 1;

  float progress;
  /** What the task says of itself, or null. */
  String status;
  transient Counters counters = new Counters();
  boolean hasEnded;
  Failure failure;
  /** For a map that has ended: the size that each partition would have in Hadoop's map output file. */
  long[] partitionBytes = {};

  private void writeObject(ObjectOutputStream out) throws IOException {
    out.defaultWriteObject();
    counters.write(out);
  }

  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    counters = new Counters();
    counters.readFields(in);
  }
}
