package dev.launch.k8s;

import static dev.launch.LaunchException.Reason.ID_CONFLICT;
import static dev.launch.LaunchException.Reason.UNAVAILABLE;
import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SideObjectsTest extends ClusterFixture {
  private static final String MANIFEST =
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: conf}
      data: {id: "${run_id}"}
      ---
      apiVersion: batch/v1
      kind: Job
      spec:
        template:
          spec:
            containers: [{name: main, envFrom: [{configMapRef: {name: conf}}]}]
      """;

  private List<JsonObject> ownConfigMaps() {
    return list("v1", "ConfigMap").stream()
        .filter(map -> Json.text(map, "metadata.name").equals("conf"))
        .toList();
  }

  @Test
  void documentsComeAndGoWithTheRun() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("echo $id")
                    .id("with-conf")
                    .manifest(MANIFEST)
                    .cleanUp(CleanUp.DELETE_ON_SUCCESS)
                    .build());

    assertThat(texts(run.followLogs())).containsExactly("with-conf");
    assertEnds(run, FINISHED, null);
    eventually(() -> assertThat(jobs()).isEmpty());
    eventually(() -> assertThat(ownConfigMaps()).isEmpty());
  }

  @Test
  void submittingAgainCompletesWhatWasLeftOut() {
    FaultProxy proxy = proxy();
    Runner runner = runner(proxy);
    RunSpec spec = script("true").id("half").manifest(MANIFEST).build();
    proxy.inject(
        request -> request.concerns("configmaps"), Fault.retryAfter(503, Duration.ofHours(1)));
    assertThat(refusal(UNAVAILABLE, () -> runner.submit(spec)).isRetryable()).isTrue();
    proxy.heal();
    runner.submit(spec);

    assertThat(jobs()).hasSize(1);
    assertThat(ownConfigMaps()).hasSize(1);
  }

  @Test
  void aNameThatSomeoneElseHoldsUndoesTheSubmit() {
    JsonObject theirs = create("{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}}");

    assertThat(
            refusal(ID_CONFLICT, () -> runner().submit(script("true").manifest(MANIFEST).build())))
        .hasMessageContaining("ConfigMap conf");
    assertThat(jobs()).isEmpty();
    assertThat(ownConfigMaps())
        .singleElement()
        .matches(map -> map.get("metadata").equals(theirs.get("metadata")));
  }

  @Test
  void aSecretValueReachesTheContainerAndNothingElse() throws Exception {
    KubernetesRunner runner = runner();
    RunSpec spec =
        script("echo token is $TOKEN; exit ${#TOKEN}")
            .secretEnv("TOKEN", "hunter2$$")
            .registryCredentials("localhost:1", "me", "swordfish")
            .build();
    SubmittedRun run = runner.submit(spec);
    RunStatus status = assertEnds(run, FAILED, Cause.EXIT_CODE);

    assertThat(status.exitCode()).hasValue(9);
    assertThat(status.logTail()).isEqualTo("token is <redacted>");
    assertThat(objectOf(run) + runner.render(spec).toJson() + spec + status)
        .doesNotContain("hunter2", "swordfish", "aHVudGVyMi");
    assertThat(list("v1", "Secret")).hasSize(2);
    delete(pathOf(run));
    eventually(() -> assertThat(list("v1", "Secret")).isEmpty());
  }

  @Test
  void cleanUpPoliciesTellFailuresFromSuccesses() throws Exception {
    Runner runner = runner();
    SubmittedRun kept = runner.submit(script("exit 1").cleanUp(CleanUp.DELETE_ON_SUCCESS).build());
    assertEnds(kept, FAILED, Cause.EXIT_CODE);
    assertEnds(
        runner.submit(script("exit 1").cleanUp(CleanUp.DELETE_ALWAYS).build()),
        FAILED,
        Cause.EXIT_CODE);

    eventually(() -> assertThat(runner.monitor().runs()).containsExactly(kept));
    assertThat(Json.has(objectOf(kept), "spec.ttlSecondsAfterFinished")).isFalse();
  }

  @Test
  void aSecretOfTheManifestIsMaskedToo() throws Exception {
    String manifest =
        MANIFEST
            .replace("ConfigMap", "Secret")
            .replace("configMapRef", "secretRef")
            .replace("data: {id: \"${run_id}\"}", "stringData: {TOKEN: hunter2}");
    SubmittedRun run =
        runner().submit(script("echo token is $TOKEN; exit 1").manifest(manifest).build());

    assertThat(assertEnds(run, FAILED, Cause.EXIT_CODE).logTail()).isEqualTo("token is <redacted>");
    assertThat(objectOf(run).toString()).doesNotContain("hunter2");
  }

  @Test
  void aSecretThatTheKubeletCutsInTwoIsMasked() throws Exception {
    String token = "hf_aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC2eF4hJ6";
    SubmittedRun run =
        runner()
            .submit(
                script("echo $TOKEN$(head -c 2010 /dev/zero | tr '\\0' .); exit 1")
                    .manifest(
                        "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: main, terminationMessagePolicy: FallbackToLogsOnError}]}}}}")
                    .secretEnv("TOKEN", token)
                    .build());

    RunStatus status = assertEnds(run, FAILED, Cause.EXIT_CODE);

    assertThat(status.message()).contains("<redacted>...");
    assertThat(objectOf(run) + status.message() + status.logTail())
        .doesNotContain(token.substring(30));
  }

  @Test
  void aShortSecretIsMaskedOnlyInTheContainersOutput() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("echo debug=$DEBUG; exit 1").id("run-1").secretEnv("DEBUG", "1").build());

    assertThat(assertEnds(run, FAILED, Cause.EXIT_CODE).message())
        .isEqualTo(
            "Container main of pod "
                + run.status().pods().get(0).name()
                + " ended with exit code 1: debug=<redacted>");
  }

  @Test
  void aValueThatNoEnvironmentCanHoldAppearsNowhere() throws Exception {
    String manifest =
        MANIFEST
            .replace("ConfigMap", "Secret")
            .replace("configMapRef", "secretRef")
            .replace("data: {id: \"${run_id}\"}", "stringData: {TOKEN: \"hunter2\\0swordfish\"}");
    Runner runner = runner();

    RunStatus status = runner.submit(script("true").manifest(manifest).build()).await(PATIENCE);

    assertThat(status.state()).isEqualTo(FAILED);
    assertThat(status.message() + status.logTail()).doesNotContain("hunter2", "swordfish");
    assertThat(
            refusal(
                LaunchException.Reason.INVALID,
                () -> runner.submit(script("true").secretEnv("A", "hunter2\0").build())))
        .hasMessageContaining("NUL")
        .hasMessageNotContaining("hunter2");
  }
}
