package dev.launch.sweep;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.agent.Agent;
import dev.launch.agent.AgentFixture;
import dev.launch.agent.ItemQuery;
import dev.launch.agent.Placement;
import dev.launch.agent.QueueItem;
import dev.launch.support.Eventually;
import dev.launch.testing.FakeRun;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Sweeps as a whole: early stopping, budgets, and starting again. */
public class SweepTest extends AgentFixture {
  private static final SearchSpace NINE = SearchSpace.builder().integer("n", 1, 9).build();

  private static int parameterOf(FakeRun run) {
    return Integer.parseInt(run.spec().args().get(1));
  }

  private static SweepSpec.Builder over(SearchStrategy strategy) {
    return SweepSpec.builder("s", grid("s", 1).build().template(), strategy);
  }

  private static String report(int step, Object loss) {
    return "launch-report: {\"step\": " + step + ", \"loss\": " + loss + "}";
  }

  private void finishEachWithItsParameter() {
    runner.onSubmit(
        run -> run.log("launch-objective: " + parameterOf(run)).become(RunState.FINISHED));
    start(settings -> settings);
  }

  private Sweep run(SweepSpec.Builder spec, Sweep.State end) throws Exception {
    Sweep sweep = sweeps(1).start(spec.build());
    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(end);
    return sweep;
  }

  @Test
  protected void eachTrialHasAnOutputFolderOfItsOwn() throws Exception {
    finishEachWithItsParameter();
    RunSpec template = grid("s", 1).build().template().toBuilder().outputFolder("out").build();

    Sweep sweep =
        run(
            SweepSpec.builder(
                "s",
                template,
                SearchStrategy.grid(SearchSpace.builder().integer("n", 1, 2).build())),
            Sweep.State.FINISHED);

    for (Trial trial : sweep.trials()) {
      String id = trial.item().id();
      assertThat(submitted(id).spec().outputId()).contains(id);
      Files.writeString(runner.outputFolder(id).resolve("model-" + trial.index()), "");
    }
    assertThat(sweep.trials())
        .map(trial -> runner.files(trial.item().spec()).list().get(0).path())
        .containsExactly("model-0", "model-1");
  }

  @Test
  protected void aBadTrialIsPrunedAndKeepsItsCurve() throws Exception {
    start(settings -> settings);
    SweepSpec spec =
        grid("s", 4).workers(1).metric("loss").earlyStopping(EarlyStopping.halving(1, 2)).build();
    Sweep sweep = sweeps(1).start(spec);
    submitted("s/trial-0")
        .become(RunState.RUNNING)
        .log(report(1, 5), report(2, 4), report(3, 3))
        .become(RunState.FINISHED);
    FakeRun worse = submitted("s/trial-1").become(RunState.RUNNING).log(report(1, 6));
    submitted("s/trial-2").become(RunState.RUNNING).log(report(1, 1), report(2, "NaN"));
    submitted("s/trial-3")
        .become(RunState.RUNNING)
        .log(report(1, 0.5), "launch-objective: 77", report(3, 0.25))
        .become(RunState.FINISHED);
    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);

