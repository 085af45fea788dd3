package dev.launch.k8s;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.PREEMPTED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.SUSPENDED;
import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.PodSummary;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.json.Json;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Endings and waits beyond those of {@code endings.yaml}. */
class VerdictsTest extends ClusterFixture {
  private static RunSpec.Builder job(String script, String spec) {
    return script(script).manifest("{apiVersion: batch/v1, kind: Job, spec: " + spec + "}");
  }

  private static RunSpec withSidecar(String script) {
    return job(
            script,
            "{template: {spec: {containers: [{name: proxy, image: 'busybox:1.36', command: [sleep, '600']}, {name: train}]}}}")
        .mainContainer("train")
        .build();
  }

  @Test
  void aPodThatSomeoneDeletedIsPreempted() throws Exception {
    SubmittedRun run = awaitState(runner().submit(script("sleep 600").build()), RUNNING);
    namespace.deletePods(run);
    assertThat(assertEnds(run, PREEMPTED, Cause.DELETED).interruptions()).isEqualTo(1);
  }

  @Test
  void aDeletedPodThatExitsZeroDidNotFinish() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("trap 'exit 0' TERM; echo ready; sleep 600 & wait")
                    .terminationGracePeriod(Duration.ofMinutes(1))
                    .build());
    try (Stream<LogLine> lines = run.followLogs()) {
      assertThat(lines.findFirst()).isPresent();
    }
    namespace.deletePods(run);
    assertEnds(run, PREEMPTED, Cause.DELETED);
    assertEnds(runner().attach(run.ref()).orElseThrow(), PREEMPTED, Cause.DELETED);
  }

  @Test
  void anEvictionThatNobodyWatchedIsStillPreemption() throws Exception {
    Runner first = runner();
    SubmittedRun run = awaitState(first.submit(script("sleep 600").build()), RUNNING);
    first.close();
    namespace.preemptPods(run);
    eventually(() -> assertThat(pods()).isEmpty());
    assertEnds(runner().attach(run.ref()).orElseThrow(), PREEMPTED, Cause.EVICTED);
  }

  @Test
  void exitCode137AloneIsNotOutOfMemory() throws Exception {
    assertThat(
            assertEnds(runner().submit(script("exit 137").build()), FAILED, Cause.EXIT_CODE)
                .message())
        .contains("137", "SIGKILL", "main");
  }

  @Test
  void aKubeletThatTurnsThePodAwayIsPreemption() throws Exception {
    String node = Json.text(realNode(), "metadata.name");
    RunSpec spec = job("true", "{template: {spec: {nodeName: " + node + "}}}").cpu("4000").build();
    assertThat(assertEnds(runner().submit(spec), PREEMPTED, Cause.NODE_PRESSURE).message())
        .contains("OutOfcpu");
  }

  @Test
  void theShardThatFailedIsBlamedAndNotThoseKilledForIt() throws Exception {
    RunSpec spec =
        job(
                "test $JOB_COMPLETION_INDEX = 1 && sleep 3 && exit 9; sleep 600",
                "{completionMode: Indexed, completions: 3, parallelism: 3, template: {}}")
            .build();
    assertThat(assertEnds(runner().submit(spec), FAILED, Cause.EXIT_CODE).exitCode()).hasValue(9);
  }

  @Test
  void theLastLinesOutliveThePod() throws Exception {
    SubmittedRun run =
        runner().submit(script("seq 500; echo out of ideas >/dev/termination-log; exit 2").build());
    assertThat(assertEnds(run, FAILED, Cause.EXIT_CODE).message()).contains("out of ideas");
    delete(path("v1", "Pod", run.status().pods().get(0).name()));
    eventually(() -> assertThat(pods()).isEmpty());
    assertThat(runner().attach(run.ref()).orElseThrow().await(PATIENCE).logTail())
        .endsWith("499\n500");
  }

  @Test
  void aSidecarDoesNotHangASuccessOrCostItsLogs() throws Exception {
    SubmittedRun run = runner().submit(withSidecar("echo trained"));
    assertThat(assertEnds(run, FINISHED, null).pods()).noneMatch(PodSummary::isRunning);
    awaitJobCondition(run, "Failed");
    assertThat(texts(run.logs())).containsExactly("trained");
    assertEnds(runner().attach(run.ref()).orElseThrow(), FINISHED, null);
  }

  @Test
  void aSidecarDoesNotHangAFailure() throws Exception {
    assertThat(
            assertEnds(runner().submit(withSidecar("exit 6")), FAILED, Cause.EXIT_CODE).exitCode())
        .hasValue(6);
  }

  @Test
  void whatCanNeverHealFailsAtOnce() throws Exception {
    SubmittedRun run = runner().submit(script("true").image("Not An Image").build());
    assertThat(assertEnds(run, FAILED, Cause.IMAGE_PULL).message()).contains("InvalidImageName");
  }

  @Test
  void whatMayHealSaysWhyAndGoesOn() throws Exception {
    SubmittedRun run = runner().submit(gated("true").build());
    eventually(() -> assertThat(run.status().cause()).contains(Cause.CONFIGURATION));
    assertThat(run.status().message()).contains("secret \"gate\" not found");
    release();
    assertEnds(run, FINISHED, null);
  }

  @Test
  void whatDoesNotHealInItsGracePeriodIsStoppedForGood() throws Exception {
    SubmittedRun run =
        closing(builder().startGracePeriod(Duration.ofSeconds(2)).build())
            .submit(gated("true").build());
    assertThat(assertEnds(run, FAILED, Cause.CONFIGURATION).message()).contains("grace period");
    awaitJobCondition(run, "Failed");
    eventually(() -> assertThat(pods()).isEmpty());
  }

  @Test
  void theStartTimeoutIsStoredOnTheWorkload() throws Exception {
    Runner first = runner();
    RunRef ref =
        first
            .submit(
                script("true")
                    .mountClaim("no-such-claim", "/data")
                    .startTimeout(Duration.ofSeconds(10))
                    .build())
            .ref();
    first.close();
    assertThat(assertEnds(runner().attach(ref).orElseThrow(), FAILED, Cause.VOLUME).message())
        .contains("no-such-claim");
  }

  @Test
  void aPodThatAdmissionRefusesIsExplainedAndWarnedOfOnce() throws Exception {
    patch(
        path("v1", "Namespace", namespace.name()),
        "{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}");
    KubernetesRunner runner = runner();
    RunSpec spec = script("true").startTimeout(Duration.ofSeconds(10)).build();
    eventually(() -> assertThat(runner.dryRun(spec).warnings()).isNotEmpty());
    RunStatus status = assertEnds(runner.submit(spec), FAILED, Cause.CONFIGURATION);

    assertThat(status.message()).contains("violates PodSecurity");
    assertThat(status.warnings()).singleElement().asString().contains("PodSecurity \"restricted");
  }

  @Test
  void suspendStopsThePodsAndResumeStartsThemAgain() throws Exception {
    SubmittedRun run = awaitState(runner().submit(script("sleep 600").build()), RUNNING);
    run.suspend();
    awaitState(run, SUSPENDED);
    eventually(() -> assertThat(pods()).isEmpty());
    run.resume();
    assertThat(awaitState(run, RUNNING).status().interruptions()).isZero();
  }

  @Test
  void theTimeLimitEndsARun() throws Exception {
    assertEnds(
        runner().submit(script("sleep 600").timeLimit(Duration.ofSeconds(3)).build()),
        FAILED,
        Cause.DEADLINE_EXCEEDED);
  }

  @Test
  void podsThatADeleteOrphanedAreStopped() throws Exception {
    SubmittedRun run = awaitState(runner().submit(script("sleep 600").build()), RUNNING);
    admin
        .call("DELETE", pathOf(run), Map.of("propagationPolicy", "Orphan"), null)
        .orThrow("delete");
    assertEnds(run, STOPPED, Cause.DELETED);
    eventually(() -> assertThat(pods()).isEmpty());
  }

  @Test
  void aJobThatIsDeletedInTheForegroundWasStopped() throws Exception {
    SubmittedRun run =
        awaitState(
            runner()
                .submit(job("sleep 600", "{template: {spec: {restartPolicy: OnFailure}}}").build()),
            RUNNING);

    admin
        .call("DELETE", pathOf(run), Map.of("propagationPolicy", "Foreground"), null)
        .orThrow("delete");

    assertEnds(run, STOPPED, Cause.DELETED);
  }

  @Test
  void aNativeSidecarThatUsesUpTheBackoffLimitIsBlamed() throws Exception {
    RunSpec spec =
        job(
                "sleep 600",
                "{backoffLimit: 1, template: {spec: {restartPolicy: OnFailure, initContainers: [{name: side, image: 'busybox:1.36', restartPolicy: Always, command: [sh, -c, 'sleep 5; exit 9']}]}}}")
            .build();

    assertThat(assertEnds(runner().submit(spec), FAILED, Cause.EXIT_CODE).message())
        .contains("side", "exit code 9", "backoff limit");
  }

  private static RunSpec unhealthy(String script) {
    return job(
            script,
            "{template: {spec: {containers: [{name: main, livenessProbe: {exec: {command: ['false']}, periodSeconds: 2, failureThreshold: 3}}]}}}")
        .build();
  }

  @Test
  void aProbeThatEndsAContainerIsNamed() throws Exception {
    Runner runner = runner();
    SubmittedRun killed = runner.submit(unhealthy("sleep 600"));
    SubmittedRun obliging = runner.submit(unhealthy("trap 'exit 0' TERM; sleep 600 & wait"));

    assertThat(assertEnds(killed, FAILED, Cause.EXIT_CODE).message()).contains("liveness probe");
    assertThat(assertEnds(obliging, FAILED, Cause.UNRESPONSIVE).message()).contains("liveness");
  }

  @Test
  void theExitCodeThatARuleFailsTheJobForIsTheOneReported() throws Exception {
    RunSpec spec =
        job(
                "test $JOB_COMPLETION_INDEX = 0 && exit 1; exit 42",
                "{completionMode: Indexed, completions: 2, parallelism: 1, backoffLimitPerIndex: 0, podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}, template: {}}")
            .build();

    assertThat(assertEnds(runner().submit(spec), FAILED, Cause.EXIT_CODE).exitCode()).hasValue(42);
  }

  @Test
  void anEvictionDoesNotHideTheCrashBeforeIt() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                job(
                        "exit 3",
                        "{template: {spec: {initContainers: [{name: side, image: 'busybox:1.36', restartPolicy: Always, command: [sleep, '600']}]}}}")
                    .terminationGracePeriod(Duration.ofSeconds(30))
                    .build());
    eventually(() -> assertThat(run.status().pods()).anyMatch(pod -> pod.exitCode().isPresent()));

    namespace.evictPods(run);

    assertThat(assertEnds(run, FAILED, Cause.EXIT_CODE).exitCode()).hasValue(3);
  }

  /** The kubelet may keep to the first grace period, so the program ends by itself. */
  @Test
  void aSecondCancelShortensThePodsGracePeriodAndKeepsTheFirstReason() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("until [ -e /tmp/end ]; do sleep 0.1; done")
                    .terminationGracePeriod(Duration.ofHours(1))
                    .build());
    String pod = awaitState(run, RUNNING).status().pods().get(0).name();
    run.cancel("soft");
    eventually(() -> assertThat(gracePeriodOfDeletion()).isEqualTo("3600"));

    run.cancel("hard", Duration.ofMinutes(10));

    eventually(() -> assertThat(gracePeriodOfDeletion()).isEqualTo("600"));
    run.exec(pod, "touch", "/tmp/end");
    assertThat(assertEnds(run, STOPPED, Cause.CANCELLED).message()).isEqualTo("soft");
  }

  private String gracePeriodOfDeletion() {
    return String.valueOf(
        pods().get(0).getAsJsonObject("metadata").get("deletionGracePeriodSeconds"));
  }
}
