package dev.launch.k8s;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.PREEMPTED;
import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.SUSPENDED;
import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.PodSummary;
import dev.launch.RunMonitor;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.tracking.Address;
import dev.launch.k8s.status.StatusTable;
import dev.launch.k8s.status.WorkloadKind;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each kind's table, through the real API server, with real pods beside the object. */
class KindsTest extends CustomKindFixture {
  private static final WorkloadKind VOLCANO_COMMAND =
      WorkloadKind.builder("bus.volcano.sh/v1alpha1", "Command").build();

  private static final String POD = "template: {spec: {containers: [{name: main, image: none}]}}";

  /** A kind, its least spec, and its statuses for running, finished and failed. */
  static Stream<Arguments> kinds() {
    String[] kubeflow = {
      "{conditions: [Created, Running]}",
      "{conditions: [Created, Succeeded]}",
      "{conditions: [Created, Restarting, Failed]}"
    };
    String[] likeJob = {
      "{conditions: [{type: Suspended, status: 'False'}]}",
      "{conditions: [Complete]}",
      "{conditions: [Failed]}"
    };
    return Stream.of(
        arguments(WorkloadKind.PYTORCH_JOB, "pytorchReplicaSpecs: {Master: {POD}}", kubeflow),
        arguments(WorkloadKind.TF_JOB, "tfReplicaSpecs: {Worker: {POD}}", kubeflow),
        arguments(WorkloadKind.XGBOOST_JOB, "xgbReplicaSpecs: {Master: {POD}}", kubeflow),
        arguments(WorkloadKind.PADDLE_JOB, "paddleReplicaSpecs: {Worker: {POD}}", kubeflow),
        arguments(WorkloadKind.JAX_JOB, "jaxReplicaSpecs: {Worker: {POD}}", kubeflow),
        arguments(WorkloadKind.TRAIN_JOB, "runtimeRef: {name: torch}", likeJob),
        arguments(WorkloadKind.RUNAI_JOB, "POD", likeJob),
        arguments(
            WorkloadKind.JOB_SET,
            "replicatedJobs: [{template: {spec: {POD}}}]",
            phases("{conditions: [_]}", "StartupPolicyCompleted", "Completed", "Failed")),
        arguments(
            WorkloadKind.VOLCANO_JOB,
            "tasks: [{POD}]",
            phases("{state: {phase: _}}", "Running", "Completed", "Failed")),
        arguments(
            WorkloadKind.RAY_JOB,
            "rayClusterSpec: {headGroupSpec: {POD}}",
            phases(
                "{jobDeploymentStatus: _}",
                "Running, jobStatus: RUNNING",
                "Complete, jobStatus: SUCCEEDED",
                "Failed")),
        arguments(
            WorkloadKind.SPARK_APPLICATION,
            "driver: {}, executor: {}",
            phases("{applicationState: {state: _}}", "RUNNING", "COMPLETED", "FAILED")),
        arguments(
            WorkloadKind.ARGO_WORKFLOW,
            "templates: [{container: {image: none}}]",
            phases("{phase: _}", "Running", "Succeeded", "Error")),
        arguments(
            WorkloadKind.APP_WRAPPER,
            "components: [{template: {apiVersion: batch/v1, kind: Job, spec: {POD}}}]",
            phases("{phase: _}", "Running", "Succeeded", "Failed")));
  }

