package dev.launch.internal.collect;

import static dev.launch.support.Eventually.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.agent.LogStore;
import dev.launch.agent.Placement;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import dev.launch.internal.store.MemoryStore;
import dev.launch.internal.store.Store;
import dev.launch.internal.store.postgres.PostgresStore;
import dev.launch.support.Eventually;
import dev.launch.support.Interceptors;
import dev.launch.support.TestPostgres;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AttemptOutputTest {
  /** When each is stored by itself, a compaction is due after the 501st. */
  private static final List<LogLine> LINES = lines(520);

  private final LogReaders readers = new LogReaders(Duration.ofSeconds(1), 0);
  private final AtomicBoolean isHeld = new AtomicBoolean();

  @AfterEach
  void close() {
    readers.close();
  }

  @Test
  void compactedMetricsSayTheSameAndALostLeaseStoresNothing(@TempDir Path logs) throws Exception {
    try (TestPostgres postgres = new TestPostgres();
        HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(postgres.newSchema());
      check(new PostgresStore(pool), logs.resolve("a"));
    }
    check(new MemoryStore(System::nanoTime), logs.resolve("b"));
  }

  @Test
  void linesAreStoredWhileACompactionIsUnderWay(@TempDir Path folder) {
    Store store = new MemoryStore(System::nanoTime);
    CountDownLatch mayRead = new CountDownLatch(1);
    LogStore logs = LogStore.directory(folder);
    AttemptOutput output = output(heldAt("chunks", mayRead, store), logs, newItem(store), 1, false);

    storeEach(LINES.subList(0, 501), output);
    eventually(() -> assertThat(isHeld).isTrue());
    storeEach(LINES.subList(501, 520), output);

    assertThat(logs.read("x", 1)).hasSize(520);
    assertThat(store.metrics().chunks("x", 1)).hasSize(520);
    mayRead.countDown();
    // One for the compacted chunks, the four latest when it began, and those that came since.
    eventually(() -> assertThat(store.metrics().chunks("x", 1)).hasSize(1 + 4 + 19));
    assertHasAll(LINES, store);
  }

  @Test
  void aCompactionThatFailsIsTriedAgain() {
    Store store = new MemoryStore(System::nanoTime);
    AtomicBoolean failed = new AtomicBoolean();
    Store.Chunks failsOnce =
        Interceptors.before(
            Store.Chunks.class,
            store.metrics(),
            (method, arguments) -> {
              if (method.equals("compact") && !failed.getAndSet(true)) {
                throw new IllegalStateException("The database is down");
              }
            });
    AttemptOutput output = output(failsOnce, null, newItem(store), 1, false);

    storeEach(LINES.subList(0, 501), output);
    eventually(() -> assertThat(failed).isTrue());
    readers.oneAtATime(() -> "the compaction has ended");
    storeEach(LINES.subList(501, 520), output);

    eventually(() -> assertThat(store.metrics().chunks("x", 1)).hasSizeLessThan(30));
    assertHasAll(LINES, store);
  }

  @Test
  void reportsThatComeFasterThanTheyAreCompactedWait() throws InterruptedException {
    Store store = new MemoryStore(System::nanoTime);
    CountDownLatch mayWrite = new CountDownLatch(1);
    AttemptOutput output =
        output(heldAt("compact", mayWrite, store), null, newItem(store), 1, false);
    List<LogLine> lines = lines(3000);
    storeEach(lines.subList(0, 501), output);
    eventually(() -> assertThat(isHeld).isTrue());

    Thread reader = new Thread(() -> storeEach(lines.subList(501, 3000), output));
    reader.start();

    eventually(() -> assertThat(readers.wholeCurves.hasQueuedThreads()).isTrue());
    assertThat(store.metrics().chunks("x", 1).size()).isBetween(2001, 2008);
    mayWrite.countDown();
    reader.join();
    assertThat(store.metrics().chunks("x", 1)).hasSizeLessThan(1005);
    assertHasAll(lines, store);
  }

  private Store.Chunks heldAt(String heldMethod, CountDownLatch release, Store store) {
    return Interceptors.before(
        Store.Chunks.class,
        store.metrics(),
        (method, arguments) -> {
          if (method.equals(heldMethod)) {
            isHeld.set(true);
            assertThat(release.await(Eventually.PATIENCE.toSeconds(), SECONDS)).isTrue();
          }
        });
  }

  private void check(Store store, Path folder) {
    Lease lease = newItem(store);
    storeEach(LINES, output(store.metrics(), null, lease, 1, false));

    eventually(() -> assertThat(store.metrics().chunks("x", 1)).hasSizeLessThan(30));
    assertHasAll(LINES, store);
    assertThat(output(store.metrics(), null, lease, 1, true).rest().cursor()).contains("c520");

    // If the log went on without its reports, the next agent would never read them.
    LogStore logs = LogStore.directory(folder);
    AttemptOutput late = output(store.metrics(), logs, new Lease("x", 0, 7), 2, false);
    late.rest();
    late.add(LINES.get(0));
    assertThat(late.flush()).isFalse();
    assertThat(logs.cursor("x", 2)).isEmpty();
  }

  private static List<LogLine> lines(int count) {
    return IntStream.rangeClosed(1, count)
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
  }

  private static Lease newItem(Store store) {
    Item item = Item.of(RunSpec.builder().id("x").image("i").build(), Placement.defaults(), "");
    return store.insert(List.of(item), true, null).get(0).lease();
  }

  private static void storeEach(List<LogLine> lines, AttemptOutput output) {
    for (LogLine line : lines) {
      output.rest();
      output.add(line);
      assertThat(output.flush()).isTrue();
    }
  }

  private static void assertHasAll(List<LogLine> lines, Store store) {
    assertThat(MetricChunks.join(store.metrics().chunks("x", 1), null).toMetrics())
        .isEqualTo(Metrics.read(lines.stream(), List.of()));
  }

  private AttemptOutput output(
      Store.Chunks chunks, LogStore logs, Lease lease, int attempt, boolean takenOver) {
    return new AttemptOutput(
        new StoredReports(readers, chunks, lease, attempt, null, takenOver),
        logs,
        Instant.EPOCH,
        List.of(),
        true);
  }
}
