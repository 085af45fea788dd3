package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.Diagnosis;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.internal.item.AttemptRecord;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Progress;
import dev.launch.internal.item.Sent;
import dev.launch.internal.util.Require;
import dev.launch.support.Interceptors;
import dev.launch.testing.FakeRun;
import dev.launch.testing.FakeRunner;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Listing, limits, retries and several runners. */
class OperatingTest extends AgentFixture {
  private static final Placement VISION = Placement.defaults().queue("vision");
  private static final String GPU = "nvidia.com/gpu";

  private List<String> ids(ItemQuery query) {
    return queue.items(query).stream().map(QueueItem::id).toList();
  }

  private static RunSpec gang(String id, int nodes, int gpus) {
    return spec(id).toBuilder().nodes(nodes).gpus(gpus).build();
  }

  private WaitReason awaitReason(String id, WaitReason.Kind kind) {
    eventually(() -> assertThat(queue.waitReason(id).map(WaitReason::kind)).contains(kind));
    return queue.waitReason(id).orElseThrow();
  }

  @Test
  void itemsAreFoundCountedAndPaged() {
    queue.enqueue(spec("a").toBuilder().label("team", "x").env("NUL", "\0\\u0000").build(), VISION);
    QueueItem second =
        queue.enqueue(spec("b").toBuilder().label("team", "y").label("user", "z").build());
    queue.group("s").create();
    queue.group("s").add(spec("c"), VISION, List.of());
    queue.cancel("b", "wrong data");
    ItemQuery all = ItemQuery.all();

    assertThat(ids(all)).containsExactly("a", "b", "c");
    assertThat(ids(all.queue("vision").notEnded())).containsExactly("a", "c");
    assertThat(ids(all.ended()))
        .isEqualTo(ids(all.state(ItemState.STOPPED)))
        .isEqualTo(ids(all.label("team", "y").label("user", "z")))
        .isEqualTo(ids(all.endedBefore(Instant.MAX)))
        .containsExactly("b");
    assertThat(ids(all.label("team", "x")))
        .isEqualTo(ids(all.enqueuedBefore(second.enqueuedAt())))
        .containsExactly("a");
    assertThat(ids(all.label("team", "' OR true --"))).isEmpty();
    assertThat(ids(all.sweep("s"))).containsExactly("c");
    assertThat(ids(all.enqueuedSince(second.enqueuedAt()).newestFirst())).containsExactly("c", "b");
    assertThat(queue.counts(all))
        .isEqualTo(
            Map.of(
                "vision", Map.of(ItemState.WAITING, 2L), "default", Map.of(ItemState.STOPPED, 1L)));
    assertThat(item("b").cancelReason()).contains("wrong data");
    assertThat(ids(all.pageSize(2))).containsExactly("a", "b");
    queue.delete("b");
    assertThat(ids(all.after(second))).containsExactly("c");
    assertThat(ids(all.newestFirst().after(second))).containsExactly("a");
  }

  @Test
  void aSubscriberHearsOfEachItemsLatestState() throws Exception {
    queue.enqueue(spec("before"), VISION);
    Map<String, ItemState> heard = new ConcurrentHashMap<>();
    closing(
        queue.subscribe(
            item -> {
              heard.put(item.id(), item.state());
              Require.that(!item.id().equals("0"), "a listener's bug");
            }));
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    start(settings -> settings);
    IntStream.range(0, 12).parallel().forEach(index -> queue.enqueue(spec("" + index)));

    eventually(() -> assertThat(heard.values()).hasSize(12).containsOnly(ItemState.FINISHED));
  }

