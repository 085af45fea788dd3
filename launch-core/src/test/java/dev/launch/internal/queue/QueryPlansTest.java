package dev.launch.internal.queue;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunSpec;
import dev.launch.agent.ItemQuery;
import dev.launch.agent.ItemState;
import dev.launch.agent.RunQueue;
import dev.launch.support.TestPostgres;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Counts the rows that PostgreSQL reads for a call, which must not grow with the queue. */
class QueryPlansTest {
  private static final int ITEMS = 5000;
  private static final Duration LEASE = Duration.ofHours(1);

  /** Copies the first item, with a state and whether that has ended. */
  private static final String FILL =
      """
      INSERT INTO launch_items (id, queue, priority, runner, group_name, format, spec, state, ended, progress)
      SELECT '%1$s-' || n, queue, priority, runner, group_name, format, spec, '%1$s', %2$b, progress
      FROM launch_items, generate_series(1, %3$d) n WHERE id = 'first'
      """;

  private static TestPostgres postgres;

  /** When PostgreSQL last took the table's statistics. */
  enum Analyzed {
    NEVER,
    BEFORE_THE_BURST,
    AFTER_THE_BURST
  }

  @BeforeAll
  static void startPostgres() throws IOException {
    postgres = new TestPostgres();
  }

  @AfterAll
  static void stopPostgres() {
    postgres.close();
  }

  @ParameterizedTest
  @EnumSource
  void afterABurstOfItemsNoCallReadsThemAll(Analyzed analyzed) throws Exception {
    String url = postgres.newSchema();
    RunQueue queue = RunQueue.postgres(TestPostgres.dataSource(url));
    TestPostgres.execute(url, "ALTER TABLE launch_items SET (autovacuum_enabled = false)");
    queue.enqueue(RunSpec.builder().id("first").image("train").build());
    TestPostgres.execute(url, FILL.formatted("FINISHED", true, ITEMS));
    if (analyzed == Analyzed.BEFORE_THE_BURST) {
      TestPostgres.execute(url, "ANALYZE launch_items");
    }
    TestPostgres.execute(url, FILL.formatted("WAITING", false, ITEMS));
    if (analyzed == Analyzed.AFTER_THE_BURST) {
      TestPostgres.execute(url, "ANALYZE launch_items");
    }

    Store store = new PostgresStore(TestPostgres.dataSource(url));
    Store.Limits limits = store.limits();
    RunnerStates well = RunnerStates.ALL_WELL;
    List<Lease> held = store.claim("default", 8, LEASE, well).stream().map(Row::lease).toList();
    List<Lease> next =
        limits.nextInLine("default", well, 0, 8).stream().map(Store.Demand::lease).toList();
    limits.setLimit("default", null);
    ItemQuery page = ItemQuery.all().pageSize(8);
    Map<String, Callable<?>> calls = new LinkedHashMap<>();
    calls.put("admit", () -> limits.admit("default", 0, next, LEASE));
    calls.put("claim", () -> store.claim("default", 8, LEASE, well));
    calls.put("claimStopped", () -> store.claimStopped("default", 8, LEASE));
    calls.put("renew", () -> store.renew(held, LEASE));
    calls.put("counted", () -> limits.counted("default"));
    calls.put("claimCounted", () -> limits.claimCounted("default", 8, LEASE, well));
    calls.put("nextInLine", () -> limits.nextInLine("default", well, 0, 64));
    calls.put("page of the newest", () -> queue.items(page.newestFirst()));
    calls.put("page of a queue", () -> queue.items(page.queue("default")));
    calls.put("page of the open", () -> queue.items(page.notEnded()));
    calls.put("page of the waiting", () -> queue.items(page.state(ItemState.WAITING)));
    if (analyzed != Analyzed.NEVER) {
      calls.put("page with two filters", () -> queue.items(page.queue("default").notEnded()));
    }

    Map<String, Long> rowsRead = new LinkedHashMap<>();
    for (Map.Entry<String, Callable<?>> call : calls.entrySet()) {
      long before = rowsReadSoFar(url);
      call.getValue().call();
      rowsRead.put(call.getKey(), rowsReadSoFar(url) - before);
    }
    assertThat(rowsRead.get("claim")).isGreaterThanOrEqualTo(8);
    assertThat(rowsRead).allSatisfy((call, rows) -> assertThat(rows).as(call).isLessThan(200));
  }

  /** A session reports its counts as it ends, so this waits until there is no other. */
  private static long rowsReadSoFar(String url) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url)) {
      String others =
          "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
      eventually(() -> assertThat(number(connection, others)).isZero());
      return number(
          connection,
          "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relid = 'launch_items'::regclass");
    }
  }

  private static long number(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      result.next();
      return result.getLong(1);
    }
  }
}
