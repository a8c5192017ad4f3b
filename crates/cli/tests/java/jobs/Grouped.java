package jobs;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** For each first word, the lengths of its lines in falling order: a custom key, partitioner and grouping. */
public final class Grouped extends Base {
  static final class Key implements WritableComparable<Key> {
    String word;
    int length;

    @Override
    public void write(DataOutput out) throws IOException {
      out.writeUTF(word);
      out.writeInt(length);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      word = in.readUTF();
      length = in.readInt();
    }

    @Override
    public int compareTo(Key other) {
      return word.equals(other.word) ? other.length - length : word.compareTo(other.word);
    }
  }

  static final class Lengths extends Mapper<Object, Text, Key, IntWritable> {
    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      Key key = new Key();
      key.word = line.toString().split(" ")[0];
      key.length = line.getLength();
      context.write(key, new IntWritable(1));
    }
  }

  static final class ByWord extends WritableComparator {
    ByWord() {
      super(Key.class, true);
    }

    @Override
    @SuppressWarnings("rawtypes")
    public int compare(WritableComparable left, WritableComparable right) {
      return ((Key) left).word.compareTo(((Key) right).word);
    }
  }

  static final class WordPartitioner extends Partitioner<Key, IntWritable> {
    @Override
    public int getPartition(Key key, IntWritable value, int partitions) {
      return Math.floorMod(key.word.hashCode(), partitions);
    }
  }

  static final class Listing extends Reducer<Key, IntWritable, Text, IntWritable> {
    @Override
    protected void reduce(Key key, Iterable<IntWritable> counts, Context context)
        throws IOException, InterruptedException {
      StringBuilder lengths = new StringBuilder(key.word);
      int total = 0;
      for (IntWritable count : counts) {
        lengths.append((" " + key.length).repeat(count.get()));
        total += count.get();
      }
      context.write(new Text(lengths.toString()), new IntWritable(total));
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Lengths.class);
    job.setMapOutputKeyClass(Key.class);
    job.setPartitionerClass(WordPartitioner.class);
    job.setGroupingComparatorClass(ByWord.class);
    job.setCombinerClass(IntSumReducer.class);
    job.setReducerClass(Listing.class);
    job.setNumReduceTasks(2);
  }
}