  private static String[] phases(String form, String... words) {
    return Stream.of(words).map(word -> form.replace("_", word)).toArray(String[]::new);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("kinds")
  void runsFailsFinishesAndCancels(WorkloadKind kind, String spec, String[] statuses)
      throws Exception {
    namespace.installKind(kind);
    namespace.installKind(VOLCANO_COMMAND);
    playThrough(this, manifest(kind, spec), statuses);
  }

  @Test
  void anMpiJobRuns() throws Exception {
    playThroughMpiJob(this, WorkloadKind.MPI_JOB_V2);
  }

  static void playThroughMpiJob(CustomKindFixture test, WorkloadKind version) throws Exception {
    test.installSchemaless(version.apiVersion(), "MPIJob", "mpijobs");
    playThrough(
        test,
        manifest(version, "mpiReplicaSpecs: {Launcher: {POD}}"),
        phases("{conditions: _}", "[Running]", "[Succeeded]", "[Failed], completionTime: NOW"));
  }

  static String manifest(WorkloadKind kind, String spec) {
    return "--- {apiVersion: %s, kind: %s, spec: {%s}}"
        .formatted(kind.apiVersion(), kind.kind(), spec.replace("POD", POD));
  }

  private static void playThrough(CustomKindFixture test, String manifest, String[] statuses)
      throws Exception {
    Runner runner = test.runner();
    RunSpec.Builder spec = RunSpec.builder().manifest(manifest).namespace(test.namespace.name());
    SubmittedRun cancelled = runner.submit(spec.id("cancelled").build());
    assertThat(cancelled.status().state()).isEqualTo(STARTING);
    test.makePod(cancelled, "long", "sleep 600", null);
    test.writeStatus(test.pathOf(cancelled), statuses[0]);
    eventually(() -> assertThat(cancelled.status().pods()).anyMatch(PodSummary::isRunning));
    awaitState(cancelled, RUNNING).cancel();
    assertEnds(cancelled, STOPPED, Cause.CANCELLED);
    eventually(() -> assertThat(test.pods()).isEmpty());
    assertEnds(test.runner().attach("cancelled").orElseThrow(), STOPPED, Cause.CANCELLED);
    cancelled.delete();

    SubmittedRun failed = runner.submit(spec.id("failed").build());
    test.makePod(failed, "crash", "echo boom; exit 3", null);
    eventually(
        () -> assertThat(failed.status().pods()).anyMatch(pod -> pod.exitCode().isPresent()));
    test.writeStatus(test.pathOf(failed), statuses[2]);
    assertThat(assertEnds(failed, FAILED, Cause.EXIT_CODE).exitCode()).hasValue(3);
    assertThat(texts(failed.logs())).containsExactly("boom");
    failed.delete();

    SubmittedRun finished =
        runner.submit(spec.id("finished").cleanUp(CleanUp.DELETE_ON_SUCCESS).build());
    test.writeStatus(test.pathOf(finished), statuses[1]);
    assertEnds(finished, FINISHED, null);
    eventually(() -> assertThat(test.admin.get(test.pathOf(finished)).code()).isEqualTo(404));
  }

  private SubmittedRun pytorch() {
    namespace.installKind(WorkloadKind.PYTORCH_JOB);
    return runner()
        .submit(
            PyTorchJob.builder()
                .image("busybox:1.36")
                .nodes(2)
                .with(spec -> spec.startTimeout(Duration.ofHours(1)))
                .build());
  }

  @Test
  void aRankThatLostItsNodeOutweighsPeersThatFailedFirst() throws Exception {
    SubmittedRun run = pytorch();
    makePod(run, "master", "exit 1", null);
    makePod(run, "worker", "sleep 600", null);
    eventually(
        () ->
            assertThat(run.status().pods())
                .anyMatch(PodSummary::isRunning)
                .anyMatch(pod -> pod.phase().equals("Failed")));
    JsonObject mark =
        Json.of(
            "type",
            "DisruptionTarget",
            "status",
            "True",
            "reason",
            "DeletionByTaintManager",
            "lastTransitionTime",
            Instant.now().plusSeconds(300).toString());
    admin
        .patch(
            path("v1", "Pod", "worker") + "/status",
            Json.of("status", Json.of("conditions", List.of(mark))))
        .orThrow("mark");
    writeStatus(pathOf(run), "{conditions: [Failed]}");

    assertThat(assertEnds(run, PREEMPTED, Cause.NODE_LOST).pods()).noneMatch(PodSummary::isRunning);
  }

  @Test
  void aStoppedRunThatSomeoneResumesIsStoppedAgain() throws Exception {
    SubmittedRun run = pytorch();
    run.suspend();
    awaitState(run, SUSPENDED).resume();
    awaitState(run, STARTING).cancel();
    assertEnds(run, STOPPED, Cause.CANCELLED);
    patch(pathOf(run), "{spec: {runPolicy: {suspend: false}}}");

    eventually(() -> assertThat(Json.isTrue(objectOf(run), "spec.runPolicy.suspend")).isTrue());
  }

  @Test
  void anUnknownKindGetsTheGeneralTableAndItsPluralFromDiscovery() throws Exception {
    installSchemaless("example.com/v1", "Mouse", "mice");
    Runner runner = closing(namespace.runner().build());
    SubmittedRun run =
        runner.submit(
            RunSpec.builder().manifest("{apiVersion: example.com/v1, kind: Mouse}").build());
    writeStatus(pathOf(run), "{phase: RUNNING}");
    awaitState(run, RUNNING);
    writeStatus(pathOf(run), "{phase: Dozing}");

    eventually(
        () -> assertThat(run.status().warnings()).singleElement().asString().contains("Dozing"));
    assertThat(run.status().state()).isEqualTo(RUNNING);
    refusal(LaunchException.Reason.UNSUPPORTED, run::suspend);
    run.cancel();
    assertEnds(run, STOPPED, Cause.CANCELLED);
    assertThat(list("example.com/v1", "Mouse")).isEmpty();
  }

  @Test
  void aKindOfTheUsersOwnIsFoundByANewRunner() throws Exception {
    installSchemaless("example.com/v1", "Mouse", "mice");
    WorkloadKind mouse =
        WorkloadKind.builder("example.com/v1", "Mouse")
            .suspendField("spec.asleep")
            .statusTable(StatusTable.builder().field(FINISHED, "status.mood", "fed").build())
            .build();
    SubmittedRun run =
        closing(namespace.runner().kinds(mouse).build())
            .submit(
                RunSpec.builder().manifest("{apiVersion: example.com/v1, kind: Mouse}").build());
    run.suspend();
    runner().submit(suspended().build());
    RunMonitor both = closing(namespace.runner().kinds(mouse).build()).monitor();
    RunMonitor monitor = closing(namespace.runner().onlyKinds(mouse).build()).monitor();
    both.awaitSynced(PATIENCE);
    monitor.awaitSynced(PATIENCE);

    assertThat(both.runs()).hasSize(2);

    assertThat(monitor.runs())
        .singleElement()
        .matches(found -> found.status().state() == SUSPENDED);
    writeStatus(pathOf(run), "{mood: fed}");
    assertEnds(run, FINISHED, null);
  }

  @Test
  void kueueQueuesARunAndItsWorkloadIsWhatSuspendChanges() throws Exception {
    namespace.installKind(WorkloadKind.builder("kueue.x-k8s.io/v1beta2", "Workload").build());
    SubmittedRun run =
        runner()
            .submit(script("true").kueueQueue("team").startTimeout(Duration.ofSeconds(1)).build());
    assertThat(run.status().state()).isEqualTo(QUEUED);
    create(
        "{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: w, labels: {kueue.x-k8s.io/job-uid: "
            + Address.of(run.ref()).uid()
            + "}}, spec: {podSets: [{count: 1, template: {spec: {containers: [{name: main}]}}}]}}");
    String workload = path("kueue.x-k8s.io/v1beta2", "Workload", "w");
    writeStatus(
        workload,
        "{conditions: [{type: QuotaReserved, status: 'False', message: insufficient unused quota for cpu}]}");
    eventually(() -> assertThat(run.status().message()).contains("insufficient unused quota"));

    run.suspend();
    awaitState(run, SUSPENDED).resume();
    awaitState(run, QUEUED).cancel();
    assertEnds(run, STOPPED, Cause.CANCELLED);
    assertThat(Json.isTrue(objectOf(run), "spec.suspend")).isTrue();
    assertThat(Json.text(admin.get(workload).body(), "spec.active")).isEqualTo("false");
  }

  @Test
  void followingEndsWithTheRunThoughAKeptPodPrintsOn() throws Exception {
    SubmittedRun run = pytorch();
    patch(pathOf(run), "{spec: {runPolicy: {cleanPodPolicy: None}}}");
    makePod(run, "kept", "while sleep 0.2; do echo tick; done", null);
    Iterator<LogLine> lines = closing(run.followLogs()).iterator();
    List<LogLine> read = new ArrayList<>(List.of(lines.next()));

    writeStatus(pathOf(run), "{conditions: [Succeeded]}");
    lines.forEachRemaining(read::add);

    assertThat(assertEnds(run, FINISHED, null).pods()).anyMatch(PodSummary::isRunning);
    assertThat(read).allMatch(line -> line.text().equals("tick") && !line.isAfterGap());
  }

  @Test
  void aSuspendFieldThatTheServerDropsIsNoticed() throws Exception {
    install(
        yaml(
            """
   {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: olds.example.com},
    spec: {group: example.com, scope: Namespaced, names: {kind: Old, plural: olds}, versions: [{name: v1, served: true,
      storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object}}}}}]}}
   """));
    WorkloadKind old =
        WorkloadKind.builder("example.com/v1", "Old").suspendField("spec.suspend").build();
    SubmittedRun run =
        closing(namespace.runner().kinds(old).build())
            .submit(RunSpec.builder().manifest(manifest(old, "")).build());

    assertThat(refusal(LaunchException.Reason.UNSUPPORTED, run::suspend))
        .hasMessageContaining("has no spec.suspend");
    run.cancel();

    assertEnds(run, STOPPED, Cause.CANCELLED);
    assertThat(list("example.com/v1", "Old")).isEmpty();
  }

  @Test
  void aRayJobThatIsWaitingIsStoppedByDeletingIt() throws Exception {
    namespace.installKind(WorkloadKind.RAY_JOB);
    SubmittedRun run =
        runner().submit(RunSpec.builder().manifest(manifest(WorkloadKind.RAY_JOB, "")).build());
    writeStatus(pathOf(run), "{jobDeploymentStatus: Waiting}");

    refusal(LaunchException.Reason.UNSUPPORTED, run::suspend);
    run.cancel();

    assertEnds(run, STOPPED, Cause.CANCELLED);
    assertThat(list("ray.io/v1", "RayJob")).isEmpty();
  }

  @Test
  void aRayJobsSubmitterIsFoundByItsJobsLabelAlone() throws Exception {
    namespace.installKind(WorkloadKind.RAY_JOB);
    SubmittedRun run =
        runner().submit(RunSpec.builder().manifest(manifest(WorkloadKind.RAY_JOB, "")).build());

    create(
        "{apiVersion: batch/v1, kind: Job, metadata: {name: "
            + nameOf(run)
            + "}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: submitter, image: 'busybox:1.36', command: [echo, output]}]}}}}");

    eventually(() -> assertThat(texts(run.logs())).containsExactly("output"));
  }

  @Test
  void aResumeThatWouldFailAVolcanoJobIsRefused() {
    namespace.installKind(WorkloadKind.VOLCANO_JOB);
    SubmittedRun run =
        runner()
            .submit(
                RunSpec.builder()
                    .manifest(manifest(WorkloadKind.VOLCANO_JOB, "maxRetry: 3, tasks: [{POD}]"))
                    .build());
    writeStatus(pathOf(run), "{state: {phase: Aborted}, retryCount: 2}");

    assertThat(refusal(LaunchException.Reason.UNSUPPORTED, run::resume))
        .hasMessageContaining("maxRetry of 3");
  }
}
