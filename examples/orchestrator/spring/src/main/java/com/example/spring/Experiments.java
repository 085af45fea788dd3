package com.example.spring;

import dev.launch.RunSpec;
import dev.launch.Subscription;
import dev.launch.agent.RunQueue;
import java.sql.PreparedStatement;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/**
 * Keeps a table of its own in step with the queue: a row and its item exist together or not at all.
 */
public class Experiments implements AutoCloseable {
  private final JdbcTemplate jdbc;
  private final RunQueue queue;
  private final Subscription ends;

  public Experiments(JdbcTemplate jdbc, RunQueue queue) {
    this.jdbc = jdbc;
    this.queue = queue;
    jdbc.execute(
        "CREATE TABLE IF NOT EXISTS experiments (name text PRIMARY KEY, item text, state text)");
    // Every replica does this, and each end is handled by one of them.
    ends =
        queue.onEnded(
            "experiments",
            (connection, item) -> {
              try (PreparedStatement update =
                  connection.prepareStatement("UPDATE experiments SET state = ? WHERE item = ?")) {
                update.setString(1, item.state().name());
                update.setString(2, item.id());
                update.executeUpdate();
              }
            });
  }

  /** If the name is taken, the insert fails, and the item is rolled back with it. */
  @Transactional
  public void start(String name, RunSpec spec) {
    // JdbcTemplate hands out the connection of Spring's transaction.
    String item =
        jdbc.execute(
            (ConnectionCallback<String>) connection -> queue.enqueue(connection, spec).id());
    jdbc.update("INSERT INTO experiments VALUES (?, ?, 'OPEN')", name, item);
  }

  @Override
  public void close() {
    ends.close();
  }
}
