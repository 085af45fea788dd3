package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.k8s.internal.json.Json;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestrictedPolicyTest {
  private static final KubernetesRunner.Builder RESTRICTED =
      KubernetesRunner.builder()
          .filesClaim("files")
          .policy(RestrictedPolicy.builder().allowSecrets("ok").allowClaims("ok").build());
  private static final Map<String, String> KINDS =
      Map.of(
          "spec.template.spec.", "{apiVersion: batch/v1, kind: Job, spec: {template: POD}}",
          "spec.pytorchReplicaSpecs.Worker.template.spec.",
              "{apiVersion: kubeflow.org/v1, kind: PyTorchJob, spec: {pytorchReplicaSpecs: {Worker: {template: POD}}}}",
          "spec.components[0].template.spec.template.spec.",
              "{apiVersion: workload.codeflare.dev/v1beta2, kind: AppWrapper, spec: {components: [{template: {apiVersion: batch/v1, kind: Job, spec: {template: POD}}}]}}");

  private static void assertRefused(RunSpec.Builder spec, String path) {
    assertThatThrownBy(() -> RESTRICTED.render(spec.build()))
        .isInstanceOf(LaunchException.class)
        .hasMessageContaining("policy refuses")
        .hasMessageContaining(path);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      hostPID: true                                        |                                                    | hostPID
      hostIPC: true                                        |                                                    | hostIPC
      hostNetwork: true                                    |                                                    | hostNetwork
      serviceAccount: admin                                |                                                    | serviceAccount
      serviceAccountName: admin                            |                                                    | serviceAccountName
      initContainers: [{name: i}]                          |                                                    | initContainers
      imagePullSecrets: [{name: s}]                        |                                                    | imagePullSecrets[0].name
      volumes: [{hostPath: {path: /}}]                     |                                                    | volumes[0].hostPath
      volumes: [{csi: {driver: d}}]                        |                                                    | volumes[0].csi
      volumes: [{secret: {secretName: s}}]                 |                                                    | volumes[0].secret
      volumes: [{persistentVolumeClaim: {claimName: c}}]   |                                                    | volumes[0].persistentVolumeClaim
      volumes: [{projected: {sources: [{secret: {name: s}}]}}] |                                                | volumes[0].projected.sources[0].secret
                                                           | command: [sh]                                      | containers[1].command
                                                           | livenessProbe: {exec: {command: [sh]}}             | containers[1].livenessProbe
                                                           | ports: [{hostPort: 80}]                            | containers[1].ports[0].hostPort
                                                           | securityContext: {privileged: true}                | containers[1].securityContext.privileged
                                                           | securityContext: {capabilities: {add: [NET_RAW]}}  | containers[1].securityContext.capabilities.add
                                                           | envFrom: [{secretRef: {name: s}}]                  | containers[1].envFrom[0]
                                                           | env: [{valueFrom: {secretKeyRef: {name: s}}}]      | containers[1].env[0]
      """)
  void refusesInEveryKindWithThePath(String pod, String container, String path) {
    String template =
        "{spec: {containers: [{name: a}, {name: b, "
            + Objects.toString(container, "")
            + "}], "
            + Objects.toString(pod, "")
            + "}}";
    KINDS.forEach(
        (prefix, manifest) ->
            assertRefused(
                RunSpec.builder().manifest(manifest.replace("POD", template)), prefix + path));
  }

  @Test
  void refusesWhatLiesOutsideThePodsOrCannotBeInspected() {
    assertRefused(RunSpec.builder().image("i").namespace("other"), "metadata.namespace");
    assertThatThrownBy(
            () ->
                KubernetesRunner.builder()
                    .policy(RestrictedPolicy.builder().serviceAccount("sandbox").build())
                    .render(RunSpec.builder().image("i").build()))
        .hasMessageContaining("serviceAccountName");
    assertRefused(
        RunSpec.builder()
            .secretEnv("A", "a")
            .manifest(
                "{apiVersion: batch/v1, kind: Job, metadata: {name: prod}, spec: {template: {spec: {containers: [{envFrom: [{secretRef: {name: prod-env}}]}]}}}}"),
        "prod-env");
    assertRefused(
        RunSpec.builder()
            .image("i")
            .manifest(
                "{apiVersion: batch/v1, kind: Job, spec: {template: {}}}\n---\n{apiVersion: v1, kind: Service, metadata: {name: s}}"),
        "Service s");
    assertRefused(
        RunSpec.builder().manifest("{apiVersion: ray.io/v1, kind: RayJob, spec: {entrypoint: sh}}"),
        "spec.entrypoint");
    assertRefused(
        RunSpec.builder().manifest("{apiVersion: example.com/v1, kind: Mouse}"), "inspected");
  }

  @Test
  void allowsWhatWasAllowedAndTheRunsOwnSecrets() {
    RunSpec spec =
        RunSpec.builder()
            .image("i")
            .args("--epochs=3")
            .envFromSecret("A", "ok", "k")
            .secretEnv("B", "b")
            .mountClaim("ok", "/data")
            .sharedMemory("1Gi")
            .build();
    assertThat(RESTRICTED.render(spec).sideObjects()).hasSize(1);
  }

  @Test
  void allowsOnlyTheRunsOwnFolderOfTheClaimForFiles() {
    RunSpec own =
        RunSpec.builder().id("mine/2").image("i").nodes(2).outputFolder("out", "mine").build();
    String job = "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {%s}}}}";
    String volume =
        Json.objects(RESTRICTED.render(own).workload(), "spec.template.spec.volumes").stream()
            .filter(one -> one.has("persistentVolumeClaim"))
            .map(one -> Json.text(one, "name"))
            .findAny()
            .orElseThrow();

    assertRefused(own.toBuilder().inputFolder("/in", "yours"), "'files' was not allowed");
    assertRefused(own.toBuilder().outputFolder("out", "yours"), "'files' was not allowed");
    assertRefused(own.toBuilder().mountClaim("files", "/all"), "'files' was not allowed");
    assertRefused(
        own.toBuilder()
            .manifest(
                job.formatted(
                    "containers: [{name: a, volumeMounts: [{name: "
                        + volume
                        + ", mountPath: /all}]}]")),
        "'files' was not allowed");
    assertRefused(
        own.toBuilder().manifest(job.formatted("initContainers: [{name: i}]")), "initContainers");
  }

  @Test
  void aManifestCannotPassForWhatLaunchAdds() {
    RunSpec.Builder spec = RunSpec.builder().image("i");
    String job =
        "{apiVersion: batch/v1, kind: Job, metadata: {annotations: {launch.dev/files: x}}, spec: {template: {%s}}}";

    assertThat(RESTRICTED.render(spec.manifest(job.formatted("")).build()).toJson())
        .doesNotContain("launch.dev/files");
    assertThatThrownBy(
            () ->
                RESTRICTED.render(
                    spec.manifest(job.formatted("spec: {initContainers: [{name: launch-prepare}]}"))
                        .build()))
        .hasMessageContaining("Launch's own");
    String code =
        "\n--- {apiVersion: v1, kind: ConfigMap, metadata: {name: launch-code-"
            + "a".repeat(24)
            + "-part-00}}";
    assertThatThrownBy(() -> RESTRICTED.render(spec.manifest(job.formatted("") + code).build()))
        .hasMessageContaining("Launch's own");
  }
}
