package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Each setter does what a kind's user means by it, or is refused by name. */
class KindSettersTest {
  private static final String POD = "{template: {spec: {containers: [{name: main, image: i}]}}}";
  private static final String MPI =
      "{apiVersion: kubeflow.org/v2beta1, kind: MPIJob, spec: {mpiReplicaSpecs: {Launcher: POD, Worker: POD}}}";
  private static final String RAY =
      "{apiVersion: ray.io/v1, kind: RayJob, spec: {entrypoint: python a.py, rayClusterSpec: {headGroupSpec: POD, workerGroupSpecs: [POD]}}}";
  private static final String SPARK =
      "{apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, spec: {driver: {}, executor: {}}}";
  private static final String TRAIN =
      "{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, spec: {runtimeRef: {name: r}}}";

  private static JsonObject render(String manifest, UnaryOperator<RunSpec.Builder> setters) {
    return KubernetesRunner.builder()
        .render(
            setters
                .apply(RunSpec.builder().manifest("--- " + manifest.replace("POD", POD)))
                .build())
        .workload();
  }

  private static JsonObject container(JsonObject workload, String role) {
    return Located.at(workload, List.of(role + ".template.spec.containers.*")).get(0).object();
  }

  @Test
  void anMpiJobsLauncherGetsTheCommandAndItsWorkersTheResources() {
    JsonObject job =
        render(MPI, spec -> spec.command("mpirun").args("train").gpus(8).env("A", "1"));

    assertThat(container(job, "spec.mpiReplicaSpecs.Launcher").keySet())
        .contains("command", "args", "env")
        .doesNotContain("resources");
    assertThat(container(job, "spec.mpiReplicaSpecs.Worker").keySet())
        .contains("resources", "env")
        .doesNotContain("command", "args");
  }

  @Test
  void aV1MpiJobKeepsItsOwnCleanPodPolicy() {
    JsonObject job =
        render(
            MPI.replace("v2beta1", "v1").replace("spec: {mpi", "spec: {cleanPodPolicy: None, mpi"),
            spec -> spec);

    assertThat(Json.has(job, "spec.runPolicy.cleanPodPolicy")).isFalse();
  }

  @Test
  void aRayJobsCommandIsItsEntrypointAndItsWorkersGetTheGpus() {
    JsonObject job =
        render(RAY, spec -> spec.command("python", "b.py").args("--name=a b").gpus(1).cpu("2"));

    assertThat(Json.text(job, "spec.entrypoint")).isEqualTo("python b.py '--name=a b'");
    assertThat(container(job, "spec.rayClusterSpec.headGroupSpec").toString())
        .contains("cpu")
        .doesNotContain("command", "gpu");
    assertThat(container(job, "spec.rayClusterSpec.workerGroupSpecs.*").toString())
        .contains("cpu", "gpu")
        .doesNotContain("command");
    assertThat(Json.text(render(RAY, spec -> spec.args("--lr=0.1")), "spec.entrypoint"))
        .isEqualTo("python a.py --lr=0.1");
    assertThatThrownBy(() -> render(RAY, spec -> spec.args("$(reboot)")))
        .hasMessageContaining("pass through shells");
  }

  @Test
  void aSparkApplicationGetsSparksOwnFields() {
    JsonObject app = render(SPARK, spec -> spec.args("10").cpu("2").memory("4Gi").gpus(1));

    assertThat(Json.texts(app, "spec.arguments")).containsExactly("10");
    assertThat(Json.object(app, "spec.driver").keySet())
        .containsExactlyInAnyOrder("labels", "cores", "coreRequest", "coreLimit", "memory");
    assertThat(Json.text(app, "spec.executor.memory")).isEqualTo("4096m");
    assertThat(Json.number(app, "spec.executor.gpu.quantity", 0)).isOne();
  }

  @Test
  void whatAKindHasNoPlaceForIsRefusedByName() {
    assertThatThrownBy(() -> render(SPARK, spec -> spec.command("c").workingDirectory("/w")))
        .hasMessageContaining("no place for command, workingDirectory");
    assertThatThrownBy(() -> render(SPARK, spec -> spec.resource("ephemeral-storage", "1Gi")))
        .hasMessageContaining("ephemeral-storage");
    assertThatThrownBy(() -> render(TRAIN, spec -> spec.workingDirectory("/w")))
        .hasMessageContaining("no place for workingDirectory");
  }

  @Test
  void aWorkflowThatRefersToATemplateGetsNoPodMetadata() {
    JsonObject workflow =
        render(
            "{apiVersion: argoproj.io/v1alpha1, kind: Workflow, spec: {workflowTemplateRef: {name: t}}}",
            spec -> spec);

    assertThat(Json.object(workflow, "spec").keySet()).containsExactly("workflowTemplateRef");
  }

  @Test
  void aVolcanoJobKeepsItsRetryLimitWhereAPolicyRestartsIt() {
    String job =
        "{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, spec: {tasks: [POD], policies: [{event: PodFailed, action: ACTION}]}}";

    assertThat(Json.has(render(job.replace("ACTION", "RestartJob"), spec -> spec), "spec.maxRetry"))
        .isFalse();
    assertThat(
            Json.number(
                render(job.replace("ACTION", "AbortJob"), spec -> spec), "spec.maxRetry", 0))
        .isGreaterThan(1000);
  }
}
