package dev.launch.internal.collect;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.agent.ItemState;
import dev.launch.agent.Placement;
import dev.launch.internal.queue.Lease;
import dev.launch.internal.queue.MemoryStore;
import dev.launch.internal.queue.PostgresStore;
import dev.launch.internal.queue.Row;
import dev.launch.internal.queue.Store;
import dev.launch.support.TestPostgres;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AttemptOutputTest {
  @Test
  void compactedMetricsSayTheSame() throws Exception {
    try (TestPostgres postgres = new TestPostgres();
        HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(postgres.newSchema());
      check(new PostgresStore(pool));
    }
    check(new MemoryStore(System::nanoTime));
  }

  private static void check(Store store) {
    Lease lease =
        store
            .insert(
                new Row(
                    new Lease("x", 0, 0),
                    Placement.defaults(),
                    "",
                    RunSpec.builder().image("i").build().toJson(),
                    null,
                    ItemState.WAITING,
                    null,
                    new Row.Saved("{}", "", "default", false),
                    Row.Times.UNSTORED,
                    ""))
            .lease();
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
    AttemptOutput output =
        new AttemptOutput(store.metrics(), null, lease, 1, List.of(), true, false);
    for (LogLine line : lines) {
      output.rest();
      output.add(line);
      output.flush();
    }

    List<Store.Chunk> chunks = store.metrics().chunks("x", 1);
    assertThat(chunks).hasSizeLessThan(30);
    assertThat(MetricChunks.merge(chunks)).isEqualTo(Metrics.read(lines.stream(), List.of()));
    assertThat(
            new AttemptOutput(store.metrics(), null, lease, 1, List.of(), true, true)
                .rest()
                .cursor())
        .contains("c520");
  }
}
