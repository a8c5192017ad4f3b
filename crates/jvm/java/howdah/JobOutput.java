package howdah;

import java.io.IOException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobContextImpl;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitter;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.ReflectionUtils;
import org.slf4j.LoggerFactory;

/** Drives the job's own committer, and makes its output all or nothing. */
final class JobOutput {
  private final JobID id;
  private final JobConf conf;
  private JobContext context;
  private OutputCommitter committer;
  /** The output directory, if it was not there before the job. */
  private Path created;
  /** Null unless the job made that directory and its committer allows a claim. */
  private Claim claim;

  JobOutput(JobID id, JobConf conf) {
    this.id = id;
    this.conf = conf;
  }

  void setUp() throws IOException, InterruptedException, ClassNotFoundException {
    LocalFiles.configure(FileSystem.getLocal(conf), conf);
    // Version 2 shows each task's files as soon as the task ends.
    Session.setDefault(conf, FileOutputCommitter.FILEOUTPUTCOMMITTER_ALGORITHM_VERSION, 1);
    Path directory = FileOutputFormat.getOutputPath(conf);
    context = new JobContextImpl(conf, id);
    boolean absent = directory != null && !directory.getFileSystem(conf).exists(directory);
    if (directory != null && !absent) {
      checkForRival(directory);
    }
    OutputCommitter chosen = createCommitter();
    if (absent) {
      Path qualified = directory.getFileSystem(conf).makeQualified(directory);
      claim = allowsClaim(chosen, qualified) ? Claim.make(qualified, id, conf) : null;
      created = qualified;
      Session.control().call(Json.request("output").put("id", id).put("path", created));
    }
    // This is set only now, since aborting would remove the files of a rival that has won the directory.
    committer = chosen;
    committer.setupJob(context);
  }

  /** Another job may have taken the directory since the submission checked it. The job's format decides again. */
  private void checkForRival(Path directory) throws IOException, InterruptedException, ClassNotFoundException {
    FileSystem files = directory.getFileSystem(conf);
    if (!files.exists(new Path(directory, FileOutputCommitter.PENDING_DIR_NAME))
        && !files.exists(new Path(directory, FileOutputCommitter.SUCCEEDED_FILE_NAME))) {
      return;
    }
    if (usesNewApi()) {
      ReflectionUtils.newInstance(context.getOutputFormatClass(), conf).checkOutputSpecs(context);
    } else {
      conf.getOutputFormat().checkOutputSpecs(files, conf);
    }
  }

  /** Other committers may refuse a directory that exists, or write somewhere else. */
  private static boolean allowsClaim(OutputCommitter committer, Path directory) {
    String kind = committer.getClass().getSimpleName();
    boolean isForBuckets = kind.equals("MagicS3GuardCommitter") || kind.equals("ManifestCommitter");
    if (committer instanceof FileOutputCommitter || (isForBuckets && committer instanceof PathOutputCommitter)) {
      return directory.equals(((PathOutputCommitter) committer).getOutputPath());
    }
    return committer instanceof org.apache.hadoop.mapred.FileOutputCommitter;
  }

  private boolean usesNewApi() {
    return conf.getNumReduceTasks() == 0 ? conf.getUseNewMapper() : conf.getUseNewReducer();
  }

  private OutputCommitter createCommitter() throws IOException, InterruptedException, ClassNotFoundException {
    if (!usesNewApi()) {
      return conf.getOutputCommitter();
    }
    TaskAttemptContext task = new TaskAttemptContextImpl(conf, new TaskAttemptID(new TaskID(id, TaskType.MAP, 0), 0));
    return ReflectionUtils.newInstance(task.getOutputFormatClass(), conf).getOutputCommitter(task);
  }

  void commit() throws IOException {
    if (claim != null) {
      claim.beforeCommit(FileOutputCommitter.getJobAttemptPath(context, created));
    }
    committer.commitJob(context);
    release();
    syncIfLocal(FileOutputFormat.getOutputPath(conf));
  }

  /** The parts were synced before {@code _SUCCESS} was made. This adds that file, or all if the job makes none. */
  private void syncIfLocal(Path directory) throws IOException {
    if (directory == null || !OutputSync.wantsSync(conf)) {
      return;
    }
    FileSystem files = directory.getFileSystem(conf);
    if (files instanceof LocalFileSystem && files.exists(directory)) {
      OutputSync.sync(((LocalFileSystem) files).pathToFile(directory));
    }
  }

  private void release() {
    if (claim != null) {
      claim.release();
    }
  }

  void abort(JobStatus.State state) {
    try {
      try {
        if (committer != null) {
          committer.abortJob(context, state);
        }
      } finally {
        release();
        if (created != null) {
          created.getFileSystem(conf).delete(created, true);
        }
      }
    } catch (Throwable thrown) {
      LoggerFactory.getLogger("howdah.Job").warn("Cannot remove the output of {}", id, thrown);
    }
  }
}
