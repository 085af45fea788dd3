package dev.launch.agent;

import static dev.launch.agent.ItemState.FAILED;
import static dev.launch.agent.ItemState.FINISHED;
import static dev.launch.agent.ItemState.LOST;
import static dev.launch.agent.ItemState.RETRIES_EXHAUSTED;
import static dev.launch.agent.ItemState.STOPPED;
import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.Timeline;
import dev.launch.internal.item.Item;
import dev.launch.spi.ForwardingRun;
import dev.launch.spi.ForwardingRunner;
import dev.launch.support.Eventually;
import dev.launch.support.Folders;
import dev.launch.sweep.SearchStrategy;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Sweeps;
import dev.launch.testing.FakeRun;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The agent on the in-memory queue. A subclass runs the same on PostgreSQL. */
class AgentTest extends AgentFixture {
  @Test
  void takesQueuesInTurnByPriorityUnderItsCap() throws Exception {
    Placement a = Placement.defaults().queue("a");
    queue.enqueue(spec("a1"), a);
    queue.enqueue(spec("a2"), a);
    queue.enqueue(spec("urgent"), a.priority(1));
    queue.enqueue(spec("b1"), a.queue("b"));
    Agent agent = start(settings -> settings.queues("a", "b").maxRuns(1));

    for (String id : List.of("urgent", "b1", "a1", "a2")) {
      FakeRun run = submitted(id);
      Instant beat = agent.heartbeat();
      eventually(() -> assertThat(agent.heartbeat()).isAfter(beat));
      assertThat(runner.runs()).last().isSameAs(run);
      assertThat(agent.state()).isEqualTo(Agent.State.RUNNING);
      eventually(() -> assertThat(agent.heldItems()).isOne());
      run.become(RunState.FINISHED);
    }
    eventually(() -> assertThat(agent.state()).isEqualTo(Agent.State.POLLING));
  }

  @Test
  void retriesPreemptionUntilTheBudgetIsUsedUp() throws Exception {
    runner.onSubmit(run -> run.log("step 7").become(PREEMPTED));
    start(settings -> settings);
    queue.enqueue(spec("x"));
    QueueItem item = ended("x", RETRIES_EXHAUSTED);

    assertThat(runner.runs())
        .extracting(
            run -> run.spec().env().get("LAUNCH_RUN_ID") + run.spec().env().get("LAUNCH_ATTEMPT"))
        .containsExactly("x1", "x2", "x3", "x4", "x5", "x6");
    assertThat(item.warnings()).containsExactly("careful");
    assertThat(item.failure().orElseThrow().logTail()).isEqualTo("step 7");
  }

  @Test
  void waitsWhileAContainerMayStillRun() throws Exception {
    runner.onSubmit(
        run ->
            run.become(
                PREEMPTED.toBuilder()
                    .pods(
                        List.of(
                            PodSummary.builder("p", "Running").node("dead").running(true).build()))
                    .build()));
    start(settings -> settings.lostNodeWait(Duration.ofMillis(500)).maxRetries(1));
    queue.enqueue(spec("x"));
    ended("x", RETRIES_EXHAUSTED);

    List<Instant> times =
        runner.runs().stream()
            .map(run -> run.timeline().at(Timeline.Milestone.SUBMITTED).orElseThrow())
            .toList();
    assertThat(times.get(1)).isAfter(times.get(0).plusMillis(499));
  }

  @Test
  void recordsTheStageOfEachFailureAndGoesOn() throws Exception {
    runner.refuseNextSubmit(new LaunchException(LaunchException.Reason.INVALID, "bad"));
    runner.refuseNextSubmit(new LaunchException(LaunchException.Reason.FORBIDDEN, "no"));
    runner.refuseNextSubmit(new LaunchException(LaunchException.Reason.UNAVAILABLE, "later"));
    runner.onSubmit(
        run ->
            run.log("last words")
                .become(
                    run.id().startsWith("hollow")
                        ? RunStatus.of(RunState.FINISHED)
                        : RunStatus.builder(RunState.FAILED)
                            .cause(run.id().startsWith("pull") ? Cause.IMAGE_PULL : Cause.EXIT_CODE)
                            .build()));
    queue.enqueue(spec("invalid"));
    List.of("refused", "pull", "crash", "hollow").forEach(id -> queue.enqueue(spec(id)));
    start(
        settings ->
            settings
                .maxRuns(1)
                .resultCheck((item, run) -> assertThat(run.logs()).as("a checkpoint").isEmpty()));

    assertThat(ended("invalid", FAILED).failure().orElseThrow().stage())
        .isEqualTo(QueueItem.Stage.VALIDATION);
    assertThat(ended("refused", FAILED).failure().orElseThrow())
        .matches(
            failure ->
                failure.stage() == QueueItem.Stage.SUBMIT
                    && failure.stackTrace().orElseThrow().contains("LaunchException"));
    assertThat(ended("pull", FAILED).failure().orElseThrow())
        .matches(
            failure ->
                failure.stage() == QueueItem.Stage.START
                    && failure.cause().equals(Cause.IMAGE_PULL));
    assertThat(ended("crash", FAILED))
        .matches(
            item ->
                item.attempt() == 1 && item.failure().orElseThrow().stage() == QueueItem.Stage.RUN);
    assertThat(ended("hollow", FAILED).failure().orElseThrow())
        .matches(
            failure ->
                failure.message().contains("a checkpoint")
                    && failure.logTail().equals("last words"));
  }

