package dev.launch.internal.store.postgres;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.support.TcpProxy;
import dev.launch.support.TestPostgres;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DatabaseTest {
  @AutoClose private static final TestPostgres postgres = TestPostgres.start();

  /**
   * With this option the driver has a statement described when it prepares it. From then on it
   * waits for the answers so far before it sends one whose rows may be large, so COMMIT comes late.
   */
  @Test
  void noLockOutlivesAFrozenCallerUnderStringtypeUnspecified() throws Exception {
    String url = postgres.newSchema();
    Database other = new Database(TestPostgres.dataSource(url));
    other.execute("CREATE TABLE names AS SELECT 'first' AS name");
    URI server = URI.create(url.substring("jdbc:".length()));
    try (HikariDataSource pool = new HikariDataSource();
        TcpProxy link = new TcpProxy(server.getPort())) {
      pool.setMaximumPoolSize(1);
      pool.setJdbcUrl(
          url.replace(server.getAuthority(), "127.0.0.1:" + link.port())
              + "&stringtype=unspecified&prepareThreshold=1&sslmode=disable");
      Database frozen = new Database(pool);
      String rename = "UPDATE names SET name = ?; SELECT name FROM names WHERE name = ?";
      frozen.execute(rename, "second", "");
      link.goSilentAfter("third");
      CompletableFuture<Void> unused =
          CompletableFuture.runAsync(() -> frozen.execute(rename, "third", ""));
      eventually(() -> assertThat(other.returnsRows("SELECT FROM names WHERE xmax <> 0")).isTrue());

      assertThat(other.query("DELETE FROM names RETURNING name", row -> row.getString(1)))
          .containsExactly("second");
    }
  }
}
