package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import dev.launch.support.Jvms;
import dev.launch.support.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs that other controllers, webhooks or people have a hand in. */
class OutsideChangesTest extends ClusterFixture {
  private static RunSpec.Builder job(String script, String spec) {
    return script(script).manifest("{apiVersion: batch/v1, kind: Job, spec: " + spec + "}");
  }

  private String podPath() {
    eventually(() -> assertThat(pods()).hasSize(1));
    return path("v1", "Pod", Json.text(pods().get(0), "metadata.name"));
  }

  /**
   * Creates the rendered Job with a change to its template, as a webhook would make to each pod.
   */
  private SubmittedRun submitChanged(RunSpec.Builder spec, Consumer<JsonObject> change) {
    KubernetesRunner runner = runner();
    JsonObject job = runner.render(spec.id("changed").build()).workload();
    change.accept(Json.object(job, "spec.template"));
    create(job);
    return runner.attach("changed").orElseThrow();
  }

  @Test
  void aPodThatLosesOurLabelGetsItBackAndIsStillStopped() throws Exception {
    SubmittedRun run =
        awaitState(
            runner()
                .submit(script("sleep 600").terminationGracePeriod(Duration.ofSeconds(5)).build()),
            RunState.RUNNING);

    patch(podPath(), "{metadata: {labels: {launch.dev/owner: null}}}");

    eventually(
        () ->
            assertThat(
                    Json.label(pods().get(0), "launch.dev/owner").isEmpty()
                        && !run.status().pods().isEmpty())
                .isFalse());
    assertThat(run.status().pods()).singleElement().matches(PodSummary::isRunning);
    run.cancel();
    assertEnds(run, RunState.STOPPED, Cause.CANCELLED);
    assertThat(pods()).noneMatch(pod -> Json.text(pod, "status.phase").equals("Running"));
  }

  @Test
  void aRunLabelOnAJobOrItsPodChangesNothing() throws Exception {
    SubmittedRun run = runner().submit(gated("exit 3").build());
    patch(pathOf(run), "{metadata: {labels: {launch.dev/run: mine}}}");
    SubmittedRun late = runner().attach(run.ref()).orElseThrow();
    eventually(
        () -> assertThat(List.of(run, late)).allMatch(each -> each.status().pods().size() == 1));
    patch(podPath(), "{metadata: {labels: {launch.dev/run: other}}}");

    release();

    assertEnds(run, RunState.FAILED, Cause.EXIT_CODE);
    assertEnds(late, RunState.FAILED, Cause.EXIT_CODE);
  }

