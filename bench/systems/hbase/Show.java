package bench.hbase;

import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileScanner;
import org.apache.hadoop.hbase.util.Bytes;

/** {@code Show FILE...}: prints the cells of HFiles, with the files in the order of their rows. */
public final class Show {
  private Show() {}

  public static void main(String[] files) throws IOException {
    Configuration conf = HBaseConfiguration.create();
    FileSystem local = FileSystem.getLocal(conf);
    Map<String, StringBuilder> byFirstRow = new TreeMap<>();
    for (String file : files) {
      try (HFile.Reader reader = HFile.createReader(local, new Path(file), conf);
          HFileScanner scanner = reader.getScanner(conf, false, false)) {
        StringBuilder cells = new StringBuilder();
        for (boolean more = scanner.seekTo(); more; more = scanner.next()) {
          cells.append(CellUtil.toString(scanner.getCell(), true)).append('\n');
        }
        byFirstRow.put(Bytes.toString(reader.getFirstRowKey().orElseThrow()), cells);
      }
    }
    for (StringBuilder cells : byFirstRow.values()) {
      System.out.println(cells);
    }
  }
}
