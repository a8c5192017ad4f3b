package howdah;

import java.io.IOException;
import org.apache.hadoop.fs.FileSystem;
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
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.ReflectionUtils;
import org.slf4j.LoggerFactory;

/** Drives the job's own committer, and makes its output all or nothing. */
final class Output {
  private final JobID id;
  private final JobConf conf;
  private JobContext context;
  private OutputCommitter committer;
  /** The output directory, if it was not there before the job. */
  private Path created;

  Output(JobID id, JobConf conf) {
    this.id = id;
    this.conf = conf;
  }

  void setUp() throws IOException, InterruptedException, ClassNotFoundException {
    LocalFiles.configure(FileSystem.getLocal(conf), conf);
    // Version 2 shows each task's files as soon as the task ends.
    Session.setDefault(conf, FileOutputCommitter.FILEOUTPUTCOMMITTER_ALGORITHM_VERSION, 1);
    Path directory = FileOutputFormat.getOutputPath(conf);
    if (directory != null && !directory.getFileSystem(conf).exists(directory)) {
      created = directory.getFileSystem(conf).makeQualified(directory);
      Session.control().call(Json.request("output").put("id", id).put("path", created));
    }
    context = new JobContextImpl(conf, id);
    committer = createCommitter();
    committer.setupJob(context);
  }

  private OutputCommitter createCommitter() throws IOException, InterruptedException, ClassNotFoundException {
    if (!(conf.getNumReduceTasks() == 0 ? conf.getUseNewMapper() : conf.getUseNewReducer())) {
      return conf.getOutputCommitter();
    }
    TaskAttemptContext task = new TaskAttemptContextImpl(conf, new TaskAttemptID(new TaskID(id, TaskType.MAP, 0), 0));
    return ReflectionUtils.newInstance(task.getOutputFormatClass(), conf).getOutputCommitter(task);
  }

  void commit() throws IOException {
    committer.commitJob(context);
  }

  void abort(JobStatus.State state) {
    try {
      try {
        if (committer != null) {
          committer.abortJob(context, state);
        }
      } finally {
        if (created != null) {
          created.getFileSystem(conf).delete(created, true);
        }
      }
    } catch (Throwable thrown) {
      LoggerFactory.getLogger("howdah.Job").warn("Cannot remove the output of {}", id, thrown);
    }
  }
}
