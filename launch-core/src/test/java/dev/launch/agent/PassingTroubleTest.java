package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.LaunchException;
import dev.launch.RunMonitor;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.support.Eventually;
import dev.launch.support.Interceptors;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Sweeps;
import dev.launch.testing.FakeRunner;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Trouble with a runner or a callback delays items, and loses none. A subclass runs the same on
 * PostgreSQL.
 */
class PassingTroubleTest extends AgentFixture {
  private static final Placement OTHER = Placement.defaults().runner("other");

  private final FakeRunner other =
      closing(FakeRunner.create().onSubmit(run -> run.become(RunState.FINISHED)));
  private final CountDownLatch gate = new CountDownLatch(1);

  /** Returns the fake runner, with runs whose calls pass through {@code before}. */
  Runner withRuns(Interceptors.Before before) {
    return new Runner() {
      @Override
      public SubmittedRun submit(RunSpec spec) {
        return wrap(runner.submit(spec));
      }

      @Override
      public Optional<SubmittedRun> attach(String id) {
        return runner.attach(id).map(this::wrap);
      }

      @Override
      public Optional<SubmittedRun> attach(RunRef ref) {
        return runner.attach(ref).map(this::wrap);
      }

      private SubmittedRun wrap(SubmittedRun run) {
        return Interceptors.before(SubmittedRun.class, run, before);
      }

      @Override
      public RunMonitor monitor() {
        return runner.monitor();
      }

      @Override
      public void close() {}
    };
  }

  @Test
  void anOutagePausesTheRunnerAndEveryWaitingItemSaysWhy() throws Exception {
    AtomicBoolean down = new AtomicBoolean(true);
    Runner flaky =
        Interceptors.before(
            Runner.class,
            other,
            (method, arguments) -> {
              if (down.get() && method.equals("submit")) {
                throw new LaunchException(LaunchException.Reason.UNAVAILABLE, "no route");
              }
            });
    List<String> ids =
        IntStream.range(0, 40)
            .mapToObj(index -> queue.enqueue(spec("i" + index), OTHER).id())
            .toList();
    start(settings -> settings.runner("other", flaky).maxRuns(2));

    eventually(
        () ->
            assertThat(item("i39").warnings())
                .singleElement()
                .asString()
                .contains("'other' is paused", "no route"));
    queue.cancel("i38");
    assertThat(item("i38").state()).isEqualTo(ItemState.STOPPED);
    down.set(false);

    for (String id : ids) {
      ended(id, id.equals("i38") ? ItemState.STOPPED : ItemState.FINISHED);
    }
    assertThat(item("i39").warnings()).isEmpty();
  }

  @Test
  void itemsWaitForAnAgentThatHasTheirRunner() throws Exception {
    Stream.of("a", "b", "unwanted").forEach(id -> queue.enqueue(spec(id), OTHER));
    start(settings -> settings);

    for (String id : List.of("a", "b", "unwanted")) {
      eventually(
          () -> assertThat(item(id).warnings().isEmpty() && !item(id).state().isFinal()).isFalse());
      assertThat(item(id).warnings()).singleElement().asString().contains("no runner 'other'");
    }
    queue.cancel("unwanted");
    ended("unwanted", ItemState.STOPPED);
    start(settings -> settings.runner("other", other));

    ended("a", ItemState.FINISHED);
    ended("b", ItemState.FINISHED);
  }

  @Test
  void aRunnerWhoseSubmitsHangHoldsUpNoOther() throws Exception {
    Runner hanging = Interceptors.before(Runner.class, other, (method, arguments) -> gate.await());
    IntStream.range(0, 24)
        .forEach(index -> queue.enqueue(spec("stuck" + index), OTHER.priority(1)));
    start(settings -> settings.runner("other", hanging));

    submitted(queue.enqueue(spec("finishes")).id()).become(RunState.FINISHED);
    submitted(queue.enqueue(spec("cancelled")).id());
    queue.cancel("cancelled");

    ended("finishes", ItemState.FINISHED);
    ended("cancelled", ItemState.STOPPED);
    gate.countDown();
    ended("stuck23", ItemState.FINISHED);
  }

  @Test
  void priorityStillDecidesBetweenRunnersThatWork() {
    IntStream.range(0, 8).forEach(index -> queue.enqueue(spec("low" + index), OTHER));
    IntStream.range(0, 8)
        .forEach(index -> queue.enqueue(spec("high" + index), Placement.defaults().priority(1)));
    runner.submit(spec("warm-up")).delete();
    Agent agent = start(settings -> settings.runner("other", other));

    submitted("high7");
    awaitPolls(agent);

    assertThat(runner.runs()).hasSize(8);
    assertThat(item("low7").state()).isEqualTo(ItemState.WAITING);
  }

