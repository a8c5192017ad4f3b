package howdah;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;

/** Refuses the files that Hadoop's line formats would read as nonsense without a word. */
final class LineInput {
  private static final Pattern FORMATS =
      Pattern.compile("org\\.apache\\.hadoop\\.mapred.*\\.(Text|KeyValueText|NLine|CombineText)InputFormat");
  private static final int TAR_MAGIC = 257;
  private static final int HEAD = TAR_MAGIC + 8;
  /** A file's first bytes, as Latin-1, and what they mean. */
  private static final String[][] SIGNS = {
    {"\u00ff\u00fe", "UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8"},
    {"\u00fe\u00ff", "UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8"},
    {"PK\3\4", "a zip archive; unpack it"},
    {"\037\213\010", "gzip data; give it the suffix .gz"},
    {"(\u00b5/\u00fd", "Zstandard data; give it the suffix .zst"},
    {"\u00fd7zXZ\0", "xz data, for which Hadoop has no codec; unpack it"},
    {"SEQ\6", "a SequenceFile; use SequenceFileInputFormat"},
  };

  private final JobConf conf;
  private CompressionCodecFactory codecs;

  LineInput(JobConf conf) {
    this.conf = conf;
  }

  /** The job's input format. */
  Class<?> format() {
    return conf.getUseNewMapper()
        ? conf.getClass(MRJobConfig.INPUT_FORMAT_CLASS_ATTR, TextInputFormat.class)
        : conf.getClass("mapred.input.format.class", org.apache.hadoop.mapred.TextInputFormat.class);
  }

  void check(Path file, Class<?> format) throws IOException {
    if (!FORMATS.matcher(format.getName()).matches() || !conf.getBoolean("howdah.java.check-input", true)) {
      return;
    }
    String head = head(file);
    boolean tar = head.startsWith("ustar\0", TAR_MAGIC) || head.startsWith("ustar  \0", TAR_MAGIC);
    String kind = tar ? "a tar archive; unpack it" : null;
    for (String[] sign : SIGNS) {
      kind = head.startsWith(sign[0]) ? sign[1] : kind;
    }
    if (kind != null) {
      throw new IOException(format.getSimpleName() + " cannot read " + file + ", which is " + kind);
    }
  }

  private String head(Path file) {
    CompressionCodec codec = null;
    if (file.getName().contains(".")) {
      codecs = codecs == null ? new CompressionCodecFactory(conf) : codecs;
      codec = codecs.getCodec(file);
    }
    try (InputStream stored = file.getFileSystem(conf).open(file, 4096);
        InputStream in = codec == null ? stored : codec.createInputStream(stored)) {
      byte[] head = new byte[HEAD];
      int length = 0;
      for (int count; length < HEAD && (count = in.read(head, length, HEAD - length)) > 0; ) {
        length += count;
      }
      return new String(head, 0, length, StandardCharsets.ISO_8859_1);
    } catch (IOException | RuntimeException forTheTaskToReport) {
      return "";
    }
  }
}