  @Test
  void aWaitingItemSaysWhatFor() {
    queue.enqueue(gang("first", 2, 4), VISION);
    queue.enqueue(gang("huge", 3, 4), VISION.priority(9));
    queue.enqueue(gang("second", 1, 1), VISION);
    queue.enqueue(spec("elsewhere"), Placement.defaults().runner("tpu"));
    queue.setLimit("vision", Limit.none().resource(GPU, 8));
    assertThat(awaitReason("second", WaitReason.Kind.NO_AGENT).place()).isEqualTo(3);

    Agent agent =
        start(
            settings ->
                settings
                    .queues("vision", "default")
                    .maxRuns(2)
                    .retryBackoff(Duration.ofHours(1), Duration.ofHours(1)));
    FakeRun first =
        submitted("first").become(RunStatus.builder(RunState.STARTING).message("pulling").build());
    eventually(
        () -> assertThat(item("first").runStatus().map(RunStatus::message)).contains("pulling"));
    assertThat(queue.waitReason("first")).isEmpty();
    assertThat(awaitReason("huge", WaitReason.Kind.EXCEEDS_LIMIT).message())
        .contains("8 nvidia.com/gpu, and the item needs 12");
    assertThat(awaitReason("second", WaitReason.Kind.LIMIT).message()).contains("8 are taken");
    assertThat(awaitReason("elsewhere", WaitReason.Kind.NO_AGENT).message()).contains("tpu");

    first.become(PREEMPTED);
    awaitReason("first", WaitReason.Kind.BACK_OFF);
    submitted("second");
    submitted(queue.enqueue(spec("fills")).id());
    queue.enqueue(spec("last"), VISION);
    awaitReason("last", WaitReason.Kind.TURN);
    assertThat(queue.agents())
        .singleElement()
        .matches(
            info ->
                info.id().equals(agent.id())
                    && info.isAlive()
                    && info.runners().get("default").isFresh());
    agent.close();
    assertThat(queue.agents()).isEmpty();
  }

  @Test
  void aPausedRunnerShowsOnItsAgentAndItsItems() {
    Collections.nCopies(10_000, new LaunchException(LaunchException.Reason.UNAVAILABLE, "no route"))
        .forEach(runner::refuseNextSubmit);
    queue.enqueue(spec("x"));
    start(settings -> settings);

    eventually(
        () ->
            assertThat(queue.waitReason("x").map(reason -> reason.kind() + " " + reason).orElse(""))
                .contains("RUNNER_PAUSED", "no route"));
    assertThat(queue.agents().get(0).runners().get("default").problem().orElseThrow())
        .contains("no route");
    eventually(
        () ->
            assertThatThrownBy(() -> queue.move("x", VISION))
                .hasMessageContaining("may already have a run"));
  }