  @Test
  void callbacksThatBlockHoldUpNoOtherItem() throws Exception {
    other.onSubmit(
        run -> run.become(run.id().contains("1/") ? RunState.FAILED : RunState.FINISHED));
    IntStream.range(0, 24).forEach(index -> queue.enqueue(spec("slow" + index), OTHER));
    Semaphore policy = new Semaphore(0);
    start(
        settings ->
            settings
                .runner("other", other)
                .retryOn(
                    status -> {
                      policy.acquireUninterruptibly();
                      return false;
                    })
                .resultCheck(
                    (item, run) -> {
                      if (item.id().startsWith("slow")) {
                        gate.await();
                      }
                    }));

    submitted(queue.enqueue(spec("here")).id()).become(RunState.FINISHED);
    queue.enqueue(spec("there"), OTHER);

    ended("here", ItemState.FINISHED);
    ended("there", ItemState.FINISHED);
    gate.countDown();
    policy.release(3);
    ended("slow0", ItemState.FINISHED);
    ended("slow1", ItemState.FAILED);
  }

  @Test
  void aCheckThatMeetsAnOutageIsCalledAgain() throws Exception {
    AtomicInteger calls = new AtomicInteger();
    start(
        settings ->
            settings
                .runner(other)
                .resultCheck(
                    (item, run) -> {
                      if (calls.incrementAndGet() < 3) {
                        throw new LaunchException(
                            LaunchException.Reason.UNAVAILABLE, "no logs now");
                      }
                    }));

    assertThat(ended(queue.enqueue(spec("x")).id(), ItemState.FINISHED).warnings())
        .singleElement()
        .asString()
        .contains("no logs now");
  }

  @Test
  void leasesOfItemsWithSimilarIdsDoNotCollide() throws Exception {
    Collections.nCopies(10, new LaunchException(LaunchException.Reason.QUOTA, "full"))
        .forEach(runner::refuseNextSubmit);
    start(settings -> settings);
    submitted(queue.enqueue(spec("2")).id()); // on lease 11
    submitted(queue.enqueue(spec("12")).id());

    queue.cancel("12");

    ended("12", ItemState.STOPPED);
  }

  @Test
  void aCancelThatIsRefusedWarnsAndFreesTheSlot() throws Exception {
    AtomicBoolean refusing = new AtomicBoolean(true);
    start(
        settings ->
            settings
                .maxRuns(1)
                .runner(
                    withRuns(
                        (method, arguments) -> {
                          if (method.equals("cancel") && refusing.get()) {
                            throw new LaunchException(
                                LaunchException.Reason.FORBIDDEN, "may not patch");
                          }
                        })));
    submitted(queue.enqueue(spec("x")).id());
    queue.cancel("x");

    submitted(queue.enqueue(spec("next")).id());

    assertThat(item("x").warnings()).singleElement().asString().contains("may not patch");
    refusing.set(false);
    ended("x", ItemState.STOPPED);
  }

  @Test
  void aCancelGivesTheLongerGracePeriodUnlessItNamesOne() {
    List<Object> periods = new CopyOnWriteArrayList<>();
    start(
        settings ->
            settings.runner(
                withRuns(
                    (method, arguments) -> {
                      if (method.equals("cancel")) {
                        periods.add(arguments[1]);
                      }
                    })));
    RunSpec.Builder patient =
        RunSpec.builder().image("i").terminationGracePeriod(Duration.ofMinutes(5));
    Sweep sweep =
        sweeps(1)
            .start(
                SweepSpec.builder("s", patient.build(), earlier -> Optional.of(Map.of()))
                    .maxTrials(1)
                    .build());
    Stream.of(patient.id("long").build(), patient.id("named").build(), spec("short"))
        .forEach(queue::enqueue);
    Stream.of("long", "named", "short", "s/trial-0").forEach(this::submitted);

    queue.cancel("long");
    queue.cancel("named", Duration.ofSeconds(2));
    queue.cancel("short");
    sweep.cancel();

    eventually(() -> assertThat(periods).hasSize(4));
    assertThat(periods)
        .map(Object::toString)
        .containsExactlyInAnyOrder("PT5M", "PT5M", "PT1M", "PT2S");
  }

  @Test
  void anItemThatIsDeletedAndEnqueuedAgainGetsANewRun() throws Exception {
    runner.onSubmit(
        run -> run.become(runner.runs().size() < 3 ? RunState.FAILED : RunState.FINISHED));
    start(settings -> settings);
    for (int time = 0; time < 2; time++) {
      ended(queue.enqueue(spec("x")).id(), ItemState.FAILED);
      assertThat(queue.delete("x")).isTrue();
    }

    QueueItem again =
        ended(
            queue.enqueue(spec("x").toBuilder().image("mended").build()).id(), ItemState.FINISHED);

    assertThat(again.attempt()).isOne();
    assertThat(runner.runs())
        .hasSize(3)
        .allMatch(run -> run.spec().env().get("LAUNCH_RUN_ID").equals("x"));
  }

