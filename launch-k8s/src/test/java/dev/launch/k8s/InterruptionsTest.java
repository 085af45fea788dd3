package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RetryPolicy;
import dev.launch.agent.RunQueue;
import dev.launch.k8s.internal.json.Json;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Containers that were told to stop, and exit as if they had finished. */
class InterruptionsTest extends ClusterFixture {
  private static final String SAVES = "trap 'echo saved; exit 0' TERM; echo up; sleep 600 & wait";

  private void evict(String pod) {
    admin
        .create(
            path("v1", "Pod", pod) + "/eviction",
            Json.of(
                "apiVersion", "policy/v1", "kind", "Eviction", "metadata", Json.of("name", pod)),
            false)
        .orThrow("evict");
  }

  @Test
  void everyRankGetsTheSignalWhileTheDrainedOneStillSaves() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script(
                        "trap 'echo saving; until [ -e /tmp/go ]; do sleep 0.2; done; exit 0' TERM; echo up; sleep 600 & wait")
                    .nodes(2)
                    .terminationGracePeriod(Duration.ofMinutes(10))
                    .build());
    eventually(() -> assertThat(texts(run.logs())).hasSize(2));
    List<String> ranks = run.status().pods().stream().map(PodSummary::name).toList();

    evict(ranks.get(1));

    eventually(() -> assertThat(texts(run.logs())).filteredOn("saving"::equals).hasSize(2));
    assertThat(pods())
        .allMatch(pod -> Json.number(pod, "metadata.deletionGracePeriodSeconds", 0) == 600);
    ranks.forEach(pod -> run.exec(pod, "touch", "/tmp/go"));
    assertEnds(run, RunState.PREEMPTED, Cause.EVICTED);
  }

  @Test
  void aDrainThatNoRunnerSawIsFoundInItsEvents() throws Exception {
    Runner first = runner();
    SubmittedRun drained = first.submit(script(SAVES).terminationGracePeriod(PATIENCE).build());
    SubmittedRun cleanedUp = first.submit(script("true").build());
    assertEnds(cleanedUp, RunState.FINISHED, null);
    eventually(() -> assertThat(texts(drained.logs())).containsExactly("up"));
    eventually(
        () ->
            assertThat(admin.now())
                .isGreaterThan(Json.time(objectOf(drained), "status.startTime") + 2000));
    first.close();

    evict(drained.status().pods().get(0).name());
    delete(path("v1", "Pod", cleanedUp.status().pods().get(0).name()));
    awaitJobCondition(drained, "Complete");
    eventually(() -> assertThat(pods()).isEmpty());

    Runner second = runner();
    assertEnds(second.attach(drained.ref()).orElseThrow(), RunState.PREEMPTED, Cause.DELETED);
    assertEnds(second.attach(cleanedUp.ref()).orElseThrow(), RunState.FINISHED, null);
  }

  private static RunSpec probed(String script, int failures) {
    return script(script)
        .manifest(
            "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: main, livenessProbe: {exec: {command: ['false']}, periodSeconds: 1, failureThreshold: %d}}]}}}}"
                .formatted(failures))
        .terminationGracePeriod(PATIENCE)
        .build();
  }

  @Test
  void aContainerThatItsProbeKilledHasFailed() throws Exception {
    Runner runner = runner();
    SubmittedRun killed = runner.submit(probed(SAVES, 2));
    SubmittedRun survives = runner.submit(probed("sleep 3", 1000));

    assertThat(assertEnds(killed, RunState.FAILED, Cause.UNRESPONSIVE).message())
        .contains("liveness");
    assertEnds(survives, RunState.FINISHED, null);
  }

  @Test
  void aRetryAfterAHardwareFaultRunsOnTheOnlyNode() throws Exception {
    RunQueue queue = RunQueue.inMemory();
    closing(
        Agent.builder(queue)
            .runner(runner())
            .retryPolicy(RetryPolicy.longTraining())
            .retryBackoff(Duration.ZERO, Duration.ZERO)
            .start());
    String script =
        "[ $LAUNCH_ATTEMPT = 2 ] && exit; yes ' 42%|####  | 420/1000 [01:10<01:36, 6.00it/s]' | head -20000 | tr '\\n' '\\r'; echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'; exit 1";

    QueueItem item = queue.await(queue.enqueue(script(script).build()).id(), PATIENCE);

    assertThat(item.state()).isEqualTo(ItemState.FINISHED);
    assertThat(item.attempts().get(0).diagnosis().orElseThrow().kind()).isEqualTo(Cause.HARDWARE);
    assertThat(jobs().toString())
        .contains("preferredDuringScheduling", item.attempts().get(0).nodes().get(0))
        .doesNotContain("matchFields");
  }
}