  @Test
  void aPolicyMayRetryFailuresAndTheAgentCleansUp() throws Exception {
    runner.onSubmit(
        run -> run.become(run.id().endsWith("1") ? RunState.FAILED : RunState.FINISHED));
    start(settings -> settings.retryOn(status -> true));
    queue.enqueue(spec("x").toBuilder().cleanUp(CleanUp.DELETE_ON_SUCCESS).build());

    assertThat(ended("x", FINISHED).attempt()).isEqualTo(2);
    eventually(() -> assertThat(runner.runs()).extracting(FakeRun::id).containsExactly("x/1"));
  }

  @Test
  void aStopReachesWaitingRunningAndBackingOffItems() throws Exception {
    queue.cancel(queue.enqueue(spec("waiting")).id());
    ended("waiting", STOPPED);
    start(settings -> settings.retryBackoff(Duration.ofHours(1), Duration.ofHours(1)));
    FakeRun running = submitted(queue.enqueue(spec("running")).id());
    submitted(queue.enqueue(spec("later")).id()).become(PREEMPTED);
    eventually(() -> assertThat(queue.item("later").orElseThrow().attempt()).isEqualTo(2));
    queue.cancel("running");
    queue.cancel("later");

    ended("running", STOPPED);
    ended("later", STOPPED);
    assertThat(running.status().cause()).contains(Cause.CANCELLED);
    assertThat(runner.runs()).hasSize(2);
  }

  @Test
  void aStopDoesNotWaitForRoomAndAnErrorInACheckFailsOnlyItsItem() throws Exception {
    start(
        settings ->
            settings
                .maxRuns(1)
                .retryBackoff(Duration.ofHours(1), Duration.ofHours(1))
                .resultCheck(
                    (item, run) -> {
                      throw new NoClassDefFoundError("Missing");
                    }));
    submitted(queue.enqueue(spec("later")).id()).become(PREEMPTED);
    FakeRun blocker = submitted(queue.enqueue(spec("long")).id());
    queue.cancel("later");

    ended("later", STOPPED);
    blocker.become(RunState.FINISHED);
    ended("long", FAILED);
  }

