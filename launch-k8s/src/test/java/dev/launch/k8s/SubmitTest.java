package dev.launch.k8s;

import static dev.launch.LaunchException.Reason.ID_CONFLICT;
import static dev.launch.LaunchException.Reason.INVALID;
import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.SUSPENDED;
import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.ApiRequest;
import dev.launch.k8s.testing.FaultProxy;
import dev.launch.k8s.testing.TestNamespace;
import io.kubernetes.client.openapi.ApiClient;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import okhttp3.OkHttpClient;
import org.junit.jupiter.api.Test;

class SubmitTest extends ClusterFixture {
  @Test
  void textArrivesExactlyAsGiven() throws Exception {
    String text = "$$ $(HOME) $(A) ${run_id} \"é\" <&>";
    SubmittedRun run =
        runner()
            .submit(
                RunSpec.builder()
                    .image("busybox:1.36")
                    .command(
                        "sh", "-c", "echo \"$B\"; echo \"$0\"; df /dev/shm | grep -c 8192; pwd")
                    .args(text)
                    .env("A", "a")
                    .env("B", text)
                    .sharedMemory("8Mi")
                    .workingDirectory("/tmp")
                    .cpu("50m")
                    .memory("64Mi")
                    .label("team", "vision")
                    .build());

    assertThat(texts(run.followLogs())).containsExactly(text, text, "1", "/tmp");
    assertThat(assertEnds(run, FINISHED, null).exitCode()).hasValue(0);
    assertThat(run.labels()).isEqualTo(Map.of("team", "vision"));
    assertThat(run.completion()).isCompletedWithValue(run.status());
  }

  @Test
  void listenersHearEachStateAndTheFinalOneOnce() throws Exception {
    Runner runner = runner();
    List<RunState> states = new CopyOnWriteArrayList<>();
    runner.monitor().subscribe((run, status) -> states.add(status.state()));
    SubmittedRun run = runner.submit(script("sleep 2; exit 3").build());

    assertThat(assertEnds(run, FAILED, Cause.EXIT_CODE).exitCode()).hasValue(3);
    eventually(
        () -> assertThat(states.stream().distinct()).containsExactly(STARTING, RUNNING, FAILED));
    assertThat(states).containsOnlyOnce(FAILED);
  }

  @Test
  void cancelLeavesNoPodAndKeepsTheJob() throws Exception {
    SubmittedRun run =
        awaitState(
            runner()
                .submit(
                    script("sleep 600")
                        .id("long")
                        .terminationGracePeriod(Duration.ofHours(1))
                        .build()),
            RUNNING);
    run.cancel("No longer needed", Duration.ofSeconds(1));

    RunStatus status = assertEnds(run, STOPPED, Cause.CANCELLED);
    assertThat(status.message()).isEqualTo("No longer needed");
    assertThat(pods()).allMatch(pod -> Json.text(pod, "status.phase").equals("Failed"));
    eventually(() -> assertThat(pods()).isEmpty());
    assertThat(runner().attach("long").orElseThrow().await(PATIENCE).message())
        .isEqualTo("No longer needed");
  }

  @Test
  void aCancelledRunThatWasSuspendedNeverStarts() throws Exception {
    SubmittedRun run = awaitState(runner().submit(suspended().build()), SUSPENDED);
    run.cancel();

    assertEnds(run, STOPPED, Cause.CANCELLED);
    awaitJobCondition(run, "Failed");
    assertThat(pods()).isEmpty();
    refusal(LaunchException.Reason.ENDED, run::resume);
  }

  @Test
  void aSecondRunnerAttachesByIdAndByReference() throws Exception {
    Runner first = runner();
    RunRef ref = first.submit(gated("exit 5").id("résnet/2026 run").build()).ref();
    first.close();
    Runner second = runner();
    SubmittedRun run = second.attach("résnet/2026 run").orElseThrow();
    release();

    assertThat(second.attach(RunRef.parse(ref.toString()))).containsSame(run);
    assertThat(second.attach("another")).isEmpty();
    assertThat(assertEnds(run, FAILED, Cause.EXIT_CODE).exitCode()).hasValue(5);
    run.cancel();
    assertThat(run.status().state()).isEqualTo(FAILED);
  }

  @Test
  void deleteFreesTheId() throws Exception {
    Runner runner = runner();
    SubmittedRun first = runner.submit(suspended().id("again").build());
    first.delete();
    SubmittedRun second = runner.submit(suspended().id("again").env("OTHER", "spec").build());

    assertEnds(first, STOPPED, Cause.CANCELLED);
    assertThat(second.ref()).isNotEqualTo(first.ref());
    assertThat(runner.attach(first.ref())).isEmpty();
    assertThat(runner.monitor().runs()).containsExactly(second);
  }

