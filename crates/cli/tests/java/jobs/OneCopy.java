package jobs;

import java.io.IOException;
import java.net.URL;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Needs one copy of each class: one initialiser may run only once, and Avro finds a record's class by its name. */
public final class OneCopy extends Base {
  /** As Avro generates it. */
  public static final class Point extends SpecificRecordBase {
    private static final long serialVersionUID = 1;
    public static final Schema SCHEMA$ =
        SchemaBuilder.record("Point").namespace("jobs.OneCopy").fields().requiredInt("x").endRecord();
    private static final SpecificData MODEL$ = new SpecificData();
    private int x;

    @Override
    public SpecificData getSpecificData() {
      return MODEL$;
    }

    @Override
    public Schema getSchema() {
      return SCHEMA$;
    }

    @Override
    public Object get(int field) {
      return x;
    }

    @Override
    public void put(int field, Object value) {
      x = (Integer) value;
    }
  }

  static final class Decode extends Telling {
    static {
      URL.setURLStreamHandlerFactory(protocol -> null);
    }

    @Override
    String tell(Context context) throws IOException {
      SpecificDatumReader<Point> reader = new SpecificDatumReader<>(Point.SCHEMA$);
      Point point = reader.read(null, DecoderFactory.get().binaryDecoder(new byte[] {14}, null));
      return "x " + point.x;
    }
  }

  @Override
  void define(Job job) {
    job.setMapperClass(Decode.class);
    job.setReducerClass(IntSumReducer.class);
  }
}
