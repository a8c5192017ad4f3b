package howdah;

import java.io.File;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.util.Collection;
import org.apache.hadoop.mapred.JobConf;

/** What all tasks of a job need, in whichever JVM they run. {@link JobCopy} carries the transient fields. */
final class JobPlan implements Serializable {
  private static final long serialVersionUID = 1;

  String id;
  int maps;
  /** A directory of this job's, on the disk for spills. */
  File scratch;
  /** The heap that a task may fill with map output. */
  int bufferBytes;
  /** Whether the native engine can order the job's keys. */
  boolean engineSorts;
  transient JobConf conf;
  /** The static fields whose changes are undone after each task. */
  transient Collection<Field> reset;

  Sorter sorter() {
    return engineSorts ? new EngineSorter() : new RunSorter();
  }
}
