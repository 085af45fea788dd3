package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.PodSummary;
import dev.launch.RunRef;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.Timeline;
import dev.launch.internal.errors.Require;
import dev.launch.spi.ForwardingRun;
import dev.launch.spi.ForwardingRunner;
import dev.launch.support.Interceptors;
import dev.launch.testing.FakeRun;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The logs and metrics that an agent keeps. */
class KeptOutputTest extends AgentFixture {
  private static final Placement VISION = Placement.defaults().queue("vision");

  private static String report(int step, double loss) {
    return "launch-report: {\"step\": " + step + ", \"loss\": " + loss + "}";
  }

  @Test
  void logsAndMetricsOutliveRunsAndAgentsUntilTheyAreRemoved(@TempDir Path dir) throws Exception {
    LogStore logs = LogStore.directory(dir);
    Agent first = start(settings -> settings.keepLogs(logs));
    FakeRun run =
        submitted(
                queue
                    .enqueue(spec("x").toBuilder().cleanUp(CleanUp.DELETE_ON_SUCCESS).build())
                    .id())
            .become(RunState.RUNNING)
            .log(report(1, 9), report(2, 8));
    eventually(() -> assertThat(logs.read("x", 1)).hasSize(2));
    assertThat(queue.metrics("x").last("loss")).hasValue(8);
    first.close();
    run.log(report(3, 7), "launch-report: {\"model\": \"a\", \"best\": NaN}")
        .become(
            PREEMPTED.toBuilder()
                .pods(
                    List.of(
                        PodSummary.builder(run.logs().findAny().orElseThrow().pod(), "Failed")
                            .node("n1")
                            .build()))
                .build());
    runner.onSubmit(
        next ->
            next.log(report(2, 6), "launch-report: {\"model\": \"b\"}").become(RunState.FINISHED));
    start(settings -> settings.keepLogs(logs));
    Attempt evicted = ended("x", ItemState.FINISHED).attempts().get(0);

    assertThat(logs.read("x", 1)).hasSize(4).doesNotHaveDuplicates().noneMatch(LogLine::isAfterGap);
    assertThat(logs.read("x", 2)).hasSize(2);
    assertThat(queue.metrics("x", 1).series("loss"))
        .map(Metrics.Point::value)
        .containsExactly(9.0, 8.0, 7.0);
    assertThat(queue.metrics("x").series("loss"))
        .map(Metrics.Point::value)
        .containsExactly(9.0, 6.0);
    assertThat(queue.metrics("x").last("best")).hasValue(Double.NaN);
    assertThat(queue.metrics("x").outputs()).isEqualTo(Map.of("model", "b"));
    assertThat(evicted.nodes()).containsExactly("n1");
    assertThat(evicted.lastStep()).hasValue(3);
    assertThat(evicted.runRef()).contains(run.ref());
    assertThat(evicted.endedAt().orElseThrow()).isAfterOrEqualTo(evicted.startedAt().orElseThrow());

    queue.enqueue(spec("open"), VISION);
    assertThat(queue.deleteEnded(Duration.ofHours(1), logs)).isZero();
    assertThat(queue.deleteEnded(Duration.ZERO, logs)).isOne();
    assertThat(dir).isEmptyDirectory();
    assertThat(queue.metrics(queue.enqueue(spec("x"), VISION).id()).names()).isEmpty();
  }

  @Test
  void anAgentThatTakesOverFollowsTheLogBeforeItReadsTheTimeline(@TempDir Path dir) {
    LogStore logs = LogStore.directory(dir);
    Agent first = start(settings -> settings.keepLogs(logs));
    FakeRun run = submitted(queue.enqueue(spec("x")).id());
    first.close();
    run.become(RunState.RUNNING).log("checkpoint saved");
    CompletableFuture<Void> asked = new CompletableFuture<>();
    CompletableFuture<Timeline> answer = new CompletableFuture<>();
    SubmittedRun slow =
        new ForwardingRun(run) {
          @Override
          public Timeline timeline() {
            asked.complete(null);
            return answer.join();
          }
        };
    start(
        settings ->
            settings
                .keepLogs(logs)
                .runner(
                    new ForwardingRunner(runner) {
                      @Override
                      public Optional<SubmittedRun> attach(RunRef ref) {
                        return Optional.of(slow);
                      }
                    }));

    try {
      eventually(() -> assertThat(asked).isDone());
      eventually(() -> assertThat(logs.read("x", 1)).hasSize(1));
    } finally {
      answer.complete(run.timeline());
    }
  }

  @Test
  void nothingGoesOnOrIsDeletedBeforeTheLogIsStored(@TempDir Path dir) throws Exception {
    AtomicBoolean full = new AtomicBoolean(true);
    LogStore logs =
        Interceptors.before(
            LogStore.class,
            LogStore.directory(dir),
            (method, arguments) ->
                Require.that(!full.get() || !method.equals("append"), "disk full"));
    runner.onSubmit(run -> run.log(report(1, 1)).become(RunState.FINISHED));
    Agent first = start(settings -> settings.keepLogs(logs));
    queue.enqueue(spec("x").toBuilder().cleanUp(CleanUp.DELETE_ON_SUCCESS).build());
    eventually(
        () -> assertThat(item("x").warnings()).anyMatch(warning -> warning.contains("disk full")));
    awaitPolls(first);
    assertThat(item("x").state()).isEqualTo(ItemState.RUNNING);
    first.close();
    full.set(false);
    start(settings -> settings.keepLogs(logs));

    ended("x", ItemState.FINISHED);
    assertThat(logs.read("x", 1)).hasSize(1);
    assertThat(queue.metrics("x").series("loss")).as("stored by both agents").hasSize(1);
  }