  @Test
  void aKillForMemoryFailsTheRunThoughItsShellExitsZero() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("(x=a; while :; do x=$x$x; done) | cat; sleep 2").memory("32Mi").build());

    assertEnds(run, RunState.FAILED, Cause.OUT_OF_MEMORY);
  }

  @Test
  void aSchedulingGateQueuesTheRunAndStopsItsClock() throws Exception {
    Runner runner = runner();
    String gate = "{template: {spec: {schedulingGates: [{name: example.com/admission}]}}}";
    SubmittedRun run =
        awaitState(
            runner.submit(
                job("true", gate)
                    .nodeSelector("no", "such")
                    .startTimeout(Duration.ofSeconds(8))
                    .build()),
            RunState.QUEUED);
    assertThat(run.status().message()).contains("example.com/admission");
    assertEnds(
        runner.submit(
            script("true").nodeSelector("no", "such").startTimeout(Duration.ofSeconds(10)).build()),
        RunState.FAILED,
        Cause.UNSCHEDULABLE);
    assertThat(run.status().state()).isEqualTo(RunState.QUEUED);
    runner.close();

    Instant ungated = Instant.now();
    patch(path("v1", "Pod", run.status().pods().get(0).name()), "{spec: {schedulingGates: null}}");

    assertEnds(runner().attach(run.ref()).orElseThrow(), RunState.FAILED, Cause.UNSCHEDULABLE);
    assertThat(Instant.now()).isAfter(ungated.plusSeconds(8));
  }

  @Test
  void aDefaultContainerThatAMeshNamesDoesNotEndTheOthers() throws Exception {
    SubmittedRun run =
        submitChanged(
            job(
                "true",
                "{template: {spec: {containers: [{name: prepare}, {name: train, image: 'busybox:1.36', command: [sh, -c, 'sleep 5; exit 3']}]}}}"),
            template ->
                Json.ensure(template, "metadata.annotations")
                    .addProperty("kubectl.kubernetes.io/default-container", "prepare"));

    assertThat(assertEnds(run, RunState.FAILED, Cause.EXIT_CODE).exitCode()).hasValue(3);
  }

  @Test
  void anInjectedSidecarThatKeepsAJobFromGoingOnIsNamed() {
    SubmittedRun run =
        submitChanged(
            job("true", "{completions: 2, template: {}}"),
            template ->
                Json.ensureArray(Json.object(template, "spec"), "containers")
                    .add(yaml("{name: proxy, image: 'busybox:1.36', command: [sleep, '600']}")));

    eventually(
        () ->
            assertThat(run.status().warnings())
                .singleElement()
                .asString()
                .contains("sidecar", "restartPolicy: Always"));
  }

  @Test
  void aJobWhosePodsAreInAnotherClusterRunsAndIsCancelled() throws Exception {
    Runner runner = runner();
    SubmittedRun run =
        runner.submit(
            job("true", "{managedBy: kueue.x-k8s.io/multikueue, template: {}}")
                .startTimeout(Duration.ofSeconds(20))
                .build());
    namespace.writeStatus(
        run,
        "{\"startTime\": \""
            + Instant.now().truncatedTo(ChronoUnit.SECONDS)
            + "\", \"active\": 1, \"ready\": 1}");

    awaitState(run, RunState.RUNNING);
    run.cancel();

    assertEnds(run, RunState.STOPPED, Cause.CANCELLED);
    assertThat(jobs())
        .as("with no Workload to deactivate, only deletion reaches the other cluster")
        .isEmpty();
  }

  @Test
  void deletingTheNamespaceStopsTheRun() throws Exception {
    SubmittedRun run = awaitState(runner().submit(script("sleep 600").build()), RunState.RUNNING);

    namespace.close();

    assertEnds(run, RunState.STOPPED, Cause.DELETED);
  }

  @Test
  void aSubmitToAMistypedNamespaceLeavesNoWatchBehind() throws Exception {
    Runner runner = runner();
    runner.monitor().awaitSynced(PATIENCE);

    refusal(
        LaunchException.Reason.FORBIDDEN,
        () -> runner.submit(script("true").namespace("mistyped").build()));

    runner.monitor().awaitSynced(PATIENCE);
    assertThat(runner.monitor().health().isFresh()).isTrue();
    assertThat(runner.monitor().health().counters().get("failures")).isPositive();
    eventually(
        () ->
            assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().endsWith("-mistyped")));
  }

  @Test
  void foreverMeansNoLimit() throws Exception {
    for (Duration forever :
        List.of(ChronoUnit.FOREVER.getDuration(), Duration.ofMillis(Long.MAX_VALUE))) {
      Runner runner =
          closing(
              builder()
                  .requestTimeout(forever)
                  .startGracePeriod(forever)
                  .startTimeout(forever)
                  .build());
      SubmittedRun run =
          runner.submit(gated("true").timeLimit(forever).terminationGracePeriod(forever).build());
      eventually(() -> assertThat(run.status().cause()).contains(Cause.CONFIGURATION));

      run.cancel("enough", Duration.ofSeconds(1));

      assertThat(run.await(forever).cause()).contains(Cause.CANCELLED);
    }
  }

  /** Waits for a run that is given to it. Its clock is ahead of the cluster's. */
  static final class Watcher {
    public static void main(String[] args) throws Exception {
      try (Runner runner = KubernetesRunner.builder().kubeconfig(Path.of(args[0])).build()) {
        runner.monitor().awaitSynced(PATIENCE);
        // It waits for less than the clocks differ by.
        System.out.println(
            runner
                    .monitor()
                    .runs()
                    .iterator()
                    .next()
                    .await(Duration.ofSeconds(150))
                    .cause()
                    .orElseThrow()
                + " "
                + Instant.now());
      }
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aStartTimeoutGoesByTheClustersClockInARunnerThatOnlyWatches() throws Exception {
    assumeTrue(Files.exists(Path.of("/etc/debian_version")), "libfaketime is fetched from Debian");
    create(
        runner()
            .render(
                script("true")
                    .nodeSelector("no", "such")
                    .startTimeout(Duration.ofSeconds(5))
                    .build())
            .workload());
    ProcessBuilder watcher =
        Jvms.of(Watcher.class, List.of("-XX:TieredStopAtLevel=1"), roleKubeconfig().toString());
    try (Stream<Path> files = Files.walk(Programs.fetch("faketime"))) {
      watcher
          .environment()
          .putAll(
              Map.of(
                  "LD_PRELOAD",
                  files
                      .filter(file -> file.endsWith("libfaketime.so.1"))
                      .findAny()
                      .orElseThrow()
                      .toString(),
                  "FAKETIME",
                  "+400",
                  "DONT_FAKE_MONOTONIC",
                  "1",
                  "FAKETIME_FORCE_MONOTONIC_FIX",
                  "0"));
    }

    String[] printed = Programs.run(watcher).split(" ", -1);

    assertThat(printed[0]).isEqualTo("UNSCHEDULABLE");
    assertThat(Instant.parse(printed[1])).isAfter(Instant.now().plusSeconds(200));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "failed calling webhook",
        "Internal error occurred: add operation does not apply: doc is missing path"
      })
  void aDeletedPodIsAPreemptionThoughAWebhookFails(String message) throws Exception {
    FaultProxy proxy = proxy();
    SubmittedRun run =
        awaitState(runner(proxy).submit(script("sleep 600").build()), RunState.RUNNING);
    proxy.inject(request -> request.method().equals("POST"), Fault.status(500, message));
    namespace.deletePods(run);
    assertEnds(run, RunState.PREEMPTED, Cause.DELETED);
  }

  @Test
  void aRoleThatIsBeingReplacedIsNoDeletedNamespace() throws Exception {
    FaultProxy proxy = proxy();
    SubmittedRun run =
        awaitState(runner(proxy).submit(script("sleep 600").build()), RunState.RUNNING);
    proxy.inject(request -> !request.isWatch(), Fault.forbidden());
    namespace.deletePods(run);
    eventually(
        () ->
            assertThat(run.status().warnings())
                .anyMatch(warning -> warning.contains("Cannot tell yet")));
    proxy.heal();
    assertEnds(run, RunState.PREEMPTED, Cause.DELETED);
  }
}
