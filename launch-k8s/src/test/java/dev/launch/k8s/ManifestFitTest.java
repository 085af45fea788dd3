package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.k8s.internal.json.Json;
import io.kubernetes.client.openapi.ApiClient;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.yaml.snakeyaml.Yaml;

/**
 * Setters and our own changes fit together with what a manifest has, or a warning says where they
 * do not.
 */
class ManifestFitTest {
  private static RunSpec.Builder pod(String spec) {
    return RunSpec.builder()
        .image("i")
        .manifest("{apiVersion: batch/v1, kind: Job, spec: {template: {spec: " + spec + "}}}");
  }

  private static RenderedRun render(RunSpec.Builder spec) {
    return KubernetesRunner.builder().render(spec.build());
  }

  private static void assertPodHas(RunSpec.Builder spec, String field, String expected) {
    JsonObject pod = Json.object(render(spec).workload(), "spec.template.spec");
    JsonElement actual =
        field.equals("volumes")
            ? pod.get(field)
            : Json.objects(pod, "containers").get(0).get(field);
    // What every pod gets by default has tests of its own.
    actual
        .getAsJsonArray()
        .asList()
        .removeIf(
            one ->
                !expected.contains("launch-shm")
                    && Json.text(one.getAsJsonObject(), "name")
                        .matches("launch-shm|PYTHON.*|TORCH_.*"));
    assertThat(actual).isEqualTo(Json.tree(new Yaml().load(expected)));
  }

  @Test
  void aClaimThatTheManifestHasGetsNoSecondVolume() {
    RunSpec.Builder spec =
        pod("{volumes: [{name: v, persistentVolumeClaim: {claimName: data, readOnly: true}}], containers: [{name: a, volumeMounts: [{name: v, mountPath: /in}]}]}")
            .mountClaim("data", "/out");

    assertPodHas(spec, "volumes", "[{name: v, persistentVolumeClaim: {claimName: data}}]");
    assertPodHas(
        spec,
        "volumeMounts",
        "[{name: v, mountPath: /in, readOnly: true}, {name: v, mountPath: /out}]");
  }

  @Test
  void aMountThatIsReplacedTakesItsVolumeAlong() {
    RunSpec.Builder spec =
        pod("{volumes: [{name: v, persistentVolumeClaim: {claimName: old}}], containers: [{name: a, volumeMounts: [{name: v, mountPath: /data/}]}]}")
            .mountClaim("data", "/data");

    assertPodHas(
        spec, "volumes", "[{name: claim-3a6eb0790f, persistentVolumeClaim: {claimName: data}}]");
    assertPodHas(spec, "volumeMounts", "[{name: claim-3a6eb0790f, mountPath: /data}]");
  }

  @Test
  void sharedMemoryResizesTheManifestsVolume() {
    assertPodHas(
        pod("{volumes: [{name: shm, emptyDir: {}}], containers: [{name: a, volumeMounts: [{name: shm, mountPath: /dev/shm}]}]}")
            .sharedMemory("1Gi"),
        "volumes",
        "[{name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]");
  }

  @Test
  void aVariableComesBeforeTheManifestsReferenceToIt() {
    assertPodHas(
        pod("{containers: [{name: a, env: [{name: OUT, value: $(ROOT)/out}]}]}")
            .env("ROOT", "/r")
            .env("B", "b"),
        "env",
        "[{name: ROOT, value: /r}, {name: OUT, value: $(ROOT)/out}, {name: B, value: b}]");
  }

  @Test
  void aPriorityClassReplacesThePriority() {
    assertThat(
            Json.object(
                    render(pod("{priority: 5}").priorityClass("high")).workload(),
                    "spec.template.spec")
                .keySet())
        .doesNotContain("priority");
  }

  @Test
  void aQueueNameStaysOnPodsWhereTheManifestPutIt() {
    String queue = "kueue.x-k8s.io/queue-name";
    RunSpec.Builder argo =
        RunSpec.builder()
            .manifest(
                "{apiVersion: argoproj.io/v1alpha1, kind: Workflow, spec: {podMetadata: {labels: {"
                    + queue
                    + ": team}}}}");

    assertThat(Json.textMap(render(argo).workload(), "spec.podMetadata.labels"))
        .containsEntry(queue, "team");
    assertThat(
            Json.textMap(
                render(pod("{}").label(queue, "team")).workload(), "spec.template.metadata.labels"))
        .doesNotContainKey(queue);
  }

