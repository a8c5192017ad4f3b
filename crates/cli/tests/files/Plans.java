import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.util.ReflectionUtils;

/** Prints one plan a line. Each argument is {@code CLASS INPUTS [KEY=VALUE]...}. */
public final class Plans {
  private Plans() {}

  private record Split(String ranges, long length) {}

  public static void main(String[] cases) throws Exception {
    for (String line : cases) {
      String[] words = line.split(" ");
      JobConf conf = new JobConf();
      conf.setNumMapTasks(1);
      for (int n = 2; n < words.length; n++) {
        conf.set(words[n].split("=")[0], words[n].split("=")[1]);
      }
      List<Split> splits = new ArrayList<>();
      Object format = ReflectionUtils.newInstance(Class.forName(words[0]), conf);
      if (format instanceof org.apache.hadoop.mapred.InputFormat<?, ?> old) {
        org.apache.hadoop.mapred.FileInputFormat.setInputPaths(conf, words[1]);
        for (Object split : old.getSplits(conf, conf.getNumMapTasks())) {
          splits.add(describe(split));
        }
      } else {
        Job job = Job.getInstance(conf);
        FileInputFormat.setInputPaths(job, words[1]);
        for (Object split : ((InputFormat<?, ?>) format).getSplits(job)) {
          splits.add(describe(split));
        }
      }
      splits.sort(Comparator.comparingLong(Split::length).reversed());
      System.out.println(String.join(" ", splits.stream().map(Split::ranges).toList()));
    }
  }

  private static Split describe(Object split) {
    if (split instanceof CombineFileSplit many) {
      StringJoiner ranges = new StringJoiner(",");
      for (int n = 0; n < many.getNumPaths(); n++) {
        ranges.add(range(many.getPath(n), many.getOffset(n), many.getLength(n)));
      }
      return new Split(ranges.toString(), many.getLength());
    }
    if (split instanceof org.apache.hadoop.mapred.FileSplit old) {
      return new Split(range(old.getPath(), old.getStart(), old.getLength()), old.getLength());
    }
    FileSplit one = (FileSplit) split;
    return new Split(range(one.getPath(), one.getStart(), one.getLength()), one.getLength());
  }

  private static String range(Path path, long start, long length) {
    return Path.getPathWithoutSchemeAndAuthority(path) + ":" + start + "+" + length;
  }
}