  @Test
  void aTrialThatAQuotaPutOffDoesNotStartOnceItsSweepIsStopped() throws Exception {
    Collections.nCopies(100_000, new LaunchException(LaunchException.Reason.QUOTA, "full"))
        .forEach(runner::refuseNextSubmit);
    start(settings -> settings);
    Sweep sweep = sweeps(1).start(grid("s", 1).build());
    eventually(() -> assertThat(queue.item("s/trial-0").orElseThrow().warnings()).hasSize(1));
    sweep.stop();

    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.STOPPED);
    ended("s/trial-0", STOPPED);
  }

  @Test
  void theNextAgentAttachesAndWhatItCannotFindIsLost() throws Exception {
    Agent first = start(settings -> settings.lease(Duration.ofHours(1)));
    FakeRun kept = submitted(queue.enqueue(spec("kept")).id());
    FakeRun gone = submitted(queue.enqueue(spec("gone")).id());
    first.close();
    gone.delete();
    start(settings -> settings);
    kept.become(RunState.FINISHED);

    assertThat(first.state()).isEqualTo(Agent.State.STOPPED);
    ended("kept", FINISHED);
    ended("gone", LOST);
    assertThat(runner.runs()).containsExactly(kept);
  }

  @Test
  void aRunWhoseStatusThrowsOnceDoesNotStrandItsItem() throws Exception {
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    // Each of the agent's first looks at the status fails for one item.
    for (int failingCall = 1; failingCall <= 2; failingCall++) {
      AtomicInteger untilFailure = new AtomicInteger(failingCall);
      Runner faulty =
          new ForwardingRunner(runner) {
            @Override
            public SubmittedRun submit(RunSpec spec) {
              return new ForwardingRun(super.submit(spec)) {
                @Override
                public RunStatus status() {
                  if (untilFailure.decrementAndGet() == 0) {
                    throw new IllegalStateException("once");
                  }
                  return super.status();
                }
              };
            }
          };
      try (Agent agent = start(settings -> settings.runner(faulty).ignoreMetrics())) {
        ended(queue.enqueue(spec("x" + failingCall)).id(), FINISHED);
      }
    }
  }

  @Test
  void anAgentThatStalledCannotOverwriteTheResult() throws Exception {
    queue.enqueue(spec("x"));
    Item stalled = claim("default", Duration.ofMillis(1));
    start(settings -> settings);
    FakeRun run = submitted("x");

    assertThat(release(stalled.with(FAILED))).isFalse();
    assertThat(queue.store.leases().renew(List.of(stalled.lease()), Duration.ofHours(1))).isEmpty();
    run.become(RunState.FINISHED);
    ended("x", FINISHED);
  }

  @Test
  void aSubmitThatComesAfterItsItemHasEndedMakesNoSecondRun() throws Exception {
    queue.enqueue(spec("x").toBuilder().cleanUp(CleanUp.DELETE_ALWAYS).build());
    claim("default", Duration.ofMillis(1));
    Agent agent = start(settings -> settings);
    FakeRun run = submitted("x").become(RunState.FINISHED);
    ended("x", FINISHED);
    awaitPolls(agent);

    assertThat(runner.submit(run.spec()).status().state()).isEqualTo(RunState.FINISHED);
  }

  @Test
  void aRunIsCleanedUpThoughItsFirstSubmitGotNoAnswer() throws Exception {
    runner.refuseNextSubmit(new LaunchException(LaunchException.Reason.UNAVAILABLE, "no answer"));
    queue.enqueue(spec("x").toBuilder().cleanUp(CleanUp.DELETE_ALWAYS).build());
    start(settings -> settings);
    submitted("x").become(RunState.FINISHED);

    eventually(() -> assertThat(runner.runs()).isEmpty());
  }

  @Test
  void anIdIsOneItemAndSecretValuesAreRefused() {
    RunSpec spec =
        spec("'; DROP TABLE launch_items; --").toBuilder()
            .envFromSecret("A", "s", "k")
            .env("NUL", "\0")
            .build();
    queue.enqueue(spec);

    assertThat(queue.enqueue(spec).spec()).isEqualTo(spec);
    assertThatThrownBy(() -> queue.enqueue(spec.toBuilder().image("other").build()))
        .hasMessageContaining("taken by another spec");
    assertThatThrownBy(() -> queue.enqueue(spec("s").toBuilder().secretEnv("A", "b").build()))
        .hasMessageContaining("no secret values");
    assertThatThrownBy(() -> queue.enqueue(spec("s").toBuilder().manifest("kind: Secret").build()))
        .hasMessageContaining("no secret values");
  }

  @Test
  void twoReplicasAndARestartRepeatNoTrial() throws Exception {
    runner.onSubmit(
        run ->
            run.log(
                    "launch-objective: 99",
                    "launch-objective: " + Math.abs(Integer.parseInt(run.spec().args().get(1)) - 4))
                .become(RunState.FINISHED));
    start(settings -> settings);
    SweepSpec spec = grid("s", 20).workers(3).maxTrials(9).build();
    List<Sweep> replicas = List.of(sweeps(1).start(spec), sweeps(1).start(spec));
    replicas.get(0).await(Eventually.PATIENCE);

    for (Sweep sweep : List.of(replicas.get(1), sweeps(1).start(spec))) {
      assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);
      assertThat(sweep.trials()).hasSize(9);
      assertThat(sweep.best().orElseThrow().parameters()).isEqualTo(Map.of("n", 4L));
    }
    assertThat(runner.runs()).hasSize(9);
  }

  @Test
  void noTrialOfAPausedOrEndedSweepStarts() throws Exception {
    Sweeps sweeps = sweeps(1);
    Sweep sweep = sweeps.start(grid("s", 9).workers(2).build());
    Sweep next = sweeps.start(grid("t", 9).workers(1).build());
    eventually(() -> assertThat(sweep.trials()).hasSize(2));
    sweep.pause();
    start(settings -> settings.maxRuns(1));
    submitted(queue.enqueue(spec("behind")).id()).become(RunState.FINISHED);
    assertThat(runner.runs()).hasSize(1);
    assertThat(next.trials()).isEmpty();

    sweep.resume();
    FakeRun first = submitted("s/trial-0");
    sweep.stop();
    first.become(RunState.FINISHED);
    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.STOPPED);
    assertThat(sweep.trials())
        .extracting(trial -> trial.item().state())
        .containsExactly(FINISHED, STOPPED);

    FakeRun cancelled = submitted("t/trial-0");
    next.cancel();
    assertThat(next.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.CANCELLED);
    assertThat(cancelled.status().state()).isEqualTo(RunState.STOPPED);
  }

  @Test
  void aSweepWhoseStrategyFailsLetsItsTrialsGoOnAndStartsNoMore() throws Exception {
    Agent agent = start(settings -> settings);
    Sweep sweep =
        sweeps(1)
            .start(
                SweepSpec.builder(
                        "s",
                        spec("t"),
                        earlier -> Optional.of(Map.of("x", 1 / (2 - earlier.size()))))
                    .workers(2)
                    .build());
    FakeRun other = submitted("s/trial-1");
    submitted("s/trial-0").become(RunState.FINISHED);

    eventually(() -> assertThat(sweep.state()).isEqualTo(Sweep.State.FAILED));
    awaitPolls(agent);
    other.become(RunState.FINISHED);

    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FAILED);
    assertThat(sweep.failure()).containsInstanceOf(ArithmeticException.class);
    assertThat(sweep.trials()).hasSize(2).noneMatch(trial -> trial.item().isCancelRequested());
  }

  @Test
  void aSweepsIdIsTakenByItsTemplate() {
    SearchStrategy odd = earlier -> Optional.of(Map.of("a", 1e-5f, "b", new BigDecimal("1.50")));
    RunSpec template = RunSpec.builder().image("old").args("${args}").build();
    Sweep sweep = sweeps(1).start(SweepSpec.builder("s", template, odd).build());
    eventually(() -> assertThat(sweep.trials()).isNotEmpty());

    assertThat(sweeps(1).start(SweepSpec.builder("s", template, odd).build()).hasEnded()).isFalse();
    assertThatThrownBy(
            () ->
                sweeps(1)
                    .start(
                        SweepSpec.builder("s", template.toBuilder().image("new").build(), odd)
                            .build()))
        .hasMessageContaining("another template");
  }

  @Test
  void aSubmitThatArrivesAfterItsItemHasEndedIsCancelled() throws Exception {
    runner.onSubmit(run -> release(stored("x").with(FINISHED)));
    start(settings -> settings);
    queue.enqueue(spec("x"));

    ended("x", FINISHED);
    assertThat(runner.attach("x/1").orElseThrow().await(Eventually.PATIENCE).cause())
        .contains(Cause.CANCELLED);
  }

  @Test
  void onlyAnItemThatHasEndedCanBeDeleted() {
    Placement where = Placement.defaults().queue("a").priority(3).runner("gpu");
    queue.enqueue(spec("x"), where);

    assertThat(queue.enqueue(spec("x")).placement()).isEqualTo(where);
    assertThat(queue.delete("x")).isFalse();
    queue.cancel("x");
    assertThat(queue.delete("x")).isTrue();
    assertThat(catchThrowableOfType(LaunchException.class, () -> queue.cancel("x")).reason())
        .isEqualTo(LaunchException.Reason.NOT_FOUND);
  }

  @Test
  void aTrialWhoseObjectiveCannotBeReadSaysSo() throws Exception {
    runner.onSubmit(run -> run.log("launch-objective: tensor(0.2)").become(RunState.FINISHED));
    start(settings -> settings);
    Sweep sweep = sweeps(1).start(grid("s", 1).build());

    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);
    assertThat(ended("s/trial-0", FINISHED).warnings())
        .singleElement()
        .asString()
        .contains("and a number");
    assertThat(sweep.best()).isEmpty();
  }

  @Test
  void aSweepThatHasEndedCanBeDeletedWhole() throws Exception {
    start(settings -> settings);
    Sweeps sweeps = sweeps(1);
    Sweep sweep = sweeps.start(grid("s", 1).build());
    FakeRun first = submitted("s/trial-0");
    sweep.stop();
    assertThat(sweeps.delete("s")).isFalse();
    first.become(RunState.FINISHED);
    sweep.await(Eventually.PATIENCE);

    assertThat(sweeps.delete("s")).isTrue();

    assertThat(queue.item("s/trial-0")).isEmpty();
    assertThat(sweeps.start(grid("s", 1).build()).state()).isEqualTo(Sweep.State.RUNNING);
    assertThat(submitted("s/trial-0")).isNotSameAs(first);
  }

  @Test
  void everyAttemptRunsTheCodeThatWasEnqueued(@TempDir Path dir) throws Exception {
    Code code = Code.directory(Folders.write(dir, "train.py", "first"));
    queue.enqueue(spec("x").toBuilder().code(code).build());
    Code edited = Code.directory(Folders.write(dir, "train.py", "second"));
    runner.onSubmit(
        run -> run.become(runner.runs().size() == 1 ? PREEMPTED : RunStatus.of(RunState.FINISHED)));

    start(settings -> settings);

    assertThat(ended("x", ItemState.FINISHED).spec().code()).contains(code);
    assertThat(runner.runs())
        .hasSize(2)
        .allMatch(run -> run.spec().code().equals(Optional.of(code)));
    assertThatThrownBy(() -> queue.enqueue(spec("x").toBuilder().code(edited).build()))
        .hasMessageContaining("taken by another spec");
  }
}
