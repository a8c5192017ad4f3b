package howdah;

import java.io.Closeable;
import java.io.IOException;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.mapred.JobConf;

/** Carries a job's records from its maps to its reduces, sorted by key, and equal keys in input order. */
interface Sorter {
  /** Takes the output of one map. */
  interface Sink {
    void write(Frame frame) throws IOException;

    /** Commits the map's records, so that reducers will get them. */
    void finish() throws IOException;
  }

  /** Gives the input of one reduce. */
  interface Source extends Closeable {
    /** Points the buffers at the next record, if there is one. */
    boolean next(DataInputBuffer key, DataInputBuffer value) throws IOException;
  }

  Sink sink(TaskRun map, JobConf conf) throws IOException;

  Source source(TaskRun reduce, JobConf conf) throws IOException;
}
