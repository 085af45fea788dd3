package dev.launch.agent;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.support.TestPostgres;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;

class PostgresSweepTest extends SweepTest {
  @AutoClose private static final TestPostgres postgres = TestPostgres.start();
  @AutoClose private final HikariDataSource pool = new HikariDataSource();

  @Override
  RunQueue newQueue() throws SQLException {
    pool.setJdbcUrl(postgres.newSchema());
    return RunQueue.postgres(pool);
  }
}
