import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.ByteWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.ShortWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.VIntWritable;
import org.apache.hadoop.io.VLongWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.lib.HashPartitioner;
import org.apache.hadoop.mapred.lib.KeyFieldBasedComparator;
import org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner;
import org.apache.hadoop.typedbytes.TypedBytesWritable;
import org.apache.hadoop.typedbytes.TypedBytesWritableOutput;

/**
 * Answers the requests in the file "requests" with Hadoop's own classes. A request is a line of words with tabs between
 * them: a command, a file, an argument, and settings. The answer to request N goes to the file "answer-N".
 */
public final class Oracle {
    private static final int REDUCERS = 1009;
    private static final HexFormat HEX = HexFormat.of();

    private Oracle() {}

    /** Takes no arguments. */
    public static void main(String[] args) throws IOException {
        List<String> requests = Files.readAllLines(Paths.get("requests"));
        JobConf defaults = new JobConf();
        for (int i = 0; i < requests.size(); i++) {
            String[] words = requests.get(i).split("\t", -1);
            JobConf conf = new JobConf(defaults);
            for (int w = 3; w < words.length; w += 2) {
                conf.set(words[w], words[w + 1].translateEscapes());
            }
            try (PrintWriter out = new PrintWriter("answer-" + i, StandardCharsets.UTF_8)) {
                switch (words[0]) {
                    case "read" -> read(conf, words[1], Long.parseLong(words[2]), out);
                    case "compress" -> compress(conf, words[1], words[2]);
                    case "sequence" -> sequence(conf, words[1], words[2]);
                    case "writables" -> writables(conf, words[1], words[2], out);
                    case "partition" -> partition(conf, words[1], out);
                    case "compare" -> compare(conf, words[1], out);
                    default -> throw new IllegalArgumentException(words[0]);
                }
            }
        }
    }

    /** Prints the start of the split, the key and the value of each record. */
    private static void read(JobConf conf, String file, long size, PrintWriter out) throws IOException {
        long length = Files.size(Paths.get(file));
        InputFormat<?, ?> format = conf.getInputFormat();
        for (long start = 0; start < length; start += size) {
            FileSplit split = new FileSplit(new Path(file), start, Math.min(size, length - start), new String[0]);
            print(start, format.getRecordReader(split, conf, Reporter.NULL), out);
        }
    }

    private static <K, V> void print(long start, RecordReader<K, V> reader, PrintWriter out) throws IOException {
        try (reader) {
            K key = reader.createKey();
            V value = reader.createValue();
            while (reader.next(key, value)) {
                out.println(start + "\t" + key + "\t" + value);
            }
        }
    }

    /** Compresses a file with the codec of the target's suffix: half in small writes, half in one large write. */
    private static void compress(JobConf conf, String file, String target) throws IOException {
        byte[] bytes = Files.readAllBytes(Paths.get(file));
        CompressionCodec codec = new CompressionCodecFactory(conf).getCodec(new Path(target));
        try (OutputStream out = codec.createOutputStream(new FileOutputStream(target))) {
            int at = 0;
            for (; at + 40 < bytes.length / 2; at += 40) {
                out.write(bytes, at, 40);
            }
            out.write(bytes, at, bytes.length - at);
        }
    }

    private static SequenceFile.Writer create(JobConf conf, String file, Class<?> key) throws IOException {
        SequenceFile.Metadata metadata = new SequenceFile.Metadata();
        metadata.set(new Text("made by"), new Text("Hadoop"));
        CompressionCodec codec = new CompressionCodecFactory(conf).getCodecByName(conf.get("codec", "default"));
        return SequenceFile.createWriter(
                conf,
                SequenceFile.Writer.file(FileSystem.getLocal(conf).makeQualified(new Path(file))),
                SequenceFile.Writer.keyClass(key),
                SequenceFile.Writer.valueClass(Text.class),
                SequenceFile.Writer.metadata(metadata),
                SequenceFile.Writer.syncInterval(2000),
                SequenceFile.Writer.compression(SequenceFile.getDefaultCompressionType(conf), codec));
    }