  @Test
  void aTrialIsNotDeletedByItself() throws Exception {
    start(settings -> settings.runner(other));
    sweeps(1).start(grid("s", 20).build()).await(Eventually.PATIENCE);

    assertThat(queue.delete("s/trial-2")).isFalse();

    Sweep restarted = sweeps(1).start(grid("s", 20).build());
    restarted.await(Eventually.PATIENCE);
    assertThat(restarted.trials()).hasSize(20);
  }

  @Test
  void foreverMeansNoLimit() throws Exception {
    for (Duration forever :
        List.of(ChronoUnit.FOREVER.getDuration(), Duration.ofMillis(Long.MAX_VALUE))) {
      Agent agent =
          start(
              settings ->
                  settings.lease(forever).lostNodeWait(forever).retryBackoff(forever, forever));
      String id =
          queue
              .enqueue(spec("x" + forever).toBuilder().terminationGracePeriod(forever).build())
              .id();
      submitted(id).become(PREEMPTED);
      eventually(() -> assertThat(item(id).attempt()).isEqualTo(2));
      awaitPolls(agent);
      assertThat(item(id).runRef()).isEmpty();

      queue.cancel(id, forever);

      assertThat(queue.await(id, forever).state()).isEqualTo(ItemState.STOPPED);
      agent.close();
    }
  }

  @Test
  void aCancelledSweepThatIsDeletedStaysSo() throws Exception {
    for (int round = 0; round < 10; round++) {
      Sweeps sweeps = sweeps(1);
      Sweep sweep = sweeps.start(grid("s" + round, 3).build());
      eventually(() -> assertThat(sweep.trials()).hasSize(3));
      sweep.cancel();
      assertThat(sweeps.delete(sweep.id())).isTrue();
      assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.CANCELLED);
      assertThat(queue.item(sweep.id() + "/trial-0")).isEmpty();
    }
  }

  @Test
  void aSweepsCancelThatIsRefusedIsTriedAgainOnlyAfterItsBackOff() {
    AtomicInteger cancels = new AtomicInteger();
    Agent agent =
        start(
            settings ->
                settings
                    .retryBackoff(Duration.ofHours(1), Duration.ofHours(1))
                    .runner(
                        withRuns(
                            (method, arguments) -> {
                              if (method.equals("cancel")) {
                                cancels.incrementAndGet();
                                throw new LaunchException(
                                    LaunchException.Reason.FORBIDDEN, "may not patch");
                              }
                            })));
    Sweep sweep = sweeps(1).start(grid("s", 1).build());
    submitted("s/trial-0");
    sweep.cancel();
    eventually(() -> assertThat(sweep.trials().get(0).item().warnings()).isNotEmpty());
    sweep.cancel();
    awaitPolls(agent);
    assertThat(cancels).hasValue(1);
  }

  @Test
  void aRunWhoseAnswerWasLostIsFoundWhateverRefusesTheNextSubmit() throws Exception {
    AtomicInteger submits = new AtomicInteger();
    queue.enqueue(spec("x"));
    start(
        settings ->
            settings.runner(
                Interceptors.before(
                    Runner.class,
                    other,
                    (method, arguments) -> {
                      if (method.equals("submit")) {
                        other.submit((RunSpec) arguments[0]);
                        throw new LaunchException(
                            submits.incrementAndGet() == 1
                                ? LaunchException.Reason.UNAVAILABLE
                                : LaunchException.Reason.INVALID,
                            "no");
                      }
                    })));
    ended("x", ItemState.FINISHED);
  }

  @Test
  void aCheckThatNeverGetsItsAnswerBacksOffAndCanBeCancelled() throws Exception {
    AtomicInteger calls = new AtomicInteger();
    queue.enqueue(spec("x"));
    Agent agent =
        start(
            settings ->
                settings
                    .runner(other)
                    .retryBackoff(Duration.ofHours(1), Duration.ofHours(1))
                    .resultCheck(
                        (item, run) -> {
                          calls.incrementAndGet();
                          throw new LaunchException(
                              LaunchException.Reason.UNAVAILABLE, "no logs now");
                        }));
    eventually(() -> assertThat(item("x").warnings()).isNotEmpty());
    awaitPolls(agent);
    assertThat(calls).hasValue(1);
    queue.cancel("x");
    ended("x", ItemState.STOPPED);
  }
}