  @Test
  void freedRoomGoesToTheHighestPriorityEvenIfItIsLarge() {
    queue.setLimit("default", Limit.none().resource(GPU, 4));
    start(settings -> settings);
    FakeRun one = submitted(queue.enqueue(gang("one", 1, 2)).id());
    FakeRun two = submitted(queue.enqueue(gang("two", 1, 2)).id());
    queue.enqueue(gang("small", 1, 1));
    queue.enqueue(gang("large", 2, 2));
    queue.move("large", Placement.defaults().priority(1));
    one.become(RunState.FINISHED);
    two.become(RunState.FINISHED);

    submitted("large");
    assertThat(item("small").state()).isEqualTo(ItemState.WAITING);
    assertThat(queue.limit("default")).isEqualTo(Limit.none().resource(GPU, "4000m"));
    queue.setLimit("default", Limit.none());
    submitted("small");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void severalAgentsNeverExceedALimit(long seed) throws Exception {
    Random random = new Random(seed);
    int runs = 2 + random.nextInt(4);
    int gpus = 6 + random.nextInt(6);
    queue.setLimit("default", Limit.none().runs(runs).resource(GPU, gpus));
    List<List<Integer>> loads = new CopyOnWriteArrayList<>();
    runner.onSubmit(
        run -> {
          // The test ends no run meanwhile, so this is a true picture of one moment.
          synchronized (loads) {
            List<FakeRun> live =
                runner.runs().stream().filter(other -> !other.status().state().isFinal()).toList();
            loads.add(
                List.of(
                    live.size(),
                    live.stream()
                        .mapToInt(other -> runner.totalResources(other.spec()).get(GPU).intValue())
                        .sum()));
          }
        });
    for (int index = 0; index < 24; index++) {
      queue.enqueue(
          gang("i" + index, 1 + random.nextInt(2), 1 + random.nextInt(3)),
          Placement.defaults().priority(random.nextInt(3)));
    }
    List<Agent> agents =
        new ArrayList<>(
            Stream.generate(() -> start(settings -> settings.maxRetries(1000))).limit(3).toList());

    while (!queue.items(ItemQuery.all().notEnded()).isEmpty()) {
      long seen = queue.localChangeCount();
      if (random.nextInt(20) == 0) {
        agents.remove(0).close();
        agents.add(start(settings -> settings.maxRetries(1000)));
      }
      synchronized (loads) {
        List<FakeRun> live =
            runner.runs().stream().filter(run -> !run.status().state().isFinal()).toList();
        if (!live.isEmpty()
            && queue.items(ItemQuery.all().state(ItemState.RUNNING)).size() == live.size()) {
          live.get(random.nextInt(live.size()))
              .become(random.nextInt(5) == 0 ? PREEMPTED : RunStatus.of(RunState.FINISHED));
        }
      }
      queue.awaitLocalChange(seen, Duration.ofMillis(20));
    }
    assertThat(loads)
        .hasSizeGreaterThanOrEqualTo(24)
        .allMatch(load -> load.get(0) <= runs && load.get(1) <= gpus)
        .anyMatch(load -> load.get(0) > 1);
  }

  @Test
  void runsThatWaitForQuotaBlockOnlyTheirOwnQueueAndNeverFail() throws Exception {
    start(settings -> settings.queues("vision", "default").maxRuns(1).maxRetries(0));
    FakeRun stuck =
        submitted(queue.enqueue(spec("stuck"), VISION).id())
            .become(RunStatus.builder(RunState.STARTING).cause(Cause.QUOTA).build());
    queue.enqueue(spec("behind"), VISION.priority(-1));
    submitted(queue.enqueue(spec("other")).id()).become(RunState.FINISHED);
    ended("other", ItemState.FINISHED);
    assertThat(item("behind").state()).isEqualTo(ItemState.WAITING);
    queue.cancel("behind");

    stuck.become(RunStatus.builder(RunState.FAILED).cause(Cause.QUOTA).build());
    eventually(() -> assertThat(item("stuck").attempt()).isEqualTo(2));
    submitted("stuck").become(RunState.FINISHED);
    ended("stuck", ItemState.FINISHED);
    eventually(() -> assertThat(runner.runs()).doesNotContain(stuck));
  }

  @Test
  void anEndedItemRunsAgainWithItsRunIdAndAWholeBudget() throws Exception {
    runner.onSubmit(
        run -> run.become(runner.runs().size() < 4 ? PREEMPTED : RunStatus.of(RunState.RUNNING)));
    queue.cancel(queue.enqueue(spec("x")).id(), "too early");
    assertThat(queue.retry("x").isCancelRequested()).isFalse();
    assertThatThrownBy(() -> queue.retry("x")).hasMessageContaining("WAITING");
    start(settings -> settings.maxRetries(1));
    ended("x", ItemState.RETRIES_EXHAUSTED);

    assertThat(queue.retry("x").failure()).isEmpty();
    eventually(() -> assertThat(item("x").attempts()).hasSize(4));
    assertThatThrownBy(() -> queue.move("x", VISION)).hasMessageContaining("RUNNING");
    queue.cancel("x", "enough");
    assertThat(ended("x", ItemState.STOPPED).attempts())
        .map(attempt -> attempt.number() + " " + attempt.status().orElseThrow())
        .containsExactly(
            "1 PREEMPTED (EVICTED)",
            "2 PREEMPTED (EVICTED)",
            "3 PREEMPTED (EVICTED)",
            "4 STOPPED (CANCELLED): enough");
    assertThat(runner.runs())
        .map(run -> run.spec().env().get("LAUNCH_RUN_ID") + run.spec().env().get("LAUNCH_ATTEMPT"))
        .containsExactly("x1", "x2", "x3", "x4");
  }

  private static RunStatus diagnosed(Cause cause, Cause kind) {
    return RunStatus.builder(RunState.FAILED)
        .cause(cause)
        .diagnosis(Diagnosis.builder(kind, "p", "line").node("gpu-7").build())
        .build();
  }

  @Test
  void aPolicyMayChangeTheSpec() throws Exception {
    runner.onSubmit(
        run ->
            run.become(
                run.spec().resources().containsKey("memory")
                    ? RunStatus.of(RunState.FINISHED)
                    : diagnosed(Cause.EXIT_CODE, Cause.OUT_OF_MEMORY)));
    start(
        settings ->
            settings.retryPolicy(
                (item, attempt) ->
                    RetryPolicy.Decision.retry(
                        attempt.spec().toBuilder()
                            .memory("8Gi")
                            .env("WHY", attempt.diagnosis().orElseThrow().kind().name())
                            .build())));

    QueueItem item = ended(queue.enqueue(spec("x")).id(), ItemState.FINISHED);
    assertThat(item.spec()).isEqualTo(spec("x"));
    assertThat(item.attempts())
        .map(attempt -> attempt.spec().env().get("WHY"))
        .containsExactly(null, "OUT_OF_MEMORY");
  }

  /** Each word is an attempt: how it ends, and the step that it reached. */
  @ParameterizedTest
  @CsvSource({
    "'PREEMPTED:1 STALLED:2 NETWORK:3 HARDWARE:4 UNRESPONSIVE:4 PREEMPTED:4 PREEMPTED:5 FINISHED:6', FINISHED",
    "'PREEMPTED:5 PREEMPTED:5 STALLED:3 NETWORK:4', RETRIES_EXHAUSTED",
    "'PREEMPTED:1 PROGRAM_ERROR:2', FAILED",
    "'NETWORK:1 NETWORK:2 PREEMPTED:2 NETWORK:2', RETRIES_EXHAUSTED",
    "GPU_MEMORY:1, FAILED"
  })
  void longTrainingGoesOnWhileItAdvances(String attempts, ItemState end) throws Exception {
    List<String> plan = List.of(attempts.split(" ", -1));
    runner.onSubmit(
        run -> {
          String[] step = plan.get(runner.runs().size() - 1).split(":", -1);
          run.log("launch-report: {\"step\": " + step[1] + "}")
              .become(
                  switch (step[0]) {
                    case "PREEMPTED", "FINISHED" -> RunStatus.of(RunState.valueOf(step[0]));
                    case "STALLED" ->
                        RunStatus.builder(RunState.FAILED).cause(Cause.STALLED).build();
                    default -> diagnosed(Cause.STALLED, Cause.of(step[0]));
                  });
        });
    start(settings -> settings.maxRetries(2).retryPolicy(RetryPolicy.longTraining()));

    assertThat(ended(queue.enqueue(spec("x")).id(), end).attempts()).hasSameSizeAs(plan);
    assertThat(runner.runs())
        .allSatisfy(
            run ->
                assertThat(run.spec().lastChoiceNodes())
                    .isEqualTo(runner.runs().indexOf(run) > 3 ? List.of("gpu-7") : List.of()));
  }

  @Test
  void anAttemptGoesToTheFirstHealthyRunnerAndStaysWhereItMayRun() throws Exception {
    FakeRunner spare = closing(FakeRunner.create().onSubmit(run -> run.become(RunState.FINISHED)));
    AtomicBoolean down = new AtomicBoolean();
    Runner first =
        Interceptors.before(
            Runner.class,
            runner,
            (method, arguments) -> {
              if (method.equals("submit") && runner.runs().isEmpty()) {
                assertThat(stored("lost"))
                    .matches(
                        saved ->
                            saved.sent() == Sent.MAYBE_SENT && saved.runner().equals("default"));
                runner.submit((RunSpec) arguments[0]);
                down.set(true);
              }
              if (down.get() && Set.of("submit", "find").contains(method)) {
                throw new LaunchException(LaunchException.Reason.UNAVAILABLE, "down");
              }
            });
    Placement either = Placement.defaults().runners("default", "spare");
    queue.enqueue(spec("lost"), either);
    Agent agent = start(settings -> settings.runner(first).runner("spare", spare));
    eventually(() -> assertThat(item("lost").warnings()).isNotEmpty());

    assertThat(
            ended(queue.enqueue(spec("next"), either).id(), ItemState.FINISHED)
                .attempts()
                .get(0)
                .runner())
        .contains("spare");
    assertThat(item("lost").placement()).isEqualTo(either);
    down.set(false);
    submitted("lost").become(RunState.FINISHED);
    awaitPolls(agent);
    assertThat(submitted(queue.enqueue(spec("later"), either).id()).id()).isEqualTo("later/1");
    assertThat(spare.runs()).map(FakeRun::id).containsExactly("next/1");
  }

  @Test
  void aRunnerThatIsDownFromTheStartTiesNoItem() throws Exception {
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    Runner down =
        Interceptors.before(
            Runner.class,
            runner,
            (method, arguments) -> {
              throw new LaunchException(LaunchException.Reason.UNAVAILABLE, "down");
            });
    queue.enqueue(spec("x"), Placement.defaults().runners("absent", "down", "default"));
    start(settings -> settings.runner("down", down));

    assertThat(ended("x", ItemState.FINISHED).attempts())
        .singleElement()
        .matches(attempt -> attempt.runner().equals(Optional.of("default")));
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

  private static String report(int step, double loss) {
    return "launch-report: {\"step\": " + step + ", \"loss\": " + loss + "}";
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
  void manyRunsAreReadInTurns(@TempDir Path dir) {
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

  @Test
  void usageIsSplitAndCutToItsPeriod() {
    queue.enqueue(gang("x", 2, 4).toBuilder().cpu("500m").label("team", "a").build(), VISION);
    Item claimed = claim("vision", Duration.ofHours(1));
    Instant start = Instant.now().minus(Duration.ofDays(10)).truncatedTo(ChronoUnit.HOURS);
    List<AttemptRecord> attempts = new ArrayList<>();
    long hour = 0;
    for (String attempt :
        List.of(
            "WAITING:1 QUEUED:2 STARTING:1 RUNNING:10 SUSPENDED:50 RUNNING:6 PREEMPTED:0",
            "WAITING:4 STARTING:1 RUNNING:20 FINISHED:0")) {
      List<AttemptRecord.Span> spans = new ArrayList<>();
      for (String span : attempt.split(" ", -1)) {
        spans.add(
            new AttemptRecord.Span(
                span.split(":", -1)[0], start.plus(Duration.ofHours(hour)).toEpochMilli()));
        hour += Long.parseLong(span.split(":", -1)[1]);
      }
      attempts.add(
          new AttemptRecord(
              attempts.size() + 1,
              "fake:x",
              "default",
              List.of(),
              runner.totalResources(claimed.spec().bare()),
              spans,
              null,
              null,
              false,
              null));
    }
    release(claimed.with(Progress.of(attempts)).with(ItemState.FINISHED));

    ResourceHours whole =
        queue.usageByLabel("team", ItemQuery.all(), Instant.MIN, Instant.MAX).get("a");
    assertThat(Stream.of(ResourceHours.Part.values()).map(whole::gpuHours))
        .containsExactly(7 * 8.0, 2 * 8.0, 20 * 8.0, 16 * 8.0);
    assertThat(whole.coreHours(ResourceHours.Part.RUNNING)).isEqualTo(20);
    assertThat(
            queue
                .usageByQueue(ItemQuery.all(), start.plus(Duration.ofHours(9)), Instant.MAX)
                .get("vision")
                .gpuHours(ResourceHours.Part.INTERRUPTED))
        .isEqualTo(11 * 8.0);
    assertThat(
            queue
                .usage(ItemQuery.all().queue("default"), Instant.MIN, Instant.MAX)
                .gpuHours(ResourceHours.Part.RUNNING))
        .isZero();
  }

  @Test
  void aWideRunsStatusIsStoredInBrief() throws Exception {
    List<PodSummary> pods =
        IntStream.range(0, 5000)
            .mapToObj(
                index ->
                    PodSummary.builder("train-" + index, index == 4321 ? "Failed" : "Succeeded")
                        .node("node-" + index)
                        .exitCode(index == 4321 ? 1 : 0)
                        .build())
            .toList();
    runner.onSubmit(run -> run.become(RunStatus.builder(RunState.FAILED).pods(pods).build()));
    start(settings -> settings);

    RunStatus stored =
        ended(queue.enqueue(spec("x")).id(), ItemState.FAILED).lastStatus().orElseThrow();
    assertThat(stored.podCounts()).isEqualTo(Map.of("Failed", 1, "Succeeded", 4999));
    assertThat(stored.pods()).hasSize(20).contains(pods.get(4321));
    assertThat(stored("x").progress().toJson()).hasSizeLessThan(7000);
  }
}
