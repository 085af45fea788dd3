package dev.launch.internal.collect;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.agent.LogStore;
import dev.launch.agent.Placement;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import dev.launch.internal.store.MemoryStore;
import dev.launch.internal.store.Store;
import dev.launch.support.Interceptors;
import dev.launch.testing.FakeRun;
import dev.launch.testing.FakeRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A log is taken as complete only if all of this run's lines are stored. */
class LogCollectorTest {
  private final FakeRunner runner = FakeRunner.create();
  private final LogReaders readers = new LogReaders(Duration.ofSeconds(1), 0);
  @TempDir Path folder;
  private LogStore logs;

  @BeforeEach
  void openStore() {
    logs = LogStore.directory(folder);
  }

  @AfterEach
  void close() {
    readers.close();
    runner.close();
  }

  @Test
  void aCollectorThatIsClosedBeforeItsLastWriteLeavesTheRestToTheNext() {
    FakeRun run = endedRun("last");
    CompletableFuture<LogCollector> self = new CompletableFuture<>();
    CompletableFuture<Thread> reader = new CompletableFuture<>();
    SubmittedRun closing =
        afterItsStream(
            run,
            () -> {
              self.join().close();
              reader.complete(Thread.currentThread());
            });
    self.complete(collector(closing, logs, Instant.EPOCH));
    self.join().start();
    eventually(
        () ->
            assertThat(reader.join().getStackTrace())
                .noneMatch(frame -> frame.getMethodName().equals("collect")));

    collect(run, logs, Instant.EPOCH);

    assertThat(texts()).containsExactly("last");
  }

  @Test
  void aBatchThatIsRefusedAfterTheStreamsEndIsReadAgain() {
    CompletableFuture<Boolean> refused = new CompletableFuture<>();
    LogStore contested =
        Interceptors.before(
            LogStore.class,
            logs,
            (method, arguments) -> {
              if (method.equals("append") && refused.complete(true)) {
                logs.append("x", 1, "", List.of(), "l1_0");
              }
            });

    collect(afterItsStream(endedRun("last"), refused::join), contested, Instant.EPOCH);

    assertThat(texts()).containsExactly("last");
  }

  @Test
  void theMarkOfAnEarlierItemWithThisIdDoesNotCount() {
    collect(endedRun(), logs, Instant.EPOCH);

    collect(endedRun("new"), logs, Instant.ofEpochSecond(1));

    assertThat(texts()).containsExactly("new");
  }

  @ParameterizedTest
  @CsvSource({
    "removed, false, 'one,two,three gap'",
    "emptied, false, 'one,two,three gap'",
    "cut in its last line, false, 'one,two,three gap'",
    "cut before its last line, false, 'one,two,three'",
    "cut before its last line, true, 'one, gap'"
  })
  void aStateFileThatIsDamagedUnderALiveRunRepeatsNoLineAndHidesNoLoss(
      String damage, boolean podGoesBeforeItIsReadAgain, String kept) throws IOException {
    FakeRun run = runner.submit(RunSpec.builder().image("i").build()).become(RunState.RUNNING);
    AtomicInteger streams = new AtomicInteger();
    SubmittedRun followed =
        Interceptors.before(
            SubmittedRun.class,
            run,
            (method, arguments) -> {
              if (method.equals("followLogs")
                  && streams.incrementAndGet() == 2
                  && podGoesBeforeItIsReadAgain) {
                run.delete();
              }
            });
    LogCollector collector = collector(followed, logs, Instant.EPOCH);
    collector.start();
    for (String line : List.of("one", "two")) {
      run.log(line);
      eventually(() -> assertThat(texts()).contains(line));
    }

    Path state = folder.toFile().listFiles()[0].toPath().resolve("1.state");
    String whole = Files.readString(state);
    switch (damage) {
      case "removed" -> Files.delete(state);
      case "emptied" -> Files.writeString(state, "");
      case "cut in its last line" ->
          Files.writeString(state, whole.substring(0, whole.length() - 5));
      default -> Files.writeString(state, whole.substring(0, whole.lastIndexOf('\n')));
    }
    run.log("three").become(RunState.FINISHED);
    collector.statusChanged();

    eventually(() -> assertThat(collector.isDone()).isTrue());
    assertThat(logs.read("x", 1).map(line -> line.text() + (line.isAfterGap() ? " gap" : "")))
        .containsExactly(kept.split(","));
  }

  /** Its pod has gone, so a collector asks for the logs once more after its stream has ended. */
  private FakeRun endedRun(String... lines) {
    FakeRun run = runner.submit(RunSpec.builder().image("i").build());
    return run.log(lines)
        .become(
            RunStatus.builder(RunState.FAILED)
                .cause(Cause.DEADLINE_EXCEEDED)
                .pods(List.of(PodSummary.builder("gone", "Failed").build()))
                .build());
  }

  private static SubmittedRun afterItsStream(SubmittedRun run, Runnable action) {
    return Interceptors.before(
        SubmittedRun.class,
        run,
        (method, arguments) -> {
          if (method.equals("logs")) {
            action.run();
          }
        });
  }

  private LogCollector collector(SubmittedRun run, LogStore store, Instant enqueued) {
    Store queue = new MemoryStore(System::nanoTime);
    Item item = Item.of(RunSpec.builder().id("x").image("i").build(), Placement.defaults(), "");
    Lease lease = queue.insert(List.of(item), true, null).get(0).lease();
    StoredReports reports = new StoredReports(readers, queue.metrics(), lease, 1, null, false);
    AttemptOutput output = new AttemptOutput(reports, store, enqueued, List.of(), false);
    return new LogCollector(readers, run, output, warning -> {}, () -> {});
  }

  private void collect(SubmittedRun run, LogStore store, Instant enqueued) {
    LogCollector collector = collector(run, store, enqueued);
    collector.start();
    eventually(() -> assertThat(collector.isDone()).isTrue());
  }

  private List<String> texts() {
    return logs.read("x", 1).map(LogLine::text).filter(text -> !text.isEmpty()).toList();
  }
}
