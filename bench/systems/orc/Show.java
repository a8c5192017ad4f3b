package bench.orc;

import java.io.IOException;
import java.io.PrintWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.NullWritable;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.orc.mapred.OrcMapredRecordReader;
import org.apache.orc.mapred.OrcStruct;

/** {@code Show FILE...}: prints each row after the name of its file. */
public final class Show {
  private Show() {}

  public static void main(String[] files) throws IOException {
    Configuration conf = new Configuration();
    try (PrintWriter out = new PrintWriter(System.out)) {
      for (String file : files) {
        try (Reader reader = OrcFile.createReader(new Path(file), OrcFile.readerOptions(conf));
            OrcMapredRecordReader<OrcStruct> rows =
                new OrcMapredRecordReader<>(reader, reader.options()) {}) {
          OrcStruct row = rows.createValue();
          while (rows.next(NullWritable.get(), row)) {
            out.println(file + " " + row);
          }
        }
      }
    }
  }
}
