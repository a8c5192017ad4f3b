package jobs;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Two jobs that must run at the same time. Each has its own side file called {@code plan}. */
public final class TwoAtOnce extends Base {
  static final class Show extends Telling {
    @Override
    @SuppressWarnings("deprecation")
    String tell(Context context) throws IOException, InterruptedException {
      meet("jobs", context.getJobID());
      String byPath = Files.readString(Paths.get(context.getLocalCacheFiles()[0].toUri().getPath()));
      return Files.readString(Paths.get("plan")) + " " + byPath + " " + Files.readString(Paths.get("neighbour"));
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Show.class);
    job.setReducerClass(IntSumReducer.class);
  }

  @Override
  public int run(String[] args) throws Exception {
    List<Job> jobs = new ArrayList<>();
    for (String colour : List.of("red", "blue")) {
      Job job = create(args[0], colour + "-" + args[1]);
      define(job);
      job.addCacheFile(new File(colour, "plan").toURI());
      job.submit();
      jobs.add(job);
    }
    return jobs.get(0).waitForCompletion(true) & jobs.get(1).waitForCompletion(true) ? 0 : 1;
  }
}
