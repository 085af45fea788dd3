package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Sweeps;
import dev.launch.sweep.Trial;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The agent with a real cluster that turns it away, or loses its answers. */
class AgentTroubleTest extends ClusterFixture {
  private final RunQueue queue = RunQueue.inMemory();

  private Agent start(Runner runner) {
    return closing(
        Agent.builder(queue)
            .runner(runner)
            .maxRuns(2)
            .pollInterval(Duration.ofMillis(100))
            .retryBackoff(Duration.ofMillis(100), Duration.ofSeconds(1))
            .start());
  }

  private QueueItem item(String id) {
    return queue.item(id).orElseThrow();
  }

  private QueueItem assertEnds(String id, ItemState state) throws Exception {
    QueueItem item = queue.await(id, PATIENCE);
    assertThat(item.state()).as("%s %s", item, item.warnings()).isEqualTo(state);
    return item;
  }

  @Test
  void anItemThatFindsTheClusterFullWaitsAgainUnlessNoNodeCouldEverTakeIt() throws Exception {
    String slot = "example.com/" + namespace.name();
    Runner runner = runner();
    SubmittedRun first = awaitState(runner.submit(script("sleep 600").build()), RunState.RUNNING);
    String node = path("v1", "Node", first.status().pods().get(0).node().orElseThrow()) + "/status";
    String amount = "{status: {capacity: {" + slot + ": %s}, allocatable: {" + slot + ": %<s}}}";
    patch(node, amount.formatted("'1'"));
    closing(() -> patch(node, amount.formatted("null")));
    awaitState(runner.submit(script("sleep 600").resource(slot, "1").build()), RunState.RUNNING);
    start(runner);
    RunSpec.Builder brief = script("true").startTimeout(Duration.ofSeconds(15));
    queue.enqueue(brief.id("fits").resource(slot, "1").build());
    queue.enqueue(brief.id("never").resource(slot, "2").build());

    assertThat(assertEnds("never", ItemState.FAILED).failure().orElseThrow().cause())
        .isEqualTo(Cause.UNSCHEDULABLE);
    eventually(() -> assertThat(item("fits").attempt()).isGreaterThan(1));
    assertThat(item("fits").warnings().toString())
        .contains("Waits for room", "Insufficient " + slot);
    queue.cancel("fits");
    assertEnds("fits", ItemState.STOPPED);
  }

  @Test
  void aJobThatIsAlwaysDeletedHasATtlMeanwhileAndIsGoneOnceItsAgentHasClosed() throws Exception {
    Agent agent = start(runner());
    queue.enqueue(gated("true").id("x").cleanUp(CleanUp.DELETE_ALWAYS).build());
    eventually(() -> assertThat(jobs()).hasSize(1));
    assertThat(Json.has(jobs().get(0), "spec.ttlSecondsAfterFinished")).isTrue();
    release();

    assertEnds("x", ItemState.FINISHED);
    agent.close();

    assertThat(jobs()).allMatch(job -> Json.has(job, "metadata.deletionTimestamp"));
  }

