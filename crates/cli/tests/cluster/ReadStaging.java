import java.io.File;
import java.net.URI;
import java.util.Arrays;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.split.JobSplit.TaskSplitMetaInfo;
import org.apache.hadoop.mapreduce.split.SplitMetaInfoReader;
import org.apache.hadoop.util.ReflectionUtils;

/** Prints staging directories as an application master and its tasks read them. */
public final class ReadStaging {
  private ReadStaging() {}

  /** Takes the directories. */
  public static void main(String[] directories) throws Exception {
    for (String name : directories) {
      Path directory = new Path(new File(name).toURI());
      JobConf conf = new JobConf(new Path(directory, "job.xml"));
      var links = Arrays.stream(Job.getInstance(conf).getCacheFiles()).map(URI::getFragment).toList();
      System.out.println(conf.getJobName() + " " + conf.getNumMapTasks() + " " + links);
      FileSystem fs = FileSystem.getLocal(conf);
      for (TaskSplitMetaInfo info : SplitMetaInfoReader.readSplitMetaInfo(new JobID(), fs, conf, directory)) {
        try (FSDataInputStream in = fs.open(new Path(info.getSplitLocation()))) {
          in.seek(info.getStartOffset());
          String type = Text.readString(in);
          Writable split = (Writable) ReflectionUtils.newInstance(Class.forName(type), conf);
          split.readFields(in);
          System.out.println(type + " " + info.getInputDataLength() + " " + split);
        }
      }
    }
  }
}
