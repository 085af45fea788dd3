package dev.launch.k8s.training;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.MetricPattern;
import dev.launch.Metrics;
import dev.launch.PodSummary;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.ClusterFixture;
import dev.launch.k8s.PyTorchJob;
import dev.launch.k8s.insight.Capacity;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GangAndDiagnosisTest extends ClusterFixture {
  @Test
  void ranksFindRankZeroByNameAndTheirReportsAreMerged() throws Exception {
    String script =
        """
        if [ $PET_NODE_RANK = 0 ]; then
          echo 'launch-report: {"step": 1, "loss": 2}'; heard=$(nc -l -p $MASTER_PORT)
          echo "launch-report: {\\"heard\\": \\"$heard\\"}"
        else
          until echo $NODE_RANK/$PET_NNODES/$PET_NPROC_PER_NODE/$LAUNCH_RUN_ID | nc $PET_MASTER_ADDR $PET_MASTER_PORT; do sleep 0.3; done
          echo step=2 loss=nan
        fi
        """;
    SubmittedRun run =
        runner()
            .submit(
                script(script)
                    .id("pair")
                    .nodes(2)
                    .processesPerNode(4)
                    .runIdEnv()
                    .metricPattern(MetricPattern.NAME_EQUALS_VALUE)
                    .avoidNode("elsewhere")
                    .build());
    assertEnds(run, RunState.FINISHED, null);

    Metrics metrics = runner().attach("pair").orElseThrow().metrics();
    assertThat(metrics.series("loss")).map(Metrics.Point::value).containsExactly(2.0, Double.NaN);
    assertThat(metrics.outputs()).isEqualTo(Map.of("heard", "1/2/4/pair"));
    run.delete();
    eventually(() -> assertThat(list("v1", "Service")).isEmpty());
  }

  @Test
  void halfAGangSaysWhatKeepsTheRestAndTimesOut() throws Exception {
    create("{apiVersion: v1, kind: ResourceQuota, metadata: {name: one}, spec: {hard: {pods: 1}}}");
    eventually(
        () ->
            assertThat(Json.has(list("v1", "ResourceQuota").get(0), "status.used.pods")).isTrue());
    SubmittedRun run =
        runner()
            .submit(
                script("sleep 600")
                    .nodes(2)
                    .startTimeout(Duration.ofSeconds(25))
                    .stallTimeout(Duration.ofSeconds(1))
                    .build());

    assertThat(assertEnds(run, RunState.FAILED, Cause.QUOTA).message())
        .contains("Did not start", "exceeded quota");
  }

  @Test
  void anEvictedRankThatExitsZeroEndsAll() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("trap 'exit 0' TERM; echo up; sleep 600 & wait")
                    .nodes(2)
                    .terminationGracePeriod(Duration.ofSeconds(20))
                    .build());
    eventually(() -> assertThat(texts(run.logs())).hasSize(2));
    String pod = run.status().pods().get(1).name();
    admin
        .create(
            path("v1", "Pod", pod) + "/eviction",
            Json.of(
                "apiVersion", "policy/v1", "kind", "Eviction", "metadata", Json.of("name", pod)),
            false)
        .orThrow("evict");

    assertThat(assertEnds(run, RunState.PREEMPTED, Cause.EVICTED).pods())
        .noneMatch(PodSummary::isRunning);
  }

  @Test
  void anotherJvmEndsARunThatChattersWithoutProgress() throws Exception {
    Runner first = runner();
    RunSpec spec =
        script("echo step 1 $KEY; while sleep 1; do echo waiting; done")
            .secretEnv("KEY", "hunter22")
            .stallTimeout(Duration.ofSeconds(4))
            .progressPattern("^step")
            .build();
    RunRef ref = first.submit(spec).ref();
    first.close();

    RunStatus status =
        assertEnds(runner().attach(ref).orElseThrow(), RunState.FAILED, Cause.STALLED);
    assertThat(status.logTail()).startsWith("step 1 <redacted>\nwaiting");
    assertThat(runner().attach(ref).orElseThrow().await().logTail()).isEqualTo(status.logTail());
  }

  @Test
  void aSlowStartAndABarWithNoNewlineAreNoStall() throws Exception {
    String script = "sleep 14; for i in $(seq 14); do printf '\\r%17000s' $i; sleep 1; done";
    assertEnds(
        runner()
            .submit(
                script(script)
                    .stallTimeout(Duration.ofSeconds(10))
                    .firstOutputTimeout(PATIENCE)
                    .build()),
        RunState.FINISHED,
        null);
  }

  @Test
  void aLogThatCannotBeReadIsNoStall() throws Exception {
    FaultProxy proxy = proxy();
    proxy.inject(
        request -> request.concerns("log"),
        Fault.status(500, "no route to the node"),
        Integer.MAX_VALUE);
    SubmittedRun run =
        runner(proxy).submit(script("sleep 10").stallTimeout(Duration.ofSeconds(1)).build());

    assertEnds(run, RunState.FINISHED, null);
  }

  @Test
  void aRunPastItsTimeLimitKeepsItsLastLines() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("echo step 7; sleep 600")
                    .terminationGracePeriod(Duration.ofSeconds(8))
                    .timeLimit(Duration.ofHours(1))
                    .build());
    eventually(() -> assertThat(texts(run.logs())).isNotEmpty());
    patch(pathOf(run), "{spec: {activeDeadlineSeconds: 1}}");

    assertThat(assertEnds(run, RunState.FAILED, Cause.DEADLINE_EXCEEDED).logTail())
        .isEqualTo("step 7");
  }

  @Test
  void aDiagnosisTakesOwnPatternsIsMaskedAndIsTheSameInEveryJvm() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("echo licence $KEY has expired; seq 500; exit 2")
                    .secretEnv("KEY", "hunter22")
                    .errorPattern(Cause.of("LICENCE"), "licence .* expired")
                    .build());
    RunStatus status = assertEnds(run, RunState.FAILED, Cause.EXIT_CODE);

    assertThat(status.message())
        .startsWith("licence <redacted> has expired (LICENCE in pod ")
        .endsWith("exit code 2");
    assertThat(runner().attach(run.ref()).orElseThrow().await().diagnosis())
        .isEqualTo(status.diagnosis());
    assertThat(objectOf(run).toString()).doesNotContain("hunter22");
  }

  @Test
  void nodesCountForCapacityWaitForKueueAndAreOnlyForJobs() throws Exception {
    RunSpec.Builder spec = script("true").nodes(1000).cpu("1").env("MASTER_PORT", "1234");
    try (Capacity capacity =
        Capacity.builder()
            .kubeconfig(namespace.cluster().kubeconfig())
            .namespace(namespace.name())
            .start()) {
      capacity.awaitSynced(PATIENCE);
      assertThat(capacity.fit(spec.build()).reason()).startsWith("Of 1000 pod(s)");
    }
    SubmittedRun queued = runner().submit(spec.kueueQueue("team").build());
    awaitState(queued, RunState.QUEUED);
    assertThat(objectOf(queued).toString())
        .containsOnlyOnce("{\"name\":\"MASTER_PORT\",\"value\":\"1234\"}");
    refusal(
        LaunchException.Reason.UNSUPPORTED,
        () ->
            builder()
                .render(
                    PyTorchJob.builder().image("i").with(settings -> settings.nodes(2)).build()));
  }
}