    assertThat(worse.status().state()).isEqualTo(RunState.STOPPED);
    for (Sweep seen : List.of(sweep, sweeps(1).start(spec), sweeps(1).open("s").orElseThrow())) {
      assertThat(seen.trials())
          .map(
              trial ->
                  trial.state()
                      + " "
                      + trial.curve().size()
                      + " "
                      + trial.lastValue().orElseThrow()
                      + " "
                      + trial.objective().isPresent())
          .containsExactly(
              "FINISHED 3 3.0 true",
              "PRUNED 1 6.0 false",
              "PRUNED 2 NaN false",
              "FINISHED 2 0.25 true");
      assertThat(seen.best().orElseThrow().item().warnings()).isEmpty();
    }
    assertThat(item("s/trial-2").cancelReason())
        .contains("Pruned at step 2, since it reported NaN");
  }

  @Test
  protected void aMetricThatIsNeverReportedGetsAWarningWithThoseThatAre() throws Exception {
    runner.onSubmit(run -> run.log(report(1, 5)).become(RunState.FINISHED));
    start(settings -> settings);
    Sweep sweep = run(grid("s", 1).metric("val_loss"), Sweep.State.FINISHED);
    assertThat(sweep.best()).isEmpty();
    assertThat(sweep.toCsv()).contains("no finite value");
    assertThat(item("s/trial-0").warnings())
        .singleElement()
        .asString()
        .contains("'val_loss'", "[loss]");
  }

  @Test
  protected void raisingMaxTrialsContinuesAFinishedSweep() throws Exception {
    finishEachWithItsParameter();
    assertThat(run(grid("s", 9).maxTrials(2), Sweep.State.FINISHED).spentBudget())
        .contains(Sweep.Budget.TRIALS);
    assertThat(sweeps(1).start(grid("s", 9).maxTrials(2).build()).state())
        .isEqualTo(Sweep.State.FINISHED);
    assertThat(run(grid("s", 9).maxTrials(5), Sweep.State.FINISHED).trials())
        .map(trial -> trial.parameters().get("n"))
        .containsExactly(1L, 2L, 3L, 4L, 5L);
    assertThat(runner.runs()).hasSize(5);
  }

  @Test
  protected void aReplicaWithTheOldBudgetWorksToTheNewOne() throws Exception {
    Sweep old = sweeps(1).start(grid("s", 9).workers(1).maxTrials(1).build());
    try (Sweeps other = Sweeps.builder(queue).build()) {
      other.start(grid("s", 9).workers(1).maxTrials(3).build());
    }
    finishEachWithItsParameter();
    assertThat(old.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);
    assertThat(old.trials()).hasSize(3);
  }

  @Test
  protected void aTargetEndsIt() throws Exception {
    finishEachWithItsParameter();
    Sweep sweep = run(grid("s", 9).workers(1).maximize().target(3), Sweep.State.FINISHED);
    assertThat(sweep.trials()).hasSize(3);
    assertThat(sweep.spentBudget()).contains(Sweep.Budget.TARGET);
  }

  @Test
  protected void whenTimeIsUpNoTrialStartsAndMoreTimeSkipsNone() throws Exception {
    Sweep sweep =
        run(grid("s", 3).workers(2).maxDuration(Duration.ofSeconds(1)), Sweep.State.FINISHED);
    assertThat(sweep.spentBudget()).contains(Sweep.Budget.TIME);
    assertThat(sweep.trials()).isNotEmpty().allMatch(trial -> trial.state() == Trial.State.STOPPED);

    finishEachWithItsParameter();
    assertThat(run(grid("s", 3).maxDuration(Duration.ofDays(1)), Sweep.State.FINISHED).trials())
        .map(trial -> trial.objective().orElseThrow())
        .containsExactly(1.0, 2.0, 3.0);
  }

  @Test
  protected void tooManyFailuresFailItAndCancelNothingThatRuns() throws Exception {
    start(settings -> settings);
    Sweep sweep = sweeps(1).start(grid("s", 9).workers(2).maxFailures(2).build());
    FakeRun good = submitted("s/trial-0");
    submitted("s/trial-1").become(RunState.FAILED);
    submitted("s/trial-2").become(RunState.FAILED);
    eventually(() -> assertThat(sweep.spentBudget()).contains(Sweep.Budget.FAILURES));
    good.become(RunState.FINISHED);
    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FAILED);
    assertThat(sweep.trials())
        .map(Trial::state)
        .containsExactly(Trial.State.FINISHED, Trial.State.FAILED, Trial.State.FAILED);
    assertThat(sweeps(1).start(grid("s", 9).workers(2).maxFailures(3).build()).state())
        .isEqualTo(Sweep.State.RUNNING);
  }

  @Test
  protected void aSweepWhoseStrategyThrewIsResumedWithTheTrialsThatHadNotStarted()
      throws Exception {
    AtomicBoolean broken = new AtomicBoolean(true);
    Sweep sweep =
        run(
            over(earlier -> {
                  if (earlier.size() == 2 && broken.get()) {
                    throw new IllegalStateException("a bug");
                  }
                  return SearchStrategy.grid(NINE).next(earlier);
                })
                .maxTrials(3),
            Sweep.State.FAILED);
    assertThat(sweep.failure().orElseThrow()).hasMessage("a bug");

    broken.set(false);
    finishEachWithItsParameter();
    sweep.resume();
    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);
    assertThat(sweep.failure()).isEmpty();
    assertThat(sweep.trials())
        .map(trial -> trial.objective().orElseThrow())
        .containsExactly(1.0, 2.0, 3.0);
  }

  @Test
  protected void aStoppingRuleThatThrowsFailsTheSweepAndItsTrialGoesOn() throws Exception {
    runner.onSubmit(run -> run.become(RunState.RUNNING).log("launch-objective: 1"));
    Agent agent = start(settings -> settings);
    Sweep sweep =
        sweeps(1)
            .start(
                grid("s", 2)
                    .workers(1)
                    .earlyStopping((trial, all) -> trial.curve().value(9) > 0)
                    .build());
    eventually(() -> assertThat(sweep.state()).isEqualTo(Sweep.State.FAILED));
    awaitPolls(agent);

    submitted("s/trial-0").become(RunState.FINISHED);

    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FAILED);
    assertThat(sweep.failure()).containsInstanceOf(ArrayIndexOutOfBoundsException.class);
    assertThat(sweep.trials()).map(Trial::state).containsExactly(Trial.State.FINISHED);
    assertThat(item("s/trial-0").isCancelRequested()).isFalse();
  }

  @Test
  protected void aTrialThatEndsInNanHasNoObjectiveThoughItsStepsRestart() throws Exception {
    runner.onSubmit(
        run ->
            run.log(
                    report(1, 3),
                    report(2, parameterOf(run) * 0.2),
                    report(1, parameterOf(run) == 1 ? "NaN" : 0.5))
                .become(RunState.FINISHED));
    start(settings -> settings);

    Sweep sweep = run(grid("s", 2).metric("loss"), Sweep.State.FINISHED);

    assertThat(sweep.trials().get(0).objective()).isEmpty();
    assertThat(sweep.trials().get(0).lastValue().orElseThrow()).isNaN();
    assertThat(sweep.best().orElseThrow().objective()).hasValue(0.5);
  }

  @Test
  protected void aLongCurveIsNotThinnedForAStoppingRule() throws Exception {
    start(settings -> settings);
    Sweep sweep =
        sweeps(1)
            .start(
                SweepSpec.fromYaml(
                        "s",
                        spec("t"),
                        """
            program: train.py
            method: grid
            metric: {name: loss}
            parameters: {n: {values: [1, 2, 3]}}
            controller: {type: local}
            early_terminate: {type: hyperband, min_iter: 1000, eta: 3, strict: true}
            """)
                    .workers(1)
                    .build());
    // The last trial is the best at each band, and the worst everywhere else.
    Set<Integer> bands = Set.of(1000, 3000, 9000, 27_000);
    for (int trial = 0; trial < 2; trial++) {
      submitted("s/trial-" + trial)
          .log(reports(trial == 0 ? 40_000 : 39_000, step -> 2))
          .become(RunState.FINISHED);
    }
    FakeRun best =
        submitted("s/trial-2")
            .become(RunState.RUNNING)
            .log(reports(39_500, step -> bands.contains(step) ? 1 : 3));
    eventually(() -> assertThat(sweep.trials().get(2).curve().size()).isEqualTo(39_500));
    best.log(report(39_501, 0));
    eventually(() -> assertThat(sweep.trials().get(2).curve().size()).isEqualTo(39_501));
    best.become(RunState.FINISHED);

    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);
    assertThat(sweep.best().orElseThrow().index()).isEqualTo(2);
    assertThat(sweep.best().orElseThrow().item().isCancelRequested()).isFalse();
    assertThat(sweep.trials().get(0).curve().step(999)).isEqualTo(1000);
  }

  private static String[] reports(int steps, IntUnaryOperator loss) {
    return IntStream.rangeClosed(1, steps)
        .mapToObj(step -> report(step, loss.applyAsInt(step)))
        .toArray(String[]::new);
  }

  @Test
  protected void theWordsOfACancelDoNotMakeATrialPruned() throws Exception {
    start(settings -> settings);
    Sweep sweep = sweeps(1).start(grid("s", 1).build());
    submitted("s/trial-0");

    queue.cancel("s/trial-0", "Pruned by hand");

    sweep.await(Eventually.PATIENCE);
    assertThat(sweep.trials()).map(Trial::state).containsExactly(Trial.State.STOPPED);
  }

  @Test
  protected void aDoubleAlwaysReadsAsOneAndACollectionGivesTheChoices() {
    SearchSpace space =
        SearchSpace.builder().choiceOf("x", List.of(2.0, 1e6, 1e7, 1.5e10, 1e-7, 12)).build();
    Sweep sweep = sweeps(1).start(over(SearchStrategy.grid(space)).build());

    eventually(
        () ->
            assertThat(sweep.trials())
                .map(trial -> trial.item().spec().args().get(1))
                .containsExactly(
                    "2.0", "1000000.0", "10000000.0", "15000000000.0", "0.0000001", "12"));
  }

  @Test
  protected void aSweepThatStoredADoubleWithoutItsPointGoesOn() {
    queue.group("s").create();
    RunSpec stored =
        RunSpec.builder()
            .id("s/trial-0")
            .image("i")
            .args("--x", "10000000")
            .env("LAUNCH_PARAMETERS", "{\"x\":1.0E7}")
            .label("sweep.launch.dev/id", "s")
            .build();
    queue.group("s").add(stored, Placement.defaults(), List.of());

    Sweep sweep =
        sweeps(1)
            .start(
                over(SearchStrategy.grid(SearchSpace.builder().choice("x", 1e7, 1e8).build()))
                    .build());

    eventually(() -> assertThat(sweep.trials()).hasSize(2));
  }

  @Test
  protected void anotherSearchUnderTheSameIdIsRefused() {
    Sweep sweep = sweeps(1).start(over(SearchStrategy.random(NINE, 1)).build());
    eventually(() -> assertThat(sweep.trials()).hasSize(8));
    Map.of(
            over(SearchStrategy.random(SearchSpace.builder().integer("n", 1, 10).build(), 1)),
                "another search space",
            over(SearchStrategy.random(NINE, 1)).maximize(), "another direction, MINIMIZE",
            over(SearchStrategy.random(NINE, 1)).metric("loss"), "metric",
            over(SearchStrategy.random(NINE, 2)), "another strategy, random with seed 1",
            over(SearchStrategy.of("mine", NINE, SearchStrategy.random(NINE, 1))),
                "another strategy",
            over(SearchStrategy.grid(NINE)), "another strategy")
        .forEach(
            (spec, message) ->
                assertThatThrownBy(() -> sweeps(1).start(spec.build()))
                    .hasMessageContaining(message));
    assertThat(sweeps(1).start(over(SearchStrategy.random(NINE, 1)).workers(2).build()).trials())
        .hasSize(8);
  }

  @Test
  protected void aChangedGridIsRefusedThoughTheFirstReleaseStoredNoDescription() {
    queue.group("s").create();
    queue
        .group("s")
        .add(
            RunSpec.builder()
                .id("s/trial-0")
                .image("i")
                .args("--n", "1")
                .env("LAUNCH_PARAMETERS", "{\"n\":1}")
                .build(),
            Placement.defaults(),
            List.of());
    assertThatThrownBy(
            () ->
                sweeps(1)
                    .start(
                        over(SearchStrategy.grid(SearchSpace.builder().integer("n", 0, 9).build()))
                            .build()))
        .hasMessageContaining("another strategy or search space");
    assertThat(sweeps(1).start(over(SearchStrategy.grid(NINE)).build()).trials()).isNotEmpty();
  }

  @Test
  protected void sweepsAreListedAndOpenedWithNoSpec() throws Exception {
    Sweep started = sweeps(1).start(grid("s", 40).workers(40).maximize().build());
    eventually(() -> assertThat(started.trials()).hasSize(40));
    Sweeps other = sweeps(1);
    assertThat(other.ids()).containsExactly("s");
    assertThat(other.open("absent")).isEmpty();
    Sweep opened = other.open("s").orElseThrow();
    assertThat(opened.trials()).hasSize(40);
    assertThatThrownBy(() -> opened.await(Duration.ZERO)).isInstanceOf(TimeoutException.class);

    finishEachWithItsParameter();
    assertThat(opened.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);
    assertThat(opened.best().orElseThrow().objective()).hasValue(40);
  }

  @Test
  protected void textStaysTextInTheCsvAndOnThePage() throws Exception {
    runner.onSubmit(run -> run.log(report(1, -2), report(2, -3)).become(RunState.FINISHED));
    start(settings -> settings);
    SearchSpace space =
        SearchSpace.builder()
            .choice("<b>", "=1+1", "007", "a,\"b\"\n", "<script>", -1, "@x", "true", "adam")
            .build();
    Sweep sweep =
        run(
            SweepSpec.builder("<i>", spec("t"), SearchStrategy.grid(space)).metric("loss"),
            Sweep.State.FINISHED);

    assertThat(sweep.toCsv().replaceAll(",1,20\\d\\d-.*", "").split("\r\n", -1))
        .containsExactly(
            "trial,state,objective,last_value,last_step,\"param:<b>\",attempts,enqueued_at,ended_at,reason",
            "0,FINISHED,-3.0,-3.0,2,\"'=1+1\"",
            "1,FINISHED,-3.0,-3.0,2,\"'007\"",
            "2,FINISHED,-3.0,-3.0,2,\"a,\"\"b\"\"\n\"",
            "3,FINISHED,-3.0,-3.0,2,\"<script>\"",
            "4,FINISHED,-3.0,-3.0,2,-1",
            "5,FINISHED,-3.0,-3.0,2,\"'@x\"",
            "6,FINISHED,-3.0,-3.0,2,\"'true\"",
            "7,FINISHED,-3.0,-3.0,2,adam",
            "");
    assertThat(sweep.toHtml())
        .contains("Sweep &lt;i&gt;", "&lt;script&gt;", "<th>&lt;b&gt;", "class='line best'")
        .doesNotContain("<script", "<i>", "NaN", "http");
  }

  @Test
  protected void aMapAmongTheChoicesMayHaveItsKeysInAnyOrder() {
    NavigableMap<String, Object> choice = new TreeMap<>(Map.of("a", 1, "b", 2));
    for (Map<String, Object> ordered : List.of(choice, choice.descendingMap())) {
      Sweep sweep =
          sweeps(1)
              .start(
                  over(SearchStrategy.grid(SearchSpace.builder().choice("m", ordered).build()))
                      .build());
      eventually(() -> assertThat(sweep.trials()).hasSize(1));
    }
  }

  @Test
  protected void aSchedulerOfADeletedSweepLeavesTheNextOfItsIdAlone() throws Exception {
    Sweeps busy = sweeps(1);
    Sweep first = busy.start(grid("first", 1).build());
    Sweep waiting = busy.start(grid("s", 9).build());
    busy.open("s").orElseThrow().cancel();
    assertThat(busy.delete("s")).isTrue();
    Sweep next = sweeps(1).start(grid("s", 2).build());
    eventually(() -> assertThat(next.trials()).hasSize(2));

    first.cancel();
    assertThat(waiting.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.CANCELLED);
    assertThat(queue.items(ItemQuery.all().sweep("s")))
        .hasSize(2)
        .noneMatch(QueueItem::isCancelRequested);
  }
}
