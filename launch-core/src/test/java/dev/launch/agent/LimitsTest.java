package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.testing.FakeRun;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What items wait for, and in which order they get room. */
class LimitsTest extends AgentFixture {
  private static final Placement VISION = Placement.defaults().queue("vision");
  private static final String GPU = "nvidia.com/gpu";

  private static RunSpec gang(String id, int nodes, int gpus) {
    return spec(id).toBuilder().nodes(nodes).gpus(gpus).build();
  }

  private WaitReason awaitReason(String id, WaitReason.Kind kind) {
    eventually(() -> assertThat(queue.waitReason(id).map(WaitReason::kind)).contains(kind));
    return queue.waitReason(id).orElseThrow();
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
}
