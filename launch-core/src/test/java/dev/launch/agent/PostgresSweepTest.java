package dev.launch.agent;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.support.TestPostgres;
import java.io.IOException;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;

class PostgresSweepTest extends SweepTest {
  private static TestPostgres postgres;
  private final HikariDataSource pool = new HikariDataSource();

  @BeforeAll
  static void startPostgres() throws IOException {
    postgres = new TestPostgres();
  }

  @AfterAll
  static void stopPostgres() {
    postgres.close();
  }

  @Override
  RunQueue newQueue() throws SQLException {
    pool.setJdbcUrl(postgres.newSchema());
    return RunQueue.postgres(pool);
  }

  @AfterEach
  @Override
  void close() throws Exception {
    super.close();
    pool.close();
  }
}
