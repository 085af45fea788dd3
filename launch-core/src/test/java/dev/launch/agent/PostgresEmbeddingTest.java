package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.LaunchException;
import dev.launch.RunSpecTest;
import dev.launch.support.Eventually;
import dev.launch.support.Interceptors;
import dev.launch.support.TestPostgres;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The queue inside its host's transactions and connection pool. */
class PostgresEmbeddingTest extends EmbeddingTest {
  @AutoClose private static final TestPostgres postgres = TestPostgres.start();
  @AutoClose private final HikariDataSource pool = new HikariDataSource();

  @Override
  protected RunQueue newQueue() throws SQLException {
    pool.setJdbcUrl(postgres.newSchema());
    pool.setMaximumPoolSize(4);
    TestPostgres.execute(pool.getJdbcUrl(), "CREATE TABLE bills (id text)");
    return RunQueue.postgres(pool);
  }

  private static void run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private long bills() {
    try (Connection connection = pool.getConnection();
        ResultSet count = connection.createStatement().executeQuery("SELECT count(*) FROM bills")) {
      count.next();
      return count.getLong(1);
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  private Connection transaction() throws SQLException {
    Connection connection = pool.getConnection();
    connection.setAutoCommit(false);
    return connection;
  }

  @Test
  void anItemExistsOnlyIfItsTransactionCommitsWhichAFailedEnqueueDoesNotSpoil() throws Exception {
    queue.enqueue(spec("taken"));
    try (Connection connection = transaction()) {
      queue.enqueue(connection, RunSpecTest.withLaterSettings(spec("undone")));
      connection.rollback();

      queue.enqueue(connection, RunSpecTest.withLaterSettings(spec("kept")));
      assertThatThrownBy(
              () -> queue.enqueue(connection, spec("taken").toBuilder().args("1").build()))
          .hasFieldOrPropertyWithValue("reason", LaunchException.Reason.ID_CONFLICT);
      run(connection, "INSERT INTO bills VALUES ('kept')");
      assertThat(queue.item("kept")).isEmpty();
      connection.commit();
    }

    assertThat(queue.items(ItemQuery.all())).map(QueueItem::id).containsExactly("taken", "kept");
    assertThat(RunQueue.postgres(pool).item("kept").orElseThrow().spec().code()).isPresent();
    assertThat(bills()).isOne();
  }

  @Test
  void anItemsCompletionWaitsForItsCommit() throws Exception {
    try (Connection connection = transaction()) {
      CompletableFuture<QueueItem> end = queue.enqueue(connection, spec("x")).completion();
      CompletableFuture<QueueItem> later = queue.enqueue(spec("later")).completion();
      queue.cancel("later");
      assertThat(later).succeedsWithin(Eventually.PATIENCE);
      connection.commit();
      queue.cancel("x");

      assertThat(end).succeedsWithin(Eventually.PATIENCE);
    }
  }

  @Test
  void withEveryConnectionTakenOnesOwnWorksAndAnyOtherNamesThePool() throws Exception {
    for (int index = 0; index < 4; index++) {
      assertThat(queue.enqueue(closing(transaction()), spec("x" + index)).id())
          .isEqualTo("x" + index);
    }

    assertThatThrownBy(() -> queue.enqueue(spec("y")))
        .hasMessageContaining("its pool gave no connection");
  }

  @Test
  void aHandlersWritesHappenOnceThoughItFailsInEveryWay() {
    AtomicInteger calls = new AtomicInteger();
    closing(
        queue.onEnded(
            "billing",
            (connection, item) -> {
              run(connection, "INSERT INTO bills VALUES ('x')");
              switch (calls.incrementAndGet()) {
                case 1 -> connection.commit();
                case 2 ->
                    assertThatThrownBy(() -> run(connection, "SELECT nonsense"))
                        .isInstanceOf(SQLException.class);
                case 3 -> run(connection, "SELECT pg_terminate_backend(pg_backend_pid())");
                default -> {}
              }
            }));
    queue.cancel(queue.enqueue(spec("x")).id());

    eventually(() -> assertThat(bills()).isPositive());
    assertThat(calls).hasValue(4);
    assertThat(bills()).isOne();
  }

  @Test
  void aConnectionToAServerThatHasBecomeReadOnlyIsGivenUp() throws Exception {
    List<Connection> all = new ArrayList<>();
    for (int index = 0; index < 4; index++) {
      all.add(pool.getConnection());
      run(all.get(index), "SET default_transaction_read_only = on");
    }
    for (Connection connection : all) {
      connection.close();
    }

    assertThatThrownBy(() -> queue.enqueue(spec("x"))).hasMessageContaining("read-only");
    eventually(() -> assertThatCode(() -> queue.enqueue(spec("x"))).doesNotThrowAnyException());
  }

  /** PgBouncer gives the next transaction another session, which lacks the prepared statements. */
  @Test
  void aLostPreparedStatementSaysWhatToSet() {
    AtomicBoolean lost = new AtomicBoolean();
    RunQueue behind =
        RunQueue.postgres(
            Interceptors.before(
                DataSource.class,
                pool,
                (method, arguments) -> {
                  if (lost.get()) {
                    throw new SQLException("prepared statement \"S_908\" does not exist", "26000");
                  }
                }));
    lost.set(true);

    assertThatThrownBy(() -> behind.enqueue(spec("x"))).hasMessageContaining("prepareThreshold=0");
  }
}
