package dev.launch.bench;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.agent.ItemQuery;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import dev.launch.internal.store.Leases;
import dev.launch.internal.store.Store;
import dev.launch.internal.store.postgres.PostgresStore;
import dev.launch.support.TestPostgres;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What a page and a claim cost in PostgreSQL, with some items stored and with 100 times as many.
 */
final class QueueSizeBench {
  private static final int PAGE = 50;

  /**
   * Copies one item. The older half has ended, one in a hundred of them as failed. There are ten
   * queues, ten teams, and sweeps of 100.
   */
  private static final String FILL =
      """
      INSERT INTO launch_items (id, queue, priority, runner, group_name, spec, state, ended, progress, enqueued_at, labels, ended_at)
      SELECT 'item-' || n, 'queue-' || n %% 10, n %% 3, runner,
        CASE WHEN n <= 1000 THEN 'sweep-' || n / 100 ELSE '' END,
        replace(spec, 'some-team', 'team-' || n / 7 %% 10),
        CASE WHEN n > %1$d / 2 THEN 'WAITING' WHEN n %% 100 = 0 THEN 'FAILED' ELSE 'FINISHED' END,
        n <= %1$d / 2, progress, now() - (%1$d - n) * interval '1 second',
        replace(labels::text, 'some-team', 'team-' || n / 7 %% 10)::jsonb, CASE WHEN n <= %1$d / 2 THEN now() END
      FROM launch_items, generate_series(1, %1$d) n
      """;

  private static final Leases.Runners RUNNERS =
      new Leases.Runners(Set.of("default"), Set.of("default"), Set.of("default"));

  private record Filled(int size, RunQueue queue, Store store, QueueItem middle) {}

  private QueueSizeBench() {}

  static void measure(Bench bench) throws Exception {
    try (TestPostgres postgres = new TestPostgres();
        HikariDataSource few = new HikariDataSource();
        HikariDataSource many = new HikariDataSource()) {
      List<Filled> both =
          List.of(fill(postgres, few, bench.runs), fill(postgres, many, 100 * bench.runs));
      ItemQuery page = ItemQuery.all().pageSize(PAGE);
      Map<String, Function<Filled, List<?>>> calls = new LinkedHashMap<>();
      calls.put("A page of the newest", filled -> filled.queue().items(page.newestFirst()));
      calls.put(
          "A page from the middle", filled -> filled.queue().items(page.after(filled.middle())));
      calls.put(
          "A page of a queue's waiting items",
          filled -> filled.queue().items(page.queue("queue-3").state(ItemState.WAITING)));
      calls.put(
          "A page of failed items",
          filled -> filled.queue().items(page.state(ItemState.FAILED).newestFirst()));
      calls.put("A page by label", filled -> filled.queue().items(page.label("team", "team-1")));
      calls.put("A page of a sweep", filled -> filled.queue().items(page.sweep("sweep-0")));
      calls.put(
          "A claim",
          filled ->
              filled
                  .store()
                  .leases()
                  .claim(Map.of("queue-3", 1), 1, RUNNERS, Duration.ofHours(1))
                  .items());
      calls.forEach((name, call) -> compare(bench, name + " (ms)", both, call));
    }
  }

  private static Filled fill(TestPostgres postgres, HikariDataSource pool, int size)
      throws SQLException {
    String url = postgres.newSchema();
    pool.setJdbcUrl(url);
    RunQueue queue = RunQueue.postgres(pool);
    queue.enqueue(Fleet.spec("first").toBuilder().label("team", "some-team").build());
    TestPostgres.execute(url, FILL.formatted(size));
    TestPostgres.execute(url, "VACUUM ANALYZE launch_items");
    return new Filled(
        size, queue, new PostgresStore(pool), queue.item("item-" + size / 2).orElseThrow());
  }

  /** Reports medians. The two sizes take turns, so that both meet the same machine. */
  private static void compare(
      Bench bench, String name, List<Filled> both, Function<Filled, List<?>> call) {
    int rounds = Math.max(1, bench.runs / 25);
    long[][] nanos = new long[2][rounds];
    for (int round = 0; round < rounds; round++) {
      for (int side = 0; side < 2; side++) {
        long began = System.nanoTime();
        List<?> found = call.apply(both.get(side));
        nanos[side][round] = System.nanoTime() - began;
        Subject.check(!found.isEmpty() || both.get(side).size() < 1000);
      }
    }
    double[] millis =
        Stream.of(nanos)
            .mapToDouble(times -> LongStream.of(times).sorted().toArray()[rounds / 2] / 1e6)
            .toArray();
    bench.report(name, both.get(0).size() + " items", millis[0]);
    bench.report(name, both.get(1).size() + " items", millis[1]);
    bench.report(name, "ratio", millis[1] / millis[0]);
  }
}
