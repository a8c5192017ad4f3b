package bench.avro;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;

/** {@code Show FILE...}: prints each record after the name of its file. */
public final class Show {
  private Show() {}

  public static void main(String[] files) throws IOException {
    try (PrintWriter out = new PrintWriter(System.out)) {
      for (String file : files) {
        try (DataFileReader<GenericRecord> reader =
            new DataFileReader<>(new File(file), new GenericDatumReader<>())) {
          for (GenericRecord record : reader) {
            out.println(file + " " + record);
          }
        }
      }
    }
  }
}
