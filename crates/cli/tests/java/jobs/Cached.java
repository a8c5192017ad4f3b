package jobs;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;

/** A map-only job that reads a cache file and an archive by their links, and the file by its local path too. */
public final class Cached extends Base {
  static final class Lookup extends Mapper<Object, Text, Text, IntWritable> {
    private final Set<String> wanted = new HashSet<>();

    @Override
    @SuppressWarnings("deprecation")
    protected void setup(Context context) throws IOException {
      wanted.addAll(Files.readAllLines(Paths.get("wanted")));
      wanted.retainAll(Files.readAllLines(Paths.get(context.getLocalCacheFiles()[0].toUri().getPath())));
      wanted.addAll(Files.readAllLines(Paths.get("packed/more.txt")));
    }

    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      if (wanted.contains(line.toString().split(" ")[0])) {
        context.write(line, new IntWritable(wanted.size()));
      }
    }
  }

  @Override
  void define(Job job) throws Exception {
    job.addCacheFile(new URI(new File("side/wanted.txt").toURI() + "#wanted"));
    job.addCacheArchive(new URI(new File("side/more.zip").toURI() + "#packed"));
    job.setMapperClass(Lookup.class);
    job.setNumReduceTasks(0);
  }
}