  @Test
  void aRefusedSubmitNamesTheFieldAndLeavesNothing() {
    KubernetesRunner runner = runner();
    RunSpec misspelt =
        script("true")
            .secretEnv("KEY", "value")
            .manifest("{apiVersion: batch/v1, kind: Job, spec: {backofLimit: 1, template: {}}}")
            .build();

    assertThat(refusal(INVALID, () -> runner.submit(misspelt)))
        .hasMessageContaining("spec.backofLimit");
    assertThat(refusal(INVALID, () -> runner.dryRun(misspelt)))
        .hasMessageContaining("spec.backofLimit");
    assertThat(
            refusal(INVALID, () -> runner.submit(script("true").label("a", "not valid").build())))
        .hasMessageContaining("metadata.labels");
    assertThat(
            refusal(
                INVALID,
                () ->
                    runner.submit(
                        RunSpec.builder()
                            .manifest("{apiVersion: none.example.com/v1, kind: Absent}")
                            .build())))
        .hasMessageContaining("not installed");
    assertThat(runner.dryRun(script("true").id("dry").build()).name()).startsWith("dry-");
    assertThat(jobs()).isEmpty();
    assertThat(list("v1", "Secret")).isEmpty();
  }

  @Test
  void aManifestKeepsItsNameUnlessThatIsTaken() {
    Runner runner = runner();
    RunSpec spec =
        suspended()
            .manifest(
                "{apiVersion: batch/v1, kind: Job, metadata: {name: pi}, spec: {suspend: true, template: {}}}")
            .build();
    SubmittedRun first = runner.submit(spec);

    assertThat(nameOf(first)).isEqualTo("pi");
    assertThat(nameOf(runner.submit(spec))).startsWith("pi-");
    assertThat(
            nameOf(runner.submit(RunSpec.builder().manifest(Json.pretty(objectOf(first))).build())))
        .startsWith("pi-");
    assertThat(runner.attach(first.id())).containsSame(first);
  }

  @Test
  void ownersDoNotSeeEachOthersRuns() throws Exception {
    Runner mine = closing(builder().owner("Team A").build());
    Runner theirs = closing(builder().owner("team-b").build());
    SubmittedRun own = mine.submit(suspended().id("same").build());
    SubmittedRun other = theirs.submit(suspended().id("same").build());
    mine.monitor().awaitSynced(PATIENCE);

    assertThat(mine.monitor().runs()).containsExactly(own);
    assertThat(mine.attach(other.ref())).isEmpty();
  }

  @Test
  void anOperatorsChildJobIsNoRun() throws Exception {
    Runner runner = runner();
    create("{apiVersion: v1, kind: ConfigMap, metadata: {name: parent}}");
    String uid = Json.text(admin.get(path("v1", "ConfigMap", "parent")).body(), "metadata.uid");
    JsonObject child = runner().render(suspended().build()).workload();
    create(
        Json.set(
            child,
            "metadata",
            yaml(
                "{name: child, labels: {launch.dev/owner: default, launch.dev/run: abc}, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: parent, uid: '%s', controller: true}]}"
                    .formatted(uid))));
    runner.monitor().awaitSynced(PATIENCE);

    assertThat(runner.monitor().runs()).isEmpty();
  }

  @Test
  void oneSetOfWatchesFollowsAllNamespaces() throws Exception {
    TestNamespace second = closing(namespace.cluster().createNamespace("second"));
    Runner submitter = closing(namespace.runner().owner(namespace.name()).build());
    submitter.submit(suspended().id("twice").build());
    submitter.submit(suspended().id("twice").namespace(second.name()).build());
    FaultProxy proxy = closing(FaultProxy.start(namespace.cluster().kubeconfig()));
    Runner all =
        closing(
            KubernetesRunner.builder()
                .kubeconfig(proxy.kubeconfig())
                .owner(namespace.name())
                .followAllNamespaces()
                .build());
    all.monitor().awaitSynced(PATIENCE);

    assertThat(all.monitor().runs()).hasSize(2);
    assertThat(proxy.requests()).noneMatch(request -> request.concerns("namespaces"));
    assertThat(refusal(ID_CONFLICT, () -> all.attach("twice"))).hasMessageContaining("ambiguous");
  }

  @Test
  void aPlainSuccessCostsOneCreateAndNoClusterWideRequest() throws Exception {
    FaultProxy proxy = proxy();
    assertEnds(runner(proxy).submit(script("true").build()), FINISHED, null);

    assertThat(proxy.requests()).allMatch(request -> request.concerns(namespace.name()));
    assertThat(
            proxy.requests().stream()
                .map(ApiRequest::method)
                .filter(method -> !method.equals("GET")))
        .containsExactly("POST");
  }

  @Test
  void theHostsOwnClientIsUsedAndLeftAlone() {
    ApiClient client = namespace.cluster().client();
    OkHttpClient http = client.getHttpClient();
    try (Runner runner =
        KubernetesRunner.builder().apiClient(client).namespace(namespace.name()).build()) {
      runner.submit(suspended().build());
    }
    assertThat(client.getHttpClient()).isSameAs(http);
    assertThat(jobs()).hasSize(1);
  }

  @Test
  void theRateLimitSpacesSubmits() {
    FaultProxy proxy = proxy();
    Runner runner =
        closing(
            KubernetesRunner.builder().kubeconfig(proxy.kubeconfig()).submitsPerSecond(2).build());
    Instant before = Instant.now();
    IntStream.range(0, 5).forEach(index -> runner.submit(suspended().build()));

    assertThat(
            proxy.requests().stream()
                .filter(request -> request.method().equals("POST"))
                .toList()
                .get(4)
                .time())
        .isAfter(before.plusMillis(1990));
  }
}
