package dev.launch.k8s.operators;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.PREEMPTED;
import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;
import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunStatus;
import dev.launch.Toleration;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.status.WorkloadKind;
import dev.launch.k8s.testing.TestCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every kind under its real operator, in the cluster that {@code LAUNCH_TEST_KUBECONFIG} names. Run
 * it with {@code -Poperators}.
 */
@Tag("operators")
class OperatorsTest extends OperatorFixture {
  @BeforeAll
  static void reportOperators(TestCluster cluster) {
    List<String> found = cases(cluster).map(Case::toString).toList();
    System.out.println("Found operators for: " + found);
    System.out.println(
        "Not tested: "
            + Subject.ALL.stream()
                .map(Subject::toString)
                .filter(name -> !found.contains(name) && !found.contains(name + "-kueue"))
                .toList());
    assertThat(found)
        .as("kinds whose operator is in the cluster that LAUNCH_TEST_KUBECONFIG names")
        .isNotEmpty();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void succeedsAndGivesItsLogs(Case chosen) throws Exception {
    submit(spec(chosen, "succeeds"));

    finish(awaitPrograms(), "echo done");

    ends(FINISHED, null);
    assertThat(texts(run.logs())).contains("hello", "done");
    assertThat(states)
        .filteredOn(state -> state != STOPPING)
        .map(List.of(QUEUED, STARTING, RUNNING, FINISHED)::indexOf)
        .doesNotContain(-1)
        .isSorted();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void aWorkerExitsWith3(Case chosen) throws Exception {
    submit(spec(chosen, "exits-3"));

    loseWorker(worker -> order(worker, "echo boom; exit 3"));

    RunStatus status = ends(FAILED, Cause.EXIT_CODE);
    assertThat(status.exitCode()).hasValue(3);
    assertThat(status.message() + status.logTail()).contains("boom");
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void aWorkerRunsOutOfMemory(Case chosen) throws Exception {
    submit(spec(chosen, "out-of-memory"));

    loseWorker(worker -> order(worker, "exec tail /dev/zero"));

    ends(FAILED, Cause.OUT_OF_MEMORY);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void theImageIsBad(Case chosen) throws Exception {
    submit(spec(chosen, "bad-image").image("Not/An:Image:Name"));

    ends(FAILED, Cause.IMAGE_PULL);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void aWorkerIsEvicted(Case chosen) throws Exception {
    submit(spec(chosen, "evicted"));

    loseWorker(worker -> namespace.evictPods(only(worker)));

    ends(PREEMPTED, Cause.EVICTED);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void aWorkerIsDeleted(Case chosen) throws Exception {
    submit(spec(chosen, "deleted"));

    loseWorker(worker -> namespace.deletePods(only(worker)));

    ends(PREEMPTED, Cause.DELETED);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void aWorkerIsPreempted(Case chosen) throws Exception {
    submit(spec(chosen, "preempted"));

    loseWorker(worker -> namespace.preemptPods(only(worker)));

    ends(PREEMPTED, Cause.HIGHER_PRIORITY);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void theGangDoesNotFit(Case chosen) throws Exception {
    submit(spec(chosen, "does-not-fit", false).startTimeout(Duration.ofSeconds(30)));

    ends(FAILED, Cause.UNSCHEDULABLE);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void isSuspendedResumedAndCancelled(Case chosen) throws Exception {
    submit(spec(chosen, "cancelled"));
    awaitPrograms();

    if (subject.is(WorkloadKind.ARGO_WORKFLOW)) {
      refusal(LaunchException.Reason.UNSUPPORTED, run::suspend);
    } else {
      // Volcano's own limit would fail the third resume.
      for (int round = 0; round < (subject.is(WorkloadKind.VOLCANO_JOB) ? 3 : 1); round++) {
        run.suspend();
        awaitState(run, SUSPENDED);
        eventually(() -> assertThat(run.status().pods()).noneMatch(PodSummary::isRunning));
        run.resume();
        awaitPrograms();
      }
    }
    Set<String> before = podUids();
    Set<String> seen = ConcurrentHashMap.newKeySet();
    runner.monitor().subscribe(run, (same, status) -> seen.addAll(podUids()));
    run.cancel();

    ends(STOPPED, Cause.CANCELLED);
    assertThat(before).as("no pod starts after a cancel").containsAll(seen).containsAll(podUids());
  }

  private Set<String> podUids() {
    return pods().stream().map(pod -> Json.text(pod, "metadata.uid")).collect(Collectors.toSet());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void passesItsTimeLimit(Case chosen) throws Exception {
    RunSpec.Builder spec = spec(chosen, "time-limit").timeLimit(Duration.ofSeconds(20));
    if (subject.refused().contains("timeLimit")) {
      assertThat(refusal(LaunchException.Reason.UNSUPPORTED, () -> runner.submit(spec.build())))
          .hasMessageContaining("timeLimit");
      return;
    }

    submit(spec);

    ends(FAILED, Cause.DEADLINE_EXCEEDED);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void everySetterArrivesOrIsRefusedByName(Case chosen) throws Exception {
    RunSpec.Builder spec = spec(chosen, "setters");
    create(
        "{apiVersion: v1, kind: Secret, metadata: {name: hub}, stringData: {token: from-secret}}");
    create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: trainer}}");
    create(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}");
    create(
        "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: "
            + namespace.name()
            + "}, value: 1, preemptionPolicy: Never}");
    closing(() -> delete(path("scheduling.k8s.io/v1", "PriorityClass", namespace.name())));
    if (subject.is(WorkloadKind.VOLCANO_JOB)) {
      // Volcano's scheduler placed no gang whose pods share a claim that was not bound yet.
      assertEnds(
          runner.submit(
              script("true").mountClaim("data", "/data").cleanUp(CleanUp.DELETE_ALWAYS).build()),
          FINISHED,
          null);
    }
    boolean ray = subject.is(WorkloadKind.RAY_JOB);
    boolean spark = subject.is(WorkloadKind.SPARK_APPLICATION);
    if (!spark) {
      spec.command(
          ray ? List.of("bash", "/program/run") : List.of("sh", "-c", Subject.PROGRAM, "sh"));
    }
    spec.image(ray ? Subject.RAY_IMAGE : spark ? Subject.SPARK_IMAGE : "busybox:1.36")
        .args("an argument")
        .env("PLAIN", "$(HOME) $$")
        .envFromSecret("HUB", "hub", "token")
        .secretEnv("KEY", "hunter2")
        .cpu("300m")
        .memory(ray || spark ? "1400Mi" : "80Mi")
        .label("team", "vision")
        .annotation("note", "kept");
    Map<String, UnaryOperator<RunSpec.Builder>> setters =
        new TreeMap<>(
            Map.of(
                "mainContainer",
                one -> one.mainContainer(subject.container()),
                "sharedMemory",
                one -> one.sharedMemory("256Mi"),
                "mountClaim",
                one -> one.mountClaim("data", "/data"),
                "nodeSelector",
                one -> one.nodeSelector("kubernetes.io/os", "linux"),
                "toleration",
                one -> one.toleration(Toleration.exists("example.com/taint")),
                "priorityClass",
                one -> one.priorityClass(namespace.name()),
                "pullSecret",
                one -> one.pullSecret("hub"),
                "registryCredentials",
                one -> one.registryCredentials("example.com", "user", "password"),
                "terminationGracePeriod",
                one -> one.terminationGracePeriod(Duration.ofSeconds(3)),
                "workingDirectory",
                one -> one.workingDirectory("/tmp")));
    setters.put("serviceAccount", one -> one.serviceAccount("trainer"));
    setters.forEach(
        (name, setter) -> {
          if (subject.refused().contains(name)) {
            assertThat(
                    refusal(
                        LaunchException.Reason.UNSUPPORTED,
                        () -> runner.submit(setter.apply(spec.build().toBuilder()).build())))
                .hasMessageContaining(name);
          } else {
            RunSpec.Builder unused = setter.apply(spec);
          }
        });

    submit(spec);
    List<String> pods = awaitPrograms();
    JsonObject worker =
        admin.get(path("v1", "Pod", pods.get(pods.size() - 1))).orThrow("read the worker");
    finish(pods, "echo \"$1|$PLAIN|$HUB|$KEY\"");

    ends(FINISHED, null);
    assertThat(texts(run.logs())).contains("an argument|$(HOME) $$|from-secret|hunter2");
    assertThat(worker.toString())
        .contains("\"300m\"", ray ? "1400Mi" : spark ? "1960Mi" : "80Mi"); // Spark adds 40%
    Map.of(
            "sharedMemory",
            "256Mi",
            "mountClaim",
            "\"claimName\":\"data\"",
            "nodeSelector",
            "kubernetes.io/os",
            "toleration",
            "example.com/taint",
            "priorityClass",
            "\"priority\":1",
            "pullSecret",
            "{\"name\":\"hub\"}",
            "registryCredentials",
            "-registry",
            "terminationGracePeriod",
            "\"terminationGracePeriodSeconds\":3,",
            "workingDirectory",
            "\"workingDir\":\"/tmp\"",
            "serviceAccount",
            "\"serviceAccountName\":\"trainer\"")
        .forEach(
            (name, text) ->
                assertThat(subject.refused().contains(name) || worker.toString().contains(text))
                    .as("%s in %s", name, worker)
                    .isTrue());
    assertThat(run.labels()).containsEntry("team", "vision");
  }

  static Stream<Case> queuedCases(TestCluster cluster) {
    return cases(cluster).filter(Case::queued);
  }

  @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
  @MethodSource("queuedCases")
  void kueuePreemptsItAndAdmitsItAgain(Case chosen) throws Exception {
    submit(spec(chosen, "requeued"));
    awaitPrograms();
    createKueueObject("WorkloadPriorityClass", "value: 1000");

    // It takes the whole quota, and has a scheduling gate so that it needs no node.
    create(
        "{apiVersion: batch/v1, kind: Job, metadata: {name: urgent, labels: {kueue.x-k8s.io/queue-name: NAME, kueue.x-k8s.io/priority-class: NAME}}, spec: {suspend: true, template: {spec: {restartPolicy: Never, schedulingGates: [{name: example.com/never}], containers: [{name: main, image: none, resources: {requests: {cpu: 4}}}]}}}}"
            .replace("NAME", namespace.name()));
    awaitState(run, QUEUED);
    // The training-operator fails a job that Kueue admits again while an old pod is still there.
    eventually(
        () ->
            assertThat(pods())
                .noneMatch(pod -> Json.text(pod, "metadata.name").startsWith(nameOf(run))));
    delete(path("batch/v1", "Job", "urgent"));
    finish(awaitPrograms(), "echo done");

    assertThat(ends(FINISHED, null).interruptions()).isPositive();
    assertThat(states).doesNotContain(SUSPENDED);
  }
}