  @ParameterizedTest
  @CsvSource({"'{}', vision", "'{other: label}', ''"})
  void aJobInheritsItsTemplatesLabelsOnlyIfItHasNone(String own, String team) {
    RunSpec.Builder spec =
        RunSpec.builder()
            .image("i")
            .manifest(
                "{apiVersion: batch/v1, kind: Job, metadata: {labels: "
                    + own
                    + "}, spec: {template: {metadata: {labels: {team: vision}}}}}");

    assertThat(Json.label(render(spec).workload(), "team")).isEqualTo(team);
  }

  private static RunSpec.Builder named(String container, String service) {
    return RunSpec.builder()
        .id("ddp")
        .image("i")
        .manifest(
            "--- {apiVersion: batch/v1, kind: Job, metadata: {name: ddp, namespace: dev}, spec: {template: {metadata: {labels: {app: ddp}}, spec: {containers: [{name: ddp, "
                + container
                + "}]}}}}\n"
                + "--- {apiVersion: v1, kind: Service, metadata: {name: ddp}, spec: {selector: {"
                + service
                + "}}}");
  }

  static Stream<Arguments> surprises() {
    return Stream.of(
        arguments("Service spec.selector.job-name", named("", "job-name: ddp")),
        arguments("batch.kubernetes.io/job-name", named("", "batch.kubernetes.io/job-name: ddp")),
        arguments("containers.args", named("args: ['--master_addr=ddp-0.peers']", "")),
        arguments("containers.command", named("", "").command("sh", "-c", "ping ddp-$i.peers")),
        arguments("containers.args", named("args: [kubectl wait job/ddp]", "")),
        arguments(
            "still refers to dev", named("args: [db.dev.svc.cluster.local]", "").namespace("prod")),
        arguments("app=ddp", named("", "app: ddp").label("app", "other")),
        arguments("2048 bytes", pod("{}").memory("2048")),
        arguments(
            "0.512 bytes", pod("{containers: [{name: a, resources: {limits: {memory: 512m}}}]}")),
        arguments("64 bytes", pod("{}").sharedMemory("64")),
        arguments("${run_id}", pod("{}").args("--out=/ckpt/${run_id}")),
        arguments("${lr}", pod("{}").variable("lr", "1").env("LR", "${lr}")));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("surprises")
  void aSurpriseGetsAWarning(String says, RunSpec.Builder spec) {
    assertThat(render(spec).warnings()).singleElement().asString().contains(says);
  }

  @Test
  void theSameWordsWhereTheyAreRightGetNone() {
    RunSpec.Builder spec =
        named(
                "args: [ddp.py, '${run_name}-0.ddp', '${run_id}']",
                "app: ddp, job-name: '${run_name}'")
            .memory("2147483648")
            .env("A", "${HOME}");

    assertThat(render(spec).warnings()).isEmpty();
  }

  @Test
  void renderingHasNoMemory() {
    String secret =
        "--- {apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: s}}\n";
    try (KubernetesRunner runner = KubernetesRunner.builder().apiClient(new ApiClient()).build()) {
      runner.render(RunSpec.builder().manifest(secret).build());

      assertThat(
              runner
                  .render(
                      RunSpec.builder()
                          .image("i")
                          .manifest(
                              secret
                                  + "--- {apiVersion: batch/v1, kind: Job, spec: {template: {}}}")
                          .build())
                  .kind())
          .isEqualTo("Job");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "*hunter2",
        "!hunter2!x y",
        "\"\\xhunter2\"",
        "@hunter2",
        "|hunter2",
        "\"hunter2\\U7fffffff\""
      })
  void aSecretThatBreaksTheSyntaxIsNotQuoted(String value) {
    assertThatThrownBy(
            () ->
                render(
                    RunSpec.builder()
                        .manifest("kind: Secret\nstringData:\n  password: " + value + "\n")))
        .isInstanceOf(LaunchException.class)
        .hasMessageContaining("bad syntax")
        .hasMessageNotContaining("hu")
        .hasNoCause();
  }
}
