package dev.launch.examples.soak;

import dev.launch.agent.RunQueue;
import dev.launch.support.TestPostgres;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** A table of the orchestrator's own, which gets a row each time that an end is handled. */
final class HandledEnds {
  static final String NAME = "soak";

  static final RunQueue.EndHandler HANDLER =
      (connection, item) -> {
        try (PreparedStatement insert =
            connection.prepareStatement("INSERT INTO handled_ends VALUES (?)")) {
          insert.setString(1, item.id());
          insert.executeUpdate();
        }
      };

  private HandledEnds() {}

  /** Makes the table, and has the queue keep ends from now on. */
  static void prepare(String url, RunQueue queue) throws SQLException {
    TestPostgres.execute(url, "CREATE TABLE handled_ends (id text)");
    queue.onEnded(NAME, HANDLER).close();
  }

  static Map<String, Integer> countsByItem(String url) throws SQLException {
    Map<String, Integer> counts = new HashMap<>();
    try (Connection connection = DriverManager.getConnection(url);
        PreparedStatement select = connection.prepareStatement("SELECT id FROM handled_ends");
        ResultSet rows = select.executeQuery()) {
      while (rows.next()) {
        counts.merge(rows.getString(1), 1, Integer::sum);
      }
    }
    return counts;
  }
}
