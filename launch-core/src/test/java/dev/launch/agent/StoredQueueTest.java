package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.RunSpecTest;
import dev.launch.RunState;
import dev.launch.spi.RunLog;
import dev.launch.support.Eventually;
import dev.launch.support.TestPostgres;
import dev.launch.sweep.EarlyStopping;
import dev.launch.sweep.Parameter;
import dev.launch.sweep.SearchSpace;
import dev.launch.sweep.SearchStrategy;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What releases stored opens whole. Never edit the fixtures. */
class StoredQueueTest extends AgentFixture {
  static final RunSpec TRAINING =
      RunSpecTest.withLaterSettings(spec("train")).toBuilder().gpus(4).build();

  static SweepSpec.Builder sweep() {
    return SweepSpec.builder(
            "s",
            RunSpec.builder().image("i").args("${args_json}", "${trial}").build(),
            SearchStrategy.random(
                SearchSpace.builder()
                    .logUniform("lr", 1e-5, 1)
                    .normal("n", 0, 9)
                    .quantize("n", 2)
                    .nested(
                        "o",
                        SearchSpace.builder()
                            .weightedChoice("l", List.of(List.of(1), Parameter.NONE), List.of(1, 2))
                            .build())
                    .build(),
                1))
        .metric("loss")
        .maximize()
        .earlyStopping(EarlyStopping.halving(1, 2))
        .workers(1)
        .maxTrials(2)
        .maxDuration(Duration.ofDays(99_999))
        .target(9)
        .maxFailures(3);
  }

  private void open(String fixture) throws Exception {
    TestPostgres postgres = new TestPostgres();
    opened.add(postgres);
    String url = postgres.newSchema();
    TestPostgres.execute(url, Files.readString(Path.of("src/test/resources", fixture)));
    queue = RunQueue.postgres(TestPostgres.dataSource(url));
  }

  @Test
  void aQueueWithFoldersAndUnhandledEndsOpensWhole() throws Exception {
    open("queue-format-3.sql");
    List<String> ends = new CopyOnWriteArrayList<>();

    closing(
        queue.onEnded("billing", (connection, item) -> ends.add(item.id() + " " + item.state())));

    eventually(
        () -> assertThat(ends).containsExactlyInAnyOrder("train FINISHED", "pruned STOPPED"));
    RunSpec spec =
        spec("train").toBuilder()
            .outputFolder("out", "shared")
            .inputFolder("/in", "earlier")
            .mountClaim("data", "/part", "runs/a")
            .preferOtherNode("doubtful")
            .build();
    assertThat(item("train").spec()).isEqualTo(spec);
    assertThat(spec.fingerprint()).isEqualTo("eb190052484a8608ba1efdf4");
    assertThat(queue.metrics("train").series("loss"))
        .map(Metrics.Point::value)
        .containsExactly(0.5, 0.25);
    assertThat(item("pruned").cancelCause()).contains(Cause.of("PRUNED"));
    assertThat(item("pruned").cancelReason()).contains("too slow");
    assertThat(item("going").runRef().orElseThrow())
        .hasToString("local:3556ec0ebdbe0cc6:going%2F1");
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    start(settings -> settings);
    ended("waiting", ItemState.FINISHED);
  }

  @Test
  void aQueueWithLimitsAndASweepOpensWhole() throws Exception {
    open("queue-format-2.sql");

    QueueItem train = ended("train", ItemState.FINISHED);
    assertThat(train.spec()).isEqualTo(TRAINING);
    assertThat(train.placement().runners()).containsExactly("default", "spare");
    assertThat(train.attempts())
        .map(attempt -> attempt.spec().avoidedNodes())
        .containsExactly(List.of("bad"), List.of("bad", "node-7"));
    assertThat(train.attempts().get(0).diagnosis().orElseThrow().rank()).hasValue(1);
    assertThat(queue.metrics("train").series("loss"))
        .map(Metrics.Point::value)
        .containsExactly(0.5, 0.25);
    assertThat(queue.metrics("train", 1).last("loss").orElseThrow()).isNaN();
    assertThat(queue.metrics("train").outputs()).isEqualTo(Map.of("model", "é.pt"));
    assertThat(
            queue
                .usage(ItemQuery.all(), Instant.MIN, Instant.MAX)
                .gpuHours(ResourceHours.Part.INTERRUPTED))
        .isPositive();
    assertThat(queue.limit("default"))
        .isEqualTo(Limit.none().runs(3).resource("nvidia.com/gpu", 8));
    assertThat(item("cancelled").cancelReason()).contains("not needed");

    assertThat(sweeps(1).open("s").orElseThrow().trials())
        .map(
            trial ->
                trial.state() + " " + trial.direction() + " " + trial.lastValue().orElseThrow())
        .containsExactly("FINISHED MAXIMIZE 3.0", "PRUNED MAXIMIZE 1.0");
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    closing(Agent.builder(queue).runner(runner).start());
    Sweep sweep = sweeps(1).start(sweep().maxTrials(3).build());
    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);
    assertThat(sweep.trials()).hasSize(3);
    ended("waiting", ItemState.FINISHED);
  }

  @Test
  void theKeptLogsOpenWhole() {
    LogStore logs = LogStore.directory(Path.of("src/test/resources/logs-format-1"));
    assertThat(logs.read("train", 1))
        .map(LogLine::text)
        .containsExactly(
            "launch-report: {'step': 1, 'loss': 0.5}", "launch-report: {'step': 2, 'loss': nan}");
    assertThat(logs.read("train", 2))
        .last()
        .extracting(LogLine::text)
        .isEqualTo("launch-report: {'step': 2, 'loss': 0.25, 'model': 'é.pt'}");
    RunLog same = RunLog.inMemory("pod");
    Stream.of("read", "unread").forEach(same::append);
    assertThat(same.read(LogOptions.all().after(logs.cursor("train", 2)), false))
        .map(LogLine::text)
        .containsExactly("unread");
  }

  @Test
  void aKeptLogGoesOn(@TempDir Path copy) throws IOException {
    Path stored = Path.of("src/test/resources/logs-format-1");
    try (Stream<Path> files = Files.walk(stored)) {
      for (Path file : files.skip(1).toList()) {
        Files.copy(file, copy.resolve(stored.relativize(file)));
      }
    }
    LogStore logs = LogStore.directory(copy);
    List<LogLine> expected = new ArrayList<>(logs.read("train", 2).toList());
    LogLine more = LogLine.builder(Instant.EPOCH, "more").build();
    expected.add(more);

    assertThat(logs.append("train", 2, logs.cursor("train", 2), List.of(more), "next")).isTrue();

    assertThat(logs.read("train", 2)).isEqualTo(expected);
    assertThat(logs.cursor("train", 2)).isEqualTo("next");
  }
}
