package howdah;

import java.io.File;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.security.UserGroupInformation;
import org.slf4j.LoggerFactory;

/** Plans a job's tasks, and runs its maps and then its reduces on all workers. */
final class TaskScheduler {
  private static final int BUFFER_BYTES = 64 << 10;

  final LocalJob job;
  final UserGroupInformation user;
  final JobProgress jobProgress;
  final SideFiles sideFiles;
  final JobPlan plan = new JobPlan();
  Placement placement;
  /** Null if no worker JVM can run the job, or none is needed. */
  JobCopy copy;
  private final JobConf conf;
  private int workers;

  TaskScheduler(
      LocalJob job, JobID id, JobConf conf, UserGroupInformation user, JobProgress jobProgress, SideFiles sideFiles) {
    this.job = job;
    this.conf = conf;
    this.user = user;
    this.jobProgress = jobProgress;
    this.sideFiles = sideFiles;
    plan.id = id.toString();
    plan.conf = conf;
  }

  /** {@code stack} is that of the driver when it submitted the job. */
  void run(List<Split> splits, StackTraceElement[] stack)
      throws IOException, InterruptedException, ReflectiveOperationException {
    plan.maps = splits.size();
    makePlan();
    place(stack);
    long collecting = collectionMillis();
    runReduces(runMaps(splits));

    Counters jvm = new Counters();
    jvm.findCounter(TaskCounter.GC_TIME_MILLIS).setValue(collectionMillis() - collecting);
    jvm.findCounter(TaskCounter.COMMITTED_HEAP_BYTES).setValue(Runtime.getRuntime().totalMemory());
    if (plan.engineSorts) {
      EngineSorter.countSpills(plan, jvm, jobProgress.counters());
    }
    jobProgress.add(jvm);
  }

  private void makePlan() throws IOException {
    Json request = Json.request("plan").put("id", plan.id);
    if (conf.getNumReduceTasks() > 0) {
      request.put("key_class", conf.getMapOutputKeyClass().getName());
      request.put("comparator", ObjectWriter.isWritable(conf, conf.getMapOutputKeyClass()) ? comparator() : "");
    }
    String[] reply = Session.control().call(request);
    workers = Integer.parseInt(reply[0]);
    plan.scratch = new File(reply[1]);
    plan.engineSorts = Boolean.parseBoolean(reply[2]);
    long wanted = (long) conf.getInt(MRJobConfig.IO_SORT_MB, MRJobConfig.DEFAULT_IO_SORT_MB) << 20;
    plan.bufferBytes = (int) Math.max(1 << 20, Math.min(Math.min(wanted, 512 << 20), heapShare()));
    Session.setDefault(conf, "io.file.buffer.size", BUFFER_BYTES);
  }

  private String comparator() {
    return conf.getOutputKeyComparator().getClass().getName();
  }

  /** A growing buffer needs three times its size for a moment, and most of the heap is the user's. */
  private long heapShare() {
    return Runtime.getRuntime().maxMemory() / 10 / workers;
  }

  private void place(StackTraceElement[] stack) throws IOException, ReflectiveOperationException {
    placement = Placement.choose(conf, stack, user, sideFiles.link());
    LoggerFactory.getLogger("howdah.Job").info(placement.describe());
    plan.reset = placement.reset;
    conf.set(MRJobConfig.MAP_OUTPUT_COLLECTOR_CLASS_ATTR, Collector.class.getName());
    conf.set(MRConfig.SHUFFLE_CONSUMER_PLUGIN, ShuffleReader.class.getName());
    boolean needsNoWorker = placement.mode == Placement.Mode.THREADS && linkSideFiles();
    if (placement.tie == null && !needsNoWorker) {
      copy = new JobCopy(plan, placement, user);
    }
  }

  /** Whether the side files have their names in the driver's working directory. Fails if they must, and never will. */
  boolean linkSideFiles() throws IOException {
    boolean isLinked = sideFiles.link();
    if (placement.tie != null && sideFiles.isBlockedForGood()) {
      throw new IOException(sideFiles.obstacle());
    }
    return isLinked;
  }

  /** Returns the size of each partition. */
  private long[] runMaps(List<Split> splits) throws IOException, InterruptedException {
    InputFiles inputs = new InputFiles(conf);
    List<TaskOrder> maps = new ArrayList<>();
    for (Split split : splits) {
      split.paths.forEach(inputs::watch);
      maps.add(TaskOrder.map(plan, maps.size(), split));
    }
    new Phase(this, maps).run(lanes("mapreduce.local.map.tasks.maximum"));
    inputs.checkUnchanged();
    return jobProgress.partitionBytes();
  }

  private void runReduces(long[] partitionBytes) throws InterruptedException {
    List<TaskOrder> reduces = new ArrayList<>();
    for (long bytes : partitionBytes) {
      reduces.add(TaskOrder.reduce(plan, reduces.size(), bytes));
    }
    new Phase(this, reduces).run(lanes("mapreduce.local.reduce.tasks.maximum"));
  }

  private int lanes(String key) {
    boolean isSerial = placement.mode == Placement.Mode.TURNS && placement.tie != null;
    return isSerial ? 1 : Math.max(1, Math.min(workers, conf.getInt(key, workers)));
  }

  private static long collectionMillis() {
    long millis = 0;
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      millis += collector.getCollectionTime();
    }
    return millis;
  }
}
