package dev.launch.internal.collect;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.agent.LogStore;
import dev.launch.agent.Placement;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import dev.launch.internal.metrics.Curves;
import dev.launch.internal.store.MemoryStore;
import dev.launch.internal.store.Store;
import dev.launch.internal.store.postgres.PostgresStore;
import dev.launch.support.TestPostgres;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AttemptOutputTest {
  @Test
  void compactedMetricsSayTheSameAndALostLeaseStoresNothing(@TempDir Path logs) throws Exception {
    try (TestPostgres postgres = new TestPostgres();
        HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(postgres.newSchema());
      check(new PostgresStore(pool), logs.resolve("a"));
    }
    check(new MemoryStore(System::nanoTime), logs.resolve("b"));
  }

  private static void check(Store store, Path folder) {
    Item item = Item.of(RunSpec.builder().id("x").image("i").build(), Placement.defaults(), "");
    Lease lease = store.insert(List.of(item), true, null).get(0).lease();
    List<LogLine> lines =
        IntStream.range(1, 521)
            .mapToObj(
                step ->
                    LogLine.builder(
                            Instant.ofEpochSecond(step),
                            (step % 7 == 0
                                    ? "launch-report: {'val': 1, 'out': '%d'}"
                                    : "launch-report: {'step': %d, 'loss': nan}")
                                .formatted(step))
                        .cursor(() -> "c" + step)
                        .build())
            .toList();
    AttemptOutput output = output(store, null, lease, 1, false);
    for (LogLine line : lines) {
      output.rest();
      output.add(line);
      output.flush();
    }

    List<Store.Chunk> chunks = store.metrics().chunks("x", 1);
    assertThat(chunks).hasSizeLessThan(30);
    Curves curves = MetricChunks.join(chunks, null);
    assertThat(curves.toMetrics()).isEqualTo(Metrics.read(lines.stream(), List.of()));
    assertThat(output(store, null, lease, 1, true).rest().cursor()).contains("c520");

    // If the log went on without its reports, the next agent would never read them.
    LogStore logs = LogStore.directory(folder);
    AttemptOutput late = output(store, logs, new Lease("x", 0, 7), 2, false);
    late.rest();
    late.add(lines.get(0));
    assertThat(late.flush()).isFalse();
    assertThat(logs.cursor("x", 2)).isEmpty();
  }

  private static AttemptOutput output(
      Store store, LogStore logs, Lease lease, int attempt, boolean takenOver) {
    LogReaders readers = new LogReaders(Duration.ofSeconds(1), 0);
    return new AttemptOutput(
        new StoredReports(readers, store.metrics(), lease, attempt, null, takenOver),
        logs,
        Instant.EPOCH,
        List.of(),
        true);
  }
}
