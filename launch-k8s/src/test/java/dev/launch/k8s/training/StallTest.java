package dev.launch.k8s.training;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.ClusterFixture;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.internal.json.Json;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A run is stopped only for a silence that the runner saw. */
class StallTest extends ClusterFixture {
  private static final Duration TIMEOUT = Duration.ofSeconds(8);

  private void assertFinishes(RunSpec.Builder spec) throws Exception {
    assertEnds(runner().submit(spec.stallTimeout(TIMEOUT).build()), RunState.FINISHED, null);
  }

  private KubernetesRunner runnerWithout(String resource) {
    JsonObject role = documentedRole();
    role.getAsJsonArray("rules")
        .asList()
        .removeIf(rule -> Json.texts(rule, "resources").contains(resource));
    return closing(KubernetesRunner.builder().kubeconfig(kubeconfigWith(role)).build());
  }

  @Test
  void aBarThatNeverReachesTheLogIsOutput() throws Exception {
    assertFinishes(script("for i in $(seq 12); do printf '\\r%s/12' $i >&2; sleep 2; done"));
  }

  @Test
  void aMatchingLineBehindABarCountsFromWhenItCame() throws Exception {
    assertFinishes(
        script(
                "for i in 1 2 3 4; do for j in 1 2 3 4 5; do printf '\\r%9000s' $j; sleep 1; done; echo step $i; done")
            .progressPattern("step \\d"));
  }

  @Test
  void aSilentRankHasTheWholeTimeoutOnceTheOtherHasEnded() throws Exception {
    assertFinishes(
        script(
                "if [ $NODE_RANK = 0 ]; then for i in $(seq 12); do echo $i; sleep 1; done; else sleep 16; fi")
            .nodes(2));
  }

  @Test
  void aBarThatStopsOrDoesNotMatchIsAStall() throws Exception {
    Runner runner = runner();
    SubmittedRun stops =
        runner.submit(
            script("printf '\\r1/9'; sleep 3; printf '\\r2/9'; sleep 600")
                .stallTimeout(TIMEOUT)
                .build());
    SubmittedRun spins =
        runner.submit(
            script("echo step 1; while sleep 0.5; do printf '\\rwaiting'; done")
                .stallTimeout(TIMEOUT)
                .progressPattern("step")
                .build());

    assertThat(assertEnds(stops, RunState.FAILED, Cause.STALLED).message())
        .matches("No pod has printed anything for \\d+ s");
    assertThat(assertEnds(spins, RunState.FAILED, Cause.STALLED).warnings()).isEmpty();
  }

  @Test
  void withoutTheRightToAttachTheSubmitAndTheVerdictSaySo() throws Exception {
    SubmittedRun run =
        runnerWithout("pods/attach")
            .submit(script("sleep 600").stallTimeout(Duration.ofSeconds(2)).build());

    assertThat(run.status().warnings()).anyMatch(warning -> warning.contains("pods/attach"));
    assertThat(assertEnds(run, RunState.FAILED, Cause.STALLED).message())
        .contains("could not be seen", "pods/attach");
  }

  @Test
  void aTracebackWhoseWrapperExitsZeroIsInTheDiagnosisEvenWithNoRightToExec() throws Exception {
    String script =
        "[ $NODE_RANK = 1 ] || exec sleep 600; printf 'Traceback (most recent call last):\\n  File \"train.py\", line 3, in main\\nKeyError: 7\\n'";
    SubmittedRun run =
        runnerWithout("pods/exec").submit(script(script).nodes(2).stallTimeout(TIMEOUT).build());

    assertThat(assertEnds(run, RunState.FAILED, Cause.STALLED).message())
        .startsWith("KeyError: 7, at train.py, line 3, in main");
  }

  @Test
  void anotherRunnerEndsARunWhoseStallWasLeftUnexplained() throws Exception {
    SubmittedRun run = awaitState(runner().submit(script("sleep 600").build()), RunState.RUNNING);

    patch(
        pathOf(run),
        "{metadata: {annotations: {launch.dev/stall: '1000 No pod has printed anything for 9 s'}}}");

    assertThat(assertEnds(run, RunState.FAILED, Cause.STALLED).message()).endsWith("for 9 s");
  }
}
