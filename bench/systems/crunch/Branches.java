package bench.crunch;

import org.apache.crunch.MapFn;
import org.apache.crunch.PCollection;
import org.apache.crunch.Pair;
import org.apache.crunch.Pipeline;
import org.apache.crunch.fn.Aggregators;
import org.apache.crunch.impl.mr.MRPipeline;
import org.apache.crunch.io.To;
import org.apache.crunch.types.writable.Writables;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * {@code Branches IN OUT}: sums sales by customer, and by day and size. Neither branch needs the
 * other, so Crunch runs their jobs at once.
 */
public final class Branches extends Configured implements Tool {
  static final class ByCustomer extends MapFn<String, Pair<String, Long>> {
    private static final long serialVersionUID = 1;

    @Override
    public Pair<String, Long> map(String line) {
      String[] fields = line.split(",");
      long amount = Long.parseLong(fields[3]);
      if (amount < 1000) {
        increment("Sales", "Small");
      }
      return Pair.of(fields[2], amount);
    }
  }

  static final class ByDayAndDigits extends MapFn<String, Pair<Pair<String, Integer>, Long>> {
    private static final long serialVersionUID = 1;

    @Override
    public Pair<Pair<String, Integer>, Long> map(String line) {
      String[] fields = line.split(",");
      return Pair.of(Pair.of(fields[1], fields[3].length()), Long.parseLong(fields[3]));
    }
  }

  @Override
  public int run(String[] args) {
    Pipeline pipeline = new MRPipeline(Branches.class, getConf());
    PCollection<String> sales = pipeline.readTextFile(args[0]);
    sales
        .parallelDo(new ByCustomer(), Writables.tableOf(Writables.strings(), Writables.longs()))
        .groupByKey(2)
        .combineValues(Aggregators.SUM_LONGS())
        .write(To.textFile(args[1] + "/customers"));
    sales
        .parallelDo(
            new ByDayAndDigits(),
            Writables.tableOf(
                Writables.pairs(Writables.strings(), Writables.ints()), Writables.longs()))
        .groupByKey(1)
        .combineValues(Aggregators.SUM_LONGS())
        .write(To.textFile(args[1] + "/days"));
    return pipeline.done().succeeded() ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new Branches(), args));
  }
}