    /** Stores the lines of a file in a SequenceFile, by their numbers. */
    private static void sequence(JobConf conf, String file, String target) throws IOException {
        try (SequenceFile.Writer writer = create(conf, target, LongWritable.class)) {
            long number = 0;
            for (String line : Files.readAllLines(Paths.get(file))) {
                writer.append(new LongWritable(number++), new Text(line));
            }
        }
    }

    private static WritableComparable<?> writable(String type, long n) {
        return switch (type) {
            case "Text" -> new Text("é" + n);
            case "Bytes" -> new BytesWritable(new byte[] {(byte) n, (byte) (n >> 8)});
            case "Boolean" -> new BooleanWritable(n > 0);
            case "Byte" -> new ByteWritable((byte) n);
            case "Short" -> new ShortWritable((short) n);
            case "Int" -> new IntWritable((int) n);
            case "Long" -> new LongWritable(n);
            case "VInt" -> new VIntWritable((int) n);
            case "VLong" -> new VLongWritable(n);
            case "Float" -> new FloatWritable((short) n / 7f);
            case "Double" -> new DoubleWritable((int) n / 7e6);
            case "TypedBytes" -> typed(n);
            default -> NullWritable.get();
        };
    }

    private static TypedBytesWritable typed(long n) {
        TypedBytesWritable typed = new TypedBytesWritable();
        typed.setValue(new ArrayList<>(List.of(n, "x", List.of(1.5, n > 0), Map.of((int) n, 2f))));
        return typed;
    }

    /**
     * Stores keys of one type in a SequenceFile, in their sort order. Prints their text, partition and typed bytes.
     */
    private static void writables(JobConf conf, String target, String type, PrintWriter out) throws IOException {
        List<WritableComparable<?>> keys = new ArrayList<>();
        for (int i = 0; i < 128; i++) {
            keys.add(writable(type, (i * 0x9e3779b97f4a7c15L) >> (i % 64)));
        }
        keys.sort(new WritableComparator() {}::compare);
        try (SequenceFile.Writer writer = create(conf, target, keys.get(0).getClass())) {
            for (Writable key : keys) {
                writer.append(key, new Text());
                ByteArrayOutputStream typed = new ByteArrayOutputStream();
                new TypedBytesWritableOutput(new DataOutputStream(typed)).write(key);
                int partition = new HashPartitioner<Writable, Text>().getPartition(key, null, REDUCERS);
                out.println(key + "\t" + partition + "\t" + HEX.formatHex(typed.toByteArray()));
            }
        }
    }

    private static List<Text> keys(String file) throws IOException {
        return Files.readAllLines(Paths.get(file)).stream()
                .map(line -> new Text(HEX.parseHex(line)))
                .toList();
    }

    /** Prints the partition of each key. */
    private static void partition(JobConf conf, String file, PrintWriter out) throws IOException {
        KeyFieldBasedPartitioner<Text, Text> partitioner = new KeyFieldBasedPartitioner<>();
        partitioner.configure(conf);
        keys(file).forEach(key -> out.println(partitioner.getPartition(key, null, REDUCERS)));
    }

    /** Prints how each key compares with the next. */
    private static void compare(JobConf conf, String file, PrintWriter out) throws IOException {
        KeyFieldBasedComparator<Text, Text> comparator = new KeyFieldBasedComparator<>();
        comparator.configure(conf);
        List<Text> keys = keys(file);
        for (int i = 1; i < keys.size(); i++) {
            byte[] a = WritableUtils.toByteArray(keys.get(i - 1));
            byte[] b = WritableUtils.toByteArray(keys.get(i));
            out.println(Integer.signum(comparator.compare(a, 0, a.length, b, 0, b.length)));
        }
    }
}
