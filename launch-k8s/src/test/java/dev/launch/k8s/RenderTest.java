package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.Toleration;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.KubeflowAdapter;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.status.WorkloadKind;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.yaml.snakeyaml.Yaml;

class RenderTest {
  private static final String JOB =
      "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: main, image: i}]}}}}";

  private static RenderedRun render(RunSpec.Builder spec) {
    return KubernetesRunner.builder().render(spec.build());
  }

  private static JsonElement yaml(String text) {
    return Json.tree(new Yaml().load(text));
  }

  @Test
  void everySettingFindsItsPlace() {
    JsonObject job =
        render(
                RunSpec.builder()
                    .image("i")
                    .command("c", "$1")
                    .args("a")
                    .env("E", "$(X)")
                    .envFromSecret("S", "secret", "key")
                    .cpu("2")
                    .gpus(1)
                    .sharedMemory("1Gi")
                    .mountClaimReadOnly("data", "/data")
                    .nodeSelector("pool", "gpu")
                    .toleration(Toleration.exists("gpu").effect("NoSchedule"))
                    .serviceAccount("sa")
                    .priorityClass("high")
                    .pullSecret("pull")
                    .terminationGracePeriod(Duration.ofMillis(1500))
                    .timeLimit(Duration.ofHours(1))
                    .label("l", "v")
                    .annotation("a", "b"))
            .workload();

    assertThat(job.get("spec"))
        .isEqualTo(
            yaml(
                """
        activeDeadlineSeconds: 3600
        backoffLimit: 0
        ttlSecondsAfterFinished: 259200
        podFailurePolicy: {rules: [{action: FailJob, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]}
        template:
          metadata: {labels: {l: v, launch.dev/owner: default}, annotations: {a: b, kubectl.kubernetes.io/default-container: main}}
          spec:
            restartPolicy: Never
            serviceAccountName: sa
            priorityClassName: high
            terminationGracePeriodSeconds: 2
            nodeSelector: {pool: gpu}
            tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]
            imagePullSecrets: [{name: pull}]
            volumes:
              - {name: launch-shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
              - {name: claim-3a6eb0790f, persistentVolumeClaim: {claimName: data}}
            containers:
              - name: main
                image: i
                command: [c, $$1]
                args: [a]
                env:
                  - {name: E, value: $$(X)}
                  - {name: S, valueFrom: {secretKeyRef: {name: secret, key: key}}}
                  - {name: PYTHONUNBUFFERED, value: "1"}
                  - {name: PYTHONFAULTHANDLER, value: "1"}
                  - {name: TORCH_ELASTIC_SHUTDOWN_TIMEOUT, value: "2"}
                resources: {requests: {cpu: "2", nvidia.com/gpu: "1"}, limits: {cpu: "2", nvidia.com/gpu: "1"}}
                volumeMounts: [{name: launch-shm, mountPath: /dev/shm}, {name: claim-3a6eb0790f, mountPath: /data, readOnly: true}]
        """));
  }

  @Test
  void aSidecarAndTheUsersOwnChoicesAreLeftAlone() {
    JsonObject job =
        render(
                RunSpec.builder()
                    .image("new")
                    .manifest(
                        """
        {apiVersion: batch/v1, kind: Job, spec: {backoffLimitPerIndex: 1, template: {
          metadata: {annotations: {kubectl.kubernetes.io/default-container: b}},
          spec: {containers: [{name: a, image: old}, {name: b, image: old, args: [$(X)]}]}}}}
        """))
            .workload();

    assertThat(Json.at(job, "spec.template.spec.containers"))
        .isEqualTo(
            yaml(
                """
        - {name: a, image: old}
        - name: b
          image: new
          args: [$(X)]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts: [{name: launch-shm, mountPath: /dev/shm}]
          env: [{name: PYTHONUNBUFFERED, value: "1"}, {name: PYTHONFAULTHANDLER, value: "1"},
                {name: TORCH_ELASTIC_SHUTDOWN_TIMEOUT, value: "30"}]
        """));
    assertThat(Json.object(job, "spec").keySet())
        .doesNotContain("backoffLimit", "podFailurePolicy");
  }

