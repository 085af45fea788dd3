package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.status.WorkloadKind;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class LostNodeTest extends ClusterFixture {
  static Stream<Arguments> scenarios() {
    return EndingsTest.scenarios(true);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("scenarios")
  void ends(String name, JsonObject scenario) throws Exception {
    new Scenario(this, name, scenario, System.getProperty("launch.recordTraces")).check();
  }

  /** No kubelet stands behind this node, so the test writes what one would have left behind. */
  @Test
  void runsOnANodeThatRestartedOrWentSilentArePreempted() throws Exception {
    create("{apiVersion: v1, kind: Node, metadata: {name: silent}}");
    closing(() -> delete(path("v1", "Node", "silent")));

    WorkloadKind gang = WorkloadKind.builder("example.com/v1", "Gang").gang().build();
    namespace.installKind(gang);
    Runner runner = closing(namespace.runner().kinds(gang).build());
    String pod = "spec: {template: {spec: {nodeName: silent}}}}";
    SubmittedRun restarted =
        runner.submit(script("true").manifest("{apiVersion: batch/v1, kind: Job, " + pod).build());
    SubmittedRun stranded =
        runner.submit(script("true").manifest("{apiVersion: batch/v1, kind: Job, " + pod).build());
    SubmittedRun strandedGang =
        runner.submit(
            RunSpec.builder().manifest("{apiVersion: example.com/v1, kind: Gang}").build());
    create(
        Json.set(
            yaml(
                "{apiVersion: v1, kind: Pod, metadata: {name: rank}, spec: {nodeName: silent, terminationGracePeriodSeconds: 1, containers: [{name: main, image: i}]}}"),
            "metadata.labels",
            Json.object(objectOf(strandedGang), "metadata.labels")));

    patch(
        podOf(restarted) + "/status",
        "{status: {phase: Failed, containerStatuses: [{name: main, state: {terminated: {exitCode: 255, reason: Unknown}}}]}}");
    for (SubmittedRun run : List.of(stranded, strandedGang)) {
      // A controller withdraws at once a mark that has no time.
      patch(
          podOf(run) + "/status",
          "{status: {phase: Running, containerStatuses: [{name: main, state: {running: {}}}], conditions: [{type: DisruptionTarget, status: 'True', reason: DeletionByTaintManager, lastTransitionTime: '"
              + Instant.now()
              + "'}]}}");
      delete(podOf(run));
    }

    assertEnds(restarted, RunState.PREEMPTED, Cause.NODE_LOST);
    for (SubmittedRun run : List.of(stranded, strandedGang)) {
      assertThat(assertEnds(run, RunState.PREEMPTED, Cause.NODE_LOST).pods())
          .anyMatch(PodSummary::isRunning);
    }
  }

  private String podOf(SubmittedRun run) {
    eventually(() -> assertThat(run.status().pods()).isNotEmpty());
    return path("v1", "Pod", run.status().pods().get(0).name());
  }
}
