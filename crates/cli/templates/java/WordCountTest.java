package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.ToolRunner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WordCountTest {
  /** Runs the whole job in this JVM, so breakpoints in the mapper and the reducer work. */
  @Test
  void countsEachWord(@TempDir Path directory) throws Exception {
    Path input = Files.writeString(directory.resolve("input"), "to be or\nnot to be");
    Path output = directory.resolve("output");
    Configuration conf = new Configuration();
    conf.set("hadoop.tmp.dir", directory.resolve("tmp").toString());

    assertEquals(0, ToolRunner.run(conf, new WordCount(), new String[] {input.toString(), output.toString()}));
    assertEquals("be\t2\nnot\t1\nor\t1\nto\t2\n", Files.readString(output.resolve("part-r-00000")));
  }
}