  @Test
  void placeholdersFillValuesAndNeverStructure() {
    String manifest =
        JOB.replace(
            "image: i",
            "image: '${image_uri}', args: ['${v} ${run_id} ${HOME}'], workingDir: '${v}'");
    JsonObject job =
        render(
                RunSpec.builder()
                    .id("r")
                    .image("img")
                    .variable("v", "'}, $x ${run_id}")
                    .manifest(manifest))
            .workload();

    JsonObject container = Json.objects(job, "spec.template.spec.containers").get(0);
    assertThat(Json.texts(container, "args")).containsExactly("'}, $$x $${run_id} r ${HOME}");
    assertThat(Json.text(container, "workingDir")).isEqualTo("'}, $x ${run_id}");
  }

  @Test
  void aSweepsParameterStaysTextInAManifestsScript() {
    JsonObject job =
        JsonParser.parseString(
                KubernetesRunner.builder()
                    .render(
                        RunSpec.builder()
                            .variable("param:x", "a; b")
                            .variable("own", "c; d")
                            .manifest(
                                """
      apiVersion: batch/v1
      kind: Job
      spec:
        template:
          spec:
            containers:
            - {name: main, image: i, command: [sh, -c], args: ['echo ${param:x}; ${own}', '${param:x}']}
      """)
                            .build())
                    .toJson())
            .getAsJsonObject();
    assertThat(Json.texts(Json.objects(job, "spec.template.spec.containers").get(0), "args"))
        .containsExactly("echo 'a; b'; c; d", "a; b");
  }

  @Test
  void anyIdBecomesAValidNameOfItsOwn() {
    Random random = new Random(1);
    Set<String> ids = new HashSet<>(List.of("a", "A", "a-", "1", "-", "日本語", "x".repeat(4000)));
    while (ids.size() < 500) {
      ids.add(
          random
              .ints(random.nextInt(1, 80), 0, 400)
              .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
              .toString());
    }
    assertThat(ids.stream().map(id -> render(RunSpec.builder().image("i").id(id)).name()).toList())
        .doesNotHaveDuplicates()
        .allMatch(name -> name.matches("[a-z][-a-z0-9]{0,55}[a-z0-9]"));
  }

  /** Runs that a release left in a cluster are found again by exactly these. */
  @Test
  void theMarksOfAStoredRunNeverChange() {
    JsonObject job =
        render(
                RunSpec.builder()
                    .id("Résnet/50")
                    .image("i")
                    .env("A", "b")
                    .secretEnv("S", "any")
                    .startTimeout(Duration.ofMinutes(1)))
            .workload();

    assertThat(Json.write(job.get("metadata")).replace('"', '\''))
        .isEqualTo(
            "{'name':'resnet-50-6c7e56d222c8','namespace':'default',"
                + "'labels':{'launch.dev/owner':'default','launch.dev/id':'9dd2eb544a0703cfa6c256441d266744'},"
                + "'annotations':{'launch.dev/format':'1','launch.dev/id':'Résnet/50','launch.dev/spec-hash':'436a85b6cc86331558400505',"
                + "'launch.dev/start-timeout-seconds':'60','launch.dev/secrets':'resnet-50-6c7e56d222c8-env'}}");
  }

  @Test
  void theSpecHashIgnoresLayoutDefaultsAndSecretValues() {
    Function<RenderedRun, String> hash =
        run -> Json.annotation(run.workload(), LabelKeys.SPEC_HASH);
    String one = hash.apply(render(RunSpec.builder().manifest(JOB).secretEnv("S", "one")));
    RunSpec same =
        RunSpec.builder()
            .manifest(
                "# saved again\n" + JOB.replace("name: main, image: i", "image: i, name: main"))
            .secretEnv("S", "two")
            .build();

    assertThat(hash.apply(KubernetesRunner.builder().noStartTimeout().render(same))).isEqualTo(one);
    assertThat(hash.apply(render(same.toBuilder().env("A", "b")))).isNotEqualTo(one);
  }

