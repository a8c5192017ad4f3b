package bench.lucene;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.MultiTerms;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.StoredFields;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.store.FSDirectory;

/** {@code Show SHARD...}: prints each shard's ids, then each term's documents and frequencies. */
public final class Show {
  private Show() {}

  private static void print(IndexReader reader, PrintWriter out) throws IOException {
    StoredFields stored = reader.storedFields();
    for (int document = 0; document < reader.maxDoc(); document++) {
      out.println(stored.document(document).get("id"));
    }
    TermsEnum terms = MultiTerms.getTerms(reader, "text").iterator();
    while (terms.next() != null) {
      out.print(terms.term().utf8ToString());
      PostingsEnum postings = terms.postings(null);
      while (postings.nextDoc() != PostingsEnum.NO_MORE_DOCS) {
        out.print(" " + postings.docID() + ":" + postings.freq());
      }
      out.println();
    }
  }

  public static void main(String[] shards) throws IOException {
    try (PrintWriter out = new PrintWriter(System.out)) {
      for (String shard : shards) {
        try (FSDirectory directory = FSDirectory.open(Path.of(shard));
            IndexReader reader = DirectoryReader.open(directory)) {
          print(reader, out);
        }
      }
    }
  }
}