  static Stream<Arguments> refusals() {
    return Stream.of(
        arguments("HTTP 401", Fault.status(401, "Unauthorized")),
        arguments("HTTP 403", Fault.forbidden()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("refusals")
  void credentialsThatAreTurnedDownFailNoItem(String says, Fault fault) throws Exception {
    FaultProxy proxy = proxy();
    proxy.inject(request -> true, fault);
    List<String> ids =
        IntStream.range(0, 500)
            .mapToObj(index -> queue.enqueue(script("true").build()).id())
            .toList();
    start(runner(proxy));

    eventually(
        () ->
            assertThat(
                    item(ids.get(499)).warnings().isEmpty() && !item(ids.get(0)).state().isFinal())
                .isFalse());
    assertThat(item(ids.get(499)).warnings()).singleElement().asString().contains("paused", says);
    eventually(() -> assertThat(proxy.faultsInjected()).isGreaterThan(5));
    assertThat(ids).noneMatch(id -> item(id).state().isFinal());
    ids.stream().skip(2).forEach(queue::cancel);
    proxy.heal();

    assertEnds(ids.get(0), ItemState.FINISHED);
    assertEnds(ids.get(1), ItemState.FINISHED);
  }

  @Test
  void aMistypedNamespaceFailsOnlyItsItem() throws Exception {
    queue.enqueue(script("true").id("typo").namespace("no-such-namespace").build());
    start(runner());

    assertThat(assertEnds("typo", ItemState.FAILED).failure().orElseThrow().stage())
        .isEqualTo(QueueItem.Stage.SUBMIT);
  }

  @Test
  void aSubmitWhoseAnswerWasLostIsCancelledInAnyNamespaceByTheNextAgent() throws Exception {
    FaultProxy proxy = closing(FaultProxy.start(namespace.cluster().kubeconfig()));
    String elsewhere = closing(namespace.cluster().createNamespace("elsewhere")).name();
    proxy.inject(request -> request.method().equals("POST"), Fault.loseReply());
    Agent first =
        start(
            closing(
                KubernetesRunner.builder()
                    .kubeconfig(proxy.kubeconfig())
                    .namespace(elsewhere)
                    .build()));
    queue.enqueue(script("sleep 600").id("x").namespace(namespace.name()).build());
    eventually(() -> assertThat(pods()).hasSize(1));
    first.close();

    queue.cancel("x", Duration.ofSeconds(1));
    start(closing(namespace.runner().namespace(elsewhere).build()));

    assertEnds("x", ItemState.STOPPED);
    assertThat(Json.annotation(jobs().get(0), "launch.dev/verdict")).contains("CANCELLED");
  }

  @Test
  void aCancelLeavesTheGracePeriodOfTheManifest() {
    String manifest =
        "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {terminationGracePeriodSeconds: 300}}}}";
    start(runner());
    queue.enqueue(
        RunSpec.builder()
            .id("x")
            .manifest(manifest)
            .image("busybox:1.36")
            .command("sleep", "600")
            .build());
    eventually(() -> assertThat(Json.text(pods().get(0), "status.phase")).isEqualTo("Running"));

    queue.cancel("x");

    eventually(() -> assertThat(Json.has(pods().get(0), "metadata.deletionTimestamp")).isTrue());
    assertThat(Json.number(pods().get(0), "metadata.deletionGracePeriodSeconds", 0)).isEqualTo(300);
    queue.cancel("x", Duration.ofSeconds(1));
    eventually(
        () ->
            assertThat(
                    Json.number(
                        pods().stream().findAny().orElseGet(JsonObject::new),
                        "metadata.deletionGracePeriodSeconds",
                        0))
                .isLessThan(2));
  }

  private static final String WITH_CLAIM =
      """
      --- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: checkpoints},
           spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}
      --- {apiVersion: v1, kind: ConfigMap, metadata: {name: conf}}
      --- {apiVersion: batch/v1, kind: Job, spec: {template: {}}}
      """;

  private JsonObject claim() {
    return admin.get(path("v1", "PersistentVolumeClaim", "checkpoints")).orThrow("read the claim");
  }

  @Test
  void aRetryFindsTheClaimOfTheAttemptBefore() throws Exception {
    Runner runner = closing(namespace.runner().build());
    start(runner);
    queue.enqueue(
        script("test $LAUNCH_ATTEMPT = 2 || sleep 600")
            .id("x")
            .manifest(WITH_CLAIM)
            .cleanUp(CleanUp.DELETE_ON_SUCCESS)
            .build());
    eventually(() -> assertThat(item("x").runRef()).isPresent());
    String uid = Json.text(claim(), "metadata.uid");

    namespace.evictPods(awaitState(runner.attach("x/1").orElseThrow(), RunState.RUNNING));

    assertThat(assertEnds("x", ItemState.FINISHED).attempt()).isEqualTo(2);
    eventually(() -> assertThat(admin.get(path("v1", "ConfigMap", "conf")).code()).isEqualTo(404));
    assertThat(Json.text(claim(), "metadata.uid")).isEqualTo(uid);
    assertThat(Json.object(claim(), "metadata").keySet())
        .doesNotContain("ownerReferences", "deletionTimestamp");
  }

  @Test
  void aClaimThatTheFirstReleaseGaveAnOwnerOutlivesIt() {
    SubmittedRun run = runner().submit(script("true").manifest(WITH_CLAIM).build());
    patch(
        path("v1", "PersistentVolumeClaim", "checkpoints"),
        "{metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, name: %s, uid: '%s'}]}}"
            .formatted(nameOf(run), Json.text(objectOf(run), "metadata.uid")));

    run.delete();

    eventually(() -> assertThat(admin.get(path("v1", "ConfigMap", "conf")).code()).isEqualTo(404));
    assertThat(Json.object(claim(), "metadata").keySet())
        .doesNotContain("ownerReferences", "deletionTimestamp");
  }

  private Trial trialOf(String script, String job) throws Exception {
    start(runner());
    RunSpec template =
        script(script).manifest("{apiVersion: batch/v1, kind: Job, spec: " + job + "}").build();
    Sweep sweep =
        closing(Sweeps.builder(queue).build())
            .start(
                SweepSpec.builder("s", template, earlier -> Optional.of(Map.of()))
                    .maxTrials(1)
                    .build());
    sweep.await(PATIENCE);
    assertEnds("s/trial-0", ItemState.FINISHED);
    return sweep.trials().get(0);
  }

  @Test
  void theObjectiveIsTheLatestInTimeOfAllRanks() throws Exception {
    // Rank 0's log is read first, and it prints only after rank 1 has.
    String job =
        "{completionMode: Indexed, completions: 2, parallelism: 2, template: {spec: {containers: [{name: main, volumeMounts: [{name: m, mountPath: /m}]}],"
            + " volumes: [{name: m, hostPath: {path: /run/"
            + namespace.name()
            + ", type: DirectoryOrCreate}}]}}}";

    Trial trial =
        trialOf(
            "if test $JOB_COMPLETION_INDEX = 1; then echo launch-objective: 11; sleep 1; touch /m/done; else until test -e /m/done; do sleep 0.2; done; echo launch-objective: 10; fi",
            job);

    assertThat(trial.objective()).hasValue(10);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Never", "OnFailure"})
  void theObjectiveOfATryThatFailedDoesNotCount(String restartPolicy) throws Exception {
    String job =
        "{backoffLimit: 3, template: {spec: {restartPolicy: "
            + restartPolicy
            + ", containers: [{name: main, volumeMounts: [{name: m, mountPath: /m}]}],"
            + " volumes: [{name: m, hostPath: {path: /run/"
            + namespace.name()
            + ", type: DirectoryOrCreate}}]}}}";

    Trial trial =
        trialOf(
            "test -e /m/tried && exit 0; touch /m/tried; echo launch-objective: 0.1; exit 1", job);

    assertThat(trial.objective()).isEmpty();
  }

  @Test
  void aWebhookThatFailsForSomeObjectsPausesNoRunner() throws Exception {
    FaultProxy proxy = proxy();
    proxy.inject(
        request -> request.method().equals("POST"), Fault.status(500, "failed calling webhook"));
    Runner runner =
        closing(
            KubernetesRunner.builder()
                .kubeconfig(proxy.kubeconfig())
                .requestTimeout(Duration.ofSeconds(2))
                .build());
    LaunchException refused =
        refusal(
            LaunchException.Reason.UNAVAILABLE,
            () -> runner.submit(script("true").id("x").build()));
    assertThat(refused.isRetryable()).isTrue();
    assertThat(refused.isRunnerFault()).isFalse();
  }
}
