package dev.launch.agent;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.support.TestPostgres;
import dev.launch.sweep.SweepTest;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;

/** Runs on PostgreSQL the tests that add nothing for it. */
class OnPostgresTest {
  @AutoClose private static final TestPostgres postgres = TestPostgres.start();
  @AutoClose private final HikariDataSource pool = new HikariDataSource();

  private RunQueue onPostgres() throws SQLException {
    pool.setJdbcUrl(postgres.newSchema());
    return RunQueue.postgres(pool);
  }

  @Nested
  class Limits extends LimitsTest {
    @Override
    protected RunQueue newQueue() throws SQLException {
      return onPostgres();
    }
  }

  @Nested
  class Retries extends RetriesTest {
    @Override
    protected RunQueue newQueue() throws SQLException {
      return onPostgres();
    }
  }

  @Nested
  class KeptOutput extends KeptOutputTest {
    @Override
    protected RunQueue newQueue() throws SQLException {
      return onPostgres();
    }
  }

  @Nested
  class Sweeping extends SweepTest {
    @Override
    protected RunQueue newQueue() throws SQLException {
      return onPostgres();
    }
  }
}