  @Test
  void aRunThatVanishedHasItsLossFlagged(@TempDir Path dir) throws Exception {
    LogStore logs = LogStore.directory(dir);
    Agent first = start(settings -> settings.keepLogs(logs));
    FakeRun run = submitted(queue.enqueue(spec("x")).id()).log("kept");
    eventually(() -> assertThat(logs.read("x", 1)).hasSize(1));
    first.close();
    run.log("lost").delete();
    start(settings -> settings.keepLogs(logs));

    ended("x", ItemState.LOST);
    assertThat(logs.read("x", 1))
        .map(line -> line.text() + line.isAfterGap())
        .containsExactly("keptfalse", "true");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLogThatWasReadToItsEndIsNotFlaggedByTheNextAgent(boolean vanishes, @TempDir Path dir)
      throws Exception {
    LogStore logs = LogStore.directory(dir);
    CountDownLatch judging = new CountDownLatch(1);
    CompletableFuture<RetryPolicy.Decision> never = new CompletableFuture<>();
    opened.add(() -> never.cancel(true));
    Agent first =
        start(
            settings ->
                settings
                    .keepLogs(logs)
                    .retryPolicy(
                        (item, attempt) -> {
                          judging.countDown();
                          return never.join();
                        }));
    FakeRun run = submitted(queue.enqueue(spec("x")).id());
    run.become(withPod(RunState.RUNNING, "Running").build()).log("checkpoint saved");
    eventually(() -> assertThat(logs.read("x", 1)).hasSize(1));
    run.become(withPod(RunState.FAILED, "Failed").cause(Cause.DEADLINE_EXCEEDED).build());
    judging.await();
    first.close();
    if (vanishes) {
      run.delete();
    }
    start(settings -> settings.keepLogs(logs));

    eventually(() -> assertThat(item("x").state().isFinal()).isTrue());
    assertThat(logs.read("x", 1)).map(LogLine::text).containsExactly("checkpoint saved");
  }

  /** The fake runner has no log of this pod, as the cluster has none of a deleted one. */
  private static RunStatus.Builder withPod(RunState state, String phase) {
    PodSummary pod = PodSummary.builder("gone", phase).running(!state.isFinal()).build();
    return RunStatus.builder(state).pods(List.of(pod));
  }

  @Test
  void anItemEndsThoughItsLogCannotBeMarkedAsComplete(@TempDir Path dir) throws Exception {
    LogStore logs =
        Interceptors.before(
            LogStore.class,
            LogStore.directory(dir),
            (method, arguments) ->
                Require.that(
                    !method.equals("append") || !arguments[3].equals(List.of()), "no lines"));
    runner.onSubmit(run -> run.log("one").become(RunState.FINISHED));
    start(settings -> settings.keepLogs(logs));

    ended(queue.enqueue(spec("x")).id(), ItemState.FINISHED);
    assertThat(logs.read("x", 1)).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "FAILED,    DEADLINE_EXCEEDED,        , 1",
    "FAILED,    DEADLINE_EXCEEDED, Pending, 1",
    "FAILED,    STALLED,                  , 1",
    "STOPPED,   CANCELLED,         Pending, 1",
    "FAILED,    IMAGE_PULL,        Pending, 0",
    "FAILED,    CONFIGURATION,            , 0",
    "FAILED,    EXIT_CODE,                , 0",
  })
  void aPodThatMayHaveRunUnseenIsFlagged(
      RunState state, String cause, String lastPhase, int gaps, @TempDir Path dir) {
    RunStatus end =
        RunStatus.builder(state)
            .cause(Cause.of(cause))
            .pods(
                lastPhase == null ? List.of() : List.of(PodSummary.builder("p", lastPhase).build()))
            .build();
    LogStore logs = LogStore.directory(dir);
    start(settings -> settings.keepLogs(logs));
    FakeRun followed = submitted(queue.enqueue(spec("followed")).id());
    eventually(() -> assertThat(item("followed").runStatus()).isPresent());
    followed.become(end);
    runner.onSubmit(run -> run.become(end));
    queue.enqueue(spec("late"));

    for (String id : List.of("followed", "late")) {
      eventually(() -> assertThat(item(id).state().isFinal()).isTrue());
      assertThat(logs.read(id, 1)).as(id).hasSize(gaps).allMatch(LogLine::isAfterGap);
    }
  }

  @Test
  void manyRunsAreAllKept(@TempDir Path dir) {
    LogStore logs = LogStore.directory(dir);
    runner.onSubmit(run -> run.become(RunState.RUNNING).log("one"));
    start(settings -> settings.keepLogs(logs).maxRuns(24));
    List<String> ids =
        IntStream.range(0, 24).mapToObj(index -> queue.enqueue(spec("i" + index)).id()).toList();
    ids.stream().map(this::submitted).toList().forEach(run -> run.log("two"));

    eventually(
        () ->
            assertThat(ids)
                .allSatisfy(
                    id ->
                        assertThat(logs.read(id, 1))
                            .map(LogLine::text)
                            .containsExactly("one", "two")));
  }

  @Test
  void anAgentThatIgnoresMetricsReadsNoLog() throws Exception {
    runner.onSubmit(run -> run.log(report(1, 1)).become(RunState.FINISHED));
    start(Agent.Builder::ignoreMetrics);

    assertThat(queue.metrics(ended(queue.enqueue(spec("x")).id(), ItemState.FINISHED).id()).names())
        .isEmpty();
  }
}
