package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static dev.launch.support.Folders.write;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.RunFiles;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Output folders on a claim. What holds on every runner is in the runners' contract. */
class OutputFolderTest extends ClusterFixture {
  @TempDir Path dir;

  @BeforeEach
  void createClaim() {
    namespace.createClaim("files");
  }

  private Runner filesRunner() {
    return closing(builder().filesClaim("files").build());
  }

  @Test
  void anyUserWritesUnderEveryRestrictionAndTheFilesComeBack() throws Exception {
    patch(
        path("v1", "Namespace", namespace.name()),
        "{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}");
    create(
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {limits.cpu: 200m, limits.memory: 128Mi, requests.cpu: 200m}}}");
    eventually(
        () -> assertThat(Json.has(list("v1", "ResourceQuota").get(0), "status.used")).isTrue());
    write(
        dir.resolve("code"),
        "lib/a",
        "1",
        "train.sh",
        "set -e; echo 2 >>lib/a; touch lib/b runs/c; mkdir new; umask 77; cp lib/a runs/out/model");
    Runner runner =
        closing(builder().filesClaim("files").policy(RestrictedPolicy.builder().build()).build());
    RunSpec spec =
        RunSpec.builder()
            .id("../Résumé 1")
            .manifest(
                """
                {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {
                  securityContext: {runAsUser: 1000650000, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
                  containers: [{name: main, securityContext:
                    {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}}}
                """)
            .image("busybox:1.36")
            .args("sh", "train.sh")
            .cpu("100m")
            .memory("64Mi")
            .nodes(1)
            .code(Code.directory(dir.resolve("code")))
            .outputFolder("./runs/out/")
            .build();
    assertEnds(runner.submit(spec), RunState.FINISHED, null);

    SubmittedRun found = runner().attach("../Résumé 1").orElseThrow();
    found.delete();
    found.files().download(dir.resolve("model"));

