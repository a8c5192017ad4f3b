package bench.parquet;

import java.io.IOException;
import java.io.PrintWriter;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.example.GroupReadSupport;

/** {@code Show FILE...}: prints each row after the name of its file, which names the codec. */
public final class Show {
  private Show() {}

  public static void main(String[] files) throws IOException {
    try (PrintWriter out = new PrintWriter(System.out)) {
      for (String file : files) {
        try (ParquetReader<Group> reader =
            ParquetReader.builder(new GroupReadSupport(), new Path(file)).build()) {
          for (Group row = reader.read(); row != null; row = reader.read()) {
            out.println(file + " " + row.toString().replace('\n', ' '));
          }
        }
      }
    }
  }
}
