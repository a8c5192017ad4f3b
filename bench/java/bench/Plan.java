package bench;

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.StringJoiner;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;

/** {@code Plan IN}: prints the splits of a directory as {@code howdah splits --json} does. */
public final class Plan {
  private Plan() {}

  public static void main(String[] args) throws IOException {
    Job job = Job.getInstance();
    FileInputFormat.addInputPath(job, new Path(args[0]));
    try (Writer out =
        new BufferedWriter(new OutputStreamWriter(System.out, StandardCharsets.UTF_8))) {
      String separator = "[";
      for (InputSplit split : new TextInputFormat().getSplits(job)) {
        out.write(separator + json((FileSplit) split));
        separator = ",";
      }
      out.write("]\n");
    }
  }

  /** The benchmark's names need no escaping. */
  private static String json(FileSplit split) throws IOException {
    StringJoiner hosts = new StringJoiner("\",\"", "[\"", "\"]");
    for (String host : split.getLocations()) {
      hosts.add(host);
    }
    return "{\"path\":\""
        + split.getPath()
        + "\",\"start\":"
        + split.getStart()
        + ",\"length\":"
        + split.getLength()
        + ",\"hosts\":"
        + hosts
        + "}";
  }
}