    assertThat(dir.resolve("model/model")).hasContent("12");
    eventually(() -> assertThat(jobs()).isEmpty());
  }

  @Test
  void allRanksAndAttemptsOfAnItemShareItsFolder() throws Exception {
    RunSpec spec =
        script(
                "touch /out/$LAUNCH_ATTEMPT-$RANK; echo up; [ -e /out/1-0 -a $LAUNCH_ATTEMPT = 2 ] || sleep 600")
            .nodes(2)
            .outputFolder("/out")
            .build();
    RunQueue queue = RunQueue.inMemory();
    Runner runner = filesRunner();
    closing(
        Agent.builder(queue)
            .runner(runner)
            .retryBackoff(Duration.ofMillis(1), Duration.ofMillis(1))
            .start());
    String id = queue.enqueue(spec).id();
    eventually(() -> assertThat(texts(runner.attach(id + "/1").orElseThrow().logs())).hasSize(2));
    namespace.evictPods(runner.attach(id + "/1").orElseThrow());

    QueueItem item = queue.await(id, PATIENCE);

    assertThat(item.state()).as(item.toString()).isEqualTo(ItemState.FINISHED);
    assertThat(runner.files(item.spec()).list())
        .map(RunFiles.Entry::path)
        .containsExactly("1-0", "1-1", "2-0", "2-1");
  }

  @Test
  void aDownloadFromARunThatStillWritesOutlastsCutConnectionsAndItsOwnPod() throws Exception {
    String script =
        """
        cd /out; head -c 20000000 /dev/urandom >model; sha256sum <model | cut -c1-64
        mkdir many; for n in $(seq 300); do echo $n >many/$n; done
        echo odd >"-it's a \\$(x)
        name 模型"; ln -s /out/many/7 best; ln -s /etc etc; echo ready
        while :; do echo step >>log; sleep 0.005; done
        """;
    RunSpec spec = script(script).id("live").outputFolder("/out").build();
    SubmittedRun run = filesRunner().submit(spec);
    eventually(() -> assertThat(texts(run.logs())).contains("ready"));
    FaultProxy proxy = proxy();
    proxy.inject(request -> request.concerns("exec"), Fault.cutAfterBytes(3_000_000), 4);
    AtomicBoolean deleted = new AtomicBoolean();

    closing(KubernetesRunner.builder().kubeconfig(proxy.kubeconfig()).filesClaim("files").build())
        .files(spec)
        .download(
            dir,
            (done, total) -> {
              if (done > 4_000_000 && !deleted.getAndSet(true)) {
                pods().stream()
                    .map(pod -> Json.text(pod, "metadata.name"))
                    .filter(name -> name.startsWith("launch-files-"))
                    .forEach(name -> delete(path("v1", "Pod", name)));
              }
            });

    assertThat(proxy.faultsInjected()).isEqualTo(4);
    assertThat(proxy.requests())
        .filteredOn(request -> request.method().equals("POST") && request.concerns("jobs"))
        .hasSize(2);
    assertThat(Hashes.of(Files.readAllBytes(dir.resolve("model"))))
        .isEqualTo(texts(run.logs()).get(0));
    assertThat(dir.toFile().list())
        .containsOnly("model", "many", "-it's a $(x)\nname 模型", "best", "log.partial");
    assertThat(dir.resolve("best")).hasContent("7");
    assertThat(dir.resolve("many/300")).hasContent("300");
    assertThat(dir.resolve("log.partial")).content().startsWith("step\n");
    assertThat(run.status().state()).isEqualTo(RunState.RUNNING);
  }

  @Test
  void theFilesComeBackUnderALimitRangeAndThePodHasTheRunsLabels() throws Exception {
    create(
        "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, min: {memory: 100Mi}}]}}");
    SubmittedRun run =
        filesRunner()
            .submit(
                script("echo 1 >/out/a")
                    .memory("128Mi")
                    .label("team", "ml")
                    .outputFolder("/out")
                    .build());
    assertEnds(run, RunState.FINISHED, null);

    run.files()
        .download(
            dir,
            (done, total) ->
                assertThat(pods())
                    .map(pod -> Json.text(pod, "metadata.labels.team"))
                    .containsExactly("ml", "ml"));

    assertThat(dir.resolve("a")).hasContent("1");
  }

  @Test
  void thePodOfACallGoesThoughNobodyDeletesIt() throws Exception {
    RunSpec spec = script("touch /out/a").id("left").outputFolder("/out").build();
    Runner runner = filesRunner();
    SubmittedRun run = runner.submit(spec);
    assertEnds(run, RunState.FINISHED, null);
    run.delete();

    // A closed runner sends no further request, just as a JVM that was killed.
    refusal(
        LaunchException.Reason.CLOSED,
        () -> run.files().download(dir, (done, total) -> runner.close()));

    assertThat(jobs()).hasSize(1);
    eventually(
        () -> {
          assertThat(jobs()).isEmpty();
          assertThat(pods()).isEmpty();
        });
  }

  @Test
  void whatIsMissingIsRefusedAtSubmitWithWhatToAdd() {
    RunSpec spec = script("true").outputFolder("/out").build();
    JsonObject role = documentedRole();
    Json.ensureArray(role, "rules")
        .asList()
        .removeIf(rule -> Json.texts(rule, "resources").equals(List.of("pods/exec")));
    Runner noExec =
        closing(
            KubernetesRunner.builder()
                .kubeconfig(kubeconfigWith(role))
                .filesClaim("files")
                .build());

    assertThat(refusal(LaunchException.Reason.UNSUPPORTED, () -> runner().submit(spec)))
        .hasMessageContaining("filesClaim(");
    assertThat(
            refusal(
                LaunchException.Reason.NOT_FOUND,
                () -> closing(builder().filesClaim("flies").build()).submit(spec)))
        .hasMessageContainingAll("flies", "Create it");
    assertThat(refusal(LaunchException.Reason.FORBIDDEN, () -> noExec.submit(spec)))
        .hasMessageContaining("resources: [pods/exec], verbs: [get, create]");
    assertThat(jobs()).isEmpty();
  }

  @Test
  void subPathsKeepRunsApartAndAFolderThatTheUserCannotWriteFailsFirst() throws Exception {
    Runner runner = filesRunner();
    assertEnds(
        runner.submit(
            script("touch /a/one; [ ! -e /b/one ] && [ -e /all/runs/a/one ] && chmod 755 /all")
                .mountClaim("files", "/a", "runs/a")
                .mountClaim("files", "/b", "runs/b")
                .mountClaim("files", "/all")
                .build()),
        RunState.FINISHED,
        null);
    RunSpec asUser =
        script("true")
            .manifest(
                "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {securityContext: {runAsUser: 1000}}}}}")
            .outputFolder("/out")
            .build();

    assertThat(assertEnds(runner.submit(asUser), RunState.FAILED, Cause.CONFIGURATION).message())
        .contains("may not write", "fsGroup");
  }
}
