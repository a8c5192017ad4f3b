package howdah;

import java.io.Closeable;
import java.io.IOException;

/** What tasks that run one after another hand on: memory that has been touched already, and a link to the engine. */
final class Buffers implements Closeable {
  final Bytes frame = new Bytes();
  /** For the combiner. */
  final Groups combining = new Groups(true);
  /** For keys that only their comparator can order. */
  final Groups sorting = new Groups(false);
  private Link link;

  Link link() throws IOException {
    if (link == null) {
      link = Session.connect();
    }
    return link;
  }

  @Override
  public void close() throws IOException {
    if (link != null) {
      link.close();
    }
  }
}
