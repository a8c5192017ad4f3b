package bench.examples;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.TreeMap;

/** {@code CheckPageviews URL}: fails unless dbcount's counts are those that the database makes. */
public final class CheckPageviews {
  private CheckPageviews() {}

  private static Map<String, Long> counts(Statement statement, String query) throws SQLException {
    Map<String, Long> counts = new TreeMap<>();
    try (ResultSet rows = statement.executeQuery(query)) {
      while (rows.next()) {
        counts.put(rows.getString(1), rows.getLong(2));
      }
    }
    return counts;
  }

  public static void main(String[] args) throws SQLException {
    try (Connection connection = DriverManager.getConnection(args[0]);
        Statement statement = connection.createStatement()) {
      Map<String, Long> written = counts(statement, "SELECT url, pageview FROM Pageview");
      Map<String, Long> wanted = counts(statement, "SELECT url, COUNT(*) FROM HAccess GROUP BY url");
      if (written.isEmpty() || !written.equals(wanted)) {
        throw new IllegalStateException("the job wrote " + written + ", not " + wanted);
      }
      System.out.println("Each page has the number of its accesses");
    }
  }
}