  @Test
  void theNamespaceIsTheSpecsThenTheManifestsThenTheRunners() {
    KubernetesRunner.Builder runner = KubernetesRunner.builder().namespace("runner");
    RunSpec.Builder spec = RunSpec.builder().manifest(JOB);

    assertThat(render(spec).namespace()).isEqualTo("default");
    assertThat(runner.render(spec.build()).namespace()).isEqualTo("runner");
    assertThat(
            runner
                .render(
                    spec.manifest(JOB.replace("Job,", "Job, metadata: {namespace: manifest},"))
                        .build())
                .namespace())
        .isEqualTo("manifest");
    assertThat(runner.render(spec.namespace("spec").build()).namespace()).isEqualTo("spec");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {apiVersion: apps/v1, kind: Deployment}                                  | Deployment (apps/v1) is no workload
      {apiVersion: batch/v1, kind: CronJob}                                    | is no workload
      {kind: Job}                                                              | needs both apiVersion and kind
      {apiVersion: batch/v1, kind: Job, spec: {template: 3}}                   | template must be a mapping
      {apiVersion: argoproj.io/v1alpha1, kind: Workflow}                       | no pod template for nodeSelector
      """)
  void whatCannotRunIsRefusedWithItsCause(String manifest, String cause) {
    RunSpec.Builder spec = RunSpec.builder().manifest(manifest);
    assertThatThrownBy(
            () -> render(manifest.contains("Workflow") ? spec.nodeSelector("a", "b") : spec))
        .isInstanceOf(LaunchException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void thePyTorchBuilderMakesOneMasterAndTheRestWorkers() {
    PyTorchJob.Builder builder =
        PyTorchJob.builder()
            .image("i")
            .nodes(4)
            .gpus(8)
            .processesPerNode(8)
            .pullPolicy(PyTorchJob.PullPolicy.ALWAYS)
            .restartPolicy(PyTorchJob.RestartPolicy.ON_FAILURE)
            .mountClaimOnMaster("out", "/out")
            .mountClaim("data", "/data")
            .toleration(Toleration.of("a", "b"));
    RunSpec four = builder.build();
    RunSpec one = builder.nodes(1).backoffLimit(0).build();
    JsonObject spec = Json.object(render(four.toBuilder()).workload(), "spec");
    JsonObject worker =
        Json.objects(spec, "pytorchReplicaSpecs.Worker.template.spec.containers").get(0);

    assertThat(spec.get("runPolicy")).isEqualTo(yaml("{backoffLimit: 3, cleanPodPolicy: Running}"));
    assertThat(Json.number(spec, "pytorchReplicaSpecs.Worker.replicas", 0)).isEqualTo(3);
    assertThat(Json.objects(spec, "pytorchReplicaSpecs.Master.template.spec.volumes")).hasSize(3);
    assertThat(Json.objects(worker, "volumeMounts"))
        .map(mount -> Json.text(mount, "mountPath"))
        .containsExactly("/dev/shm", "/data");
    assertThat(worker.get("resources"))
        .isEqualTo(yaml("{requests: {nvidia.com/gpu: '8'}, limits: {nvidia.com/gpu: '8'}}"));
    assertThat(Json.object(render(one.toBuilder()).workload(), "spec.pytorchReplicaSpecs").keySet())
        .containsExactly("Master");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {template: {spec: {restartPolicy: OnFailure}}}                             | first restart
          {completions: 2, template: {spec: {containers: [{name: a}, {name: b}]}}}   | sidecar
          {successPolicy: {}, template: {spec: {containers: [{name: a}, {name: b}]}}} | sidecar
          """)
  void aJobThatWouldSurpriseItsAuthorGetsAWarning(String spec, String says) {
    assertThat(
            render(
                    RunSpec.builder()
                        .image("i")
                        .manifest("{apiVersion: batch/v1, kind: Job, spec: " + spec + "}"))
                .warnings())
        .singleElement()
        .asString()
        .contains(says);
  }

  @Test
  void aSecretWithAMistypedVersionIsStillBlanked() {
    String secret =
        "{apiVersion: core/v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}";

    assertThat(render(RunSpec.builder().manifest("--- " + JOB + "\n--- " + secret)).toJson())
        .contains("<redacted>")
        .doesNotContain("hunter2");
  }

  @Test
  void aChangedBuiltInKindKeepsAllElse() {
    String manifest =
        "{apiVersion: kubeflow.org/v1, kind: PyTorchJob, spec: {pytorchReplicaSpecs: {Master: {template: {}}}}}";
    RunSpec spec =
        RunSpec.builder().id("a-name-that-is-much-too-long").manifest(manifest).image("i").build();

    RenderedRun rendered =
        KubernetesRunner.builder()
            .kinds(WorkloadKind.PYTORCH_JOB.toBuilder().maxNameLength(20).build())
            .render(spec);

    assertThat(rendered.name()).hasSizeLessThanOrEqualTo(20);
    assertThat(Json.text(rendered.workload(), "spec.runPolicy.cleanPodPolicy"))
        .isEqualTo("Running");
    assertThat(rendered.toJson()).contains("\"name\": \"pytorch\"");
    assertThat(KubeflowAdapter.PYTORCH_JOB.maxNameLength()).isEqualTo(48);
  }
}
