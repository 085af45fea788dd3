package dev.launch.internal.store;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunSpec;
import dev.launch.agent.ItemQuery;
import dev.launch.agent.ItemState;
import dev.launch.agent.RunQueue;
import dev.launch.internal.item.Amounts;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import dev.launch.internal.store.postgres.PostgresStore;
import dev.launch.support.TestPostgres;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Counts the rows that PostgreSQL reads for a call, which must not grow with the queue. */
class QueryPlansTest {
  private static final int ITEMS = 5000;
  private static final Duration LEASE = Duration.ofHours(1);

  /** Copies the first item, with a state and whether that has ended. */
  private static final String FILL =
      """
      INSERT INTO launch_items (id, queue, priority, runner, group_name, spec, state, ended, progress)
      SELECT '%1$s-' || n, queue, priority, runner, group_name, spec, '%1$s', %2$b, progress
      FROM launch_items, generate_series(1, %3$d) n WHERE id = 'first'
      """;

  @AutoClose private static final TestPostgres postgres = TestPostgres.start();

  /** When PostgreSQL last took the table's statistics. */
  enum Analyzed {
    NEVER,
    BEFORE_THE_BURST,
    AFTER_THE_BURST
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
    Leases leases = store.leases();
    Set<String> runners = Set.of("default");
    Leases.Runners well = new Leases.Runners(runners, runners, runners);
    Callable<Leases.Claim> claim = () -> leases.claim(Map.of("default", 8), 8, well, LEASE);
    List<Item> held = claim.call().items().stream().map(Leases.Claimed::item).toList();
    leases.setLimit("default", new Amounts(100, Map.of()));
    List<Lease> next =
        leases.line("default", well, 8).orElseThrow().waiting().stream()
            .map(Leases.Demand::lease)
            .toList();
    List<Leases.Write> writes =
        held.stream().map(item -> new Leases.Write(item, null, null)).toList();
    ItemQuery page = ItemQuery.all().pageSize(8);
    Map<String, Callable<?>> calls = new LinkedHashMap<>();
    calls.put(
        "admit",
        () ->
            leases.admit(
                "default", 0, Map.of(next.get(0), Amounts.NOTHING), Set.of(), next, LEASE));
    calls.put("claim under a limit", claim);
    calls.put("line", () -> leases.line("default", well, 64));
    calls.put("remove the limit", Executors.callable(() -> leases.setLimit("default", null)));
    calls.put("claim", claim);
    calls.put("renew", () -> leases.renew(held.stream().map(Item::lease).toList(), LEASE));
    calls.put("write", () -> leases.write(writes, List.of(), List.of(), LEASE));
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
    rowsRead.remove("remove the limit"); // looks at the whole queue, once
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
