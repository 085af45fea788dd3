package dev.launch.k8s;

import static dev.launch.LaunchException.Reason.FORBIDDEN;
import static dev.launch.LaunchException.Reason.ID_CONFLICT;
import static dev.launch.LaunchException.Reason.QUOTA;
import static dev.launch.LaunchException.Reason.UNAVAILABLE;
import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.LOST;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.SUSPENDED;
import static dev.launch.support.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.Health;
import dev.launch.LaunchException;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.auth.ClusterAccess;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.status.WorkloadKind;
import dev.launch.k8s.testing.ApiRequest;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import dev.launch.support.Jvms;
import io.kubernetes.client.openapi.ApiClient;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ApiFaultsTest extends ClusterFixture {
  private static boolean isCreate(ApiRequest request) {
    return request.method().equals("POST");
  }

  static Stream<Arguments> createFaults() {
    return Stream.of(
        arguments("lost reply", Fault.loseReply()),
        arguments("500 after the create", Fault.errorAfterEffect()),
        arguments("502 with HTML", Fault.badGateway()),
        arguments("quota race", Fault.status(409, "Conflict")),
        arguments("silence", Fault.silence()),
        arguments("silence after the headers", Fault.silenceAfterHeaders()),
        arguments("cut reply", Fault.cutAfterBytes(50)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("createFaults")
  void aCreateThatMeetsAFaultMakesOneJob(String name, Fault fault) {
    FaultProxy proxy = proxy();
    proxy.inject(ApiFaultsTest::isCreate, fault, 1);
    SubmittedRun run = runner(proxy).submit(suspended().build());

    assertThat(proxy.faultsInjected()).isEqualTo(1);
    assertThat(jobs())
        .singleElement()
        .matches(job -> Json.text(job, "metadata.name").equals(nameOf(run)));
  }

  @ParameterizedTest
  @ValueSource(ints = {429, 503})
  void retryAfterIsHonoured(int code) {
    FaultProxy proxy = proxy();
    proxy.inject(ApiFaultsTest::isCreate, Fault.retryAfter(code, Duration.ofSeconds(2)), 1);
    runner(proxy).submit(suspended().build());

    List<ApiRequest> creates = proxy.requests().stream().filter(ApiFaultsTest::isCreate).toList();
    assertThat(creates.get(1).time()).isAfter(creates.get(0).time().plusSeconds(2));
  }

  @Test
  void aConflictNeitherTurnsAStopIntoADeletionNorADeletionIntoNothing() throws Exception {
    FaultProxy proxy = proxy();
    SubmittedRun run = runner(proxy).submit(suspended().build());
    AtomicInteger patches = new AtomicInteger();
    // The first patch that succeeds records the verdict, and the next stops the Job.
    proxy.inject(
        request -> request.method().equals("PATCH") && patches.incrementAndGet() > 1,
        Fault.status(409, "Conflict"),
        3);
    run.cancel();
    assertThat(run.await(PATIENCE).state()).isEqualTo(RunState.STOPPED);
    assertThat(jobs()).hasSize(1);

    proxy.inject(request -> request.method().equals("DELETE"), Fault.status(409, "Conflict"), 1);
    run.delete();
    assertThat(jobs()).isEmpty();
    assertThat(proxy.faultsInjected()).isEqualTo(4);
  }

  @Test
  void aRefusalStraightAfterAnOutageIsTriedAgain() {
    FaultProxy proxy = proxy();
    Runner runner = runner(proxy);
    proxy.inject(ApiFaultsTest::isCreate, Fault.forbidden(), 1);
    refusal(FORBIDDEN, () -> runner.submit(suspended().build()));
    proxy.inject(ApiFaultsTest::isCreate, Fault.silence(), 1);
    proxy.inject(ApiFaultsTest::isCreate, Fault.forbidden(), 2);
    runner.submit(suspended().build());

    assertThat(jobs()).hasSize(1);
  }

  @Test
  void aSubmitWithNoIdIsNotSafeToRepeatAfterADeadline() {
    FaultProxy proxy = proxy();
    Runner runner = runner(proxy);
    proxy.inject(ApiFaultsTest::isCreate, Fault.retryAfter(429, Duration.ofHours(1)));

    assertThat(refusal(UNAVAILABLE, () -> runner.submit(suspended().build())).isRetryable())
        .isFalse();
    assertThat(refusal(UNAVAILABLE, () -> runner.submit(suspended().id("x").build())).isRetryable())
        .isTrue();
  }

  /** Submits one id, prints its reference, and lives until it is killed. */
  static final class Host {
    public static void main(String[] args) throws Exception {
      SubmittedRun run =
          KubernetesRunner.builder()
              .kubeconfig(Path.of(args[0]))
              .build()
              .submit(gated("exit 4").id("shared").build());
      System.out.println(run.ref());
      if (args.length > 1) {
        run.await();
      }
    }
  }

  @Test
  void sixteenThreadsAndTwoJvmsMakeOneRun() throws Exception {
    Process other = Jvms.start(Host.class, roleKubeconfig().toString());
    closing(other::destroyForcibly);
    Runner runner = runner();
    ExecutorService threads = Executors.newFixedThreadPool(16);
    closing(threads::shutdownNow);
    Set<SubmittedRun> runs = new HashSet<>();
    for (Future<SubmittedRun> run :
        threads.invokeAll(
            Collections.<Callable<SubmittedRun>>nCopies(
                16, () -> runner.submit(gated("exit 4").id("shared").build())))) {
      runs.add(run.get());
    }

    assertThat(runs)
        .singleElement()
        .extracting(run -> run.ref().toString())
        .isEqualTo(other.inputReader(UTF_8).readLine());
    assertThat(jobs()).hasSize(1);
    assertThat(other.waitFor(3, MINUTES)).as("an open runner lets the JVM exit").isTrue();
  }

  @Test
  void aNewJvmFindsTheRunsOfAKilledOne() throws Exception {
    Process host = Jvms.start(Host.class, roleKubeconfig().toString(), "wait");
    RunRef ref = RunRef.parse(host.inputReader(UTF_8).readLine());
    host.destroyForcibly().waitFor();
    release();
    Runner runner = runner();
    runner.monitor().awaitSynced(PATIENCE);

    assertThat(runner.monitor().runs()).containsExactly(runner.attach(ref).orElseThrow());
    assertThat(assertEnds(runner.attach(ref).orElseThrow(), FAILED, Cause.EXIT_CODE).exitCode())
        .hasValue(4);
  }

  @Test
  void anotherSpecOrAStrangersObjectIsLeftUntouched() {
    Runner runner = runner();
    SubmittedRun run = runner.submit(suspended().id("taken").build());
    refusal(ID_CONFLICT, () -> runner.submit(suspended().id("taken").env("A", "b").build()));
    JsonObject stranger = runner().render(suspended().build()).workload();
    stranger.add("metadata", Json.of("name", nameOf(run)));
    run.delete();
    String uid = Json.text(create(stranger), "metadata.uid");

    assertThat(refusal(ID_CONFLICT, () -> runner.submit(suspended().id("taken").build())))
        .hasMessageContaining("left untouched");
    assertThat(jobs())
        .singleElement()
        .matches(
            job ->
                Json.text(job, "metadata.uid").equals(uid)
                    && !Json.has(job, "metadata.annotations"));
  }

  @Test
  void aQuotaIsToldFromRbacAndDoesNotHideTheRunThatFillsIt() {
    create(
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: one}, spec: {hard: {count/jobs.batch: '1'}}}");
    Runner runner = runner();
    RunSpec spec = suspended().id("only").build();
    eventually(() -> runner.submit(spec));

    assertThat(runner.submit(spec).id()).isEqualTo("only");
    assertThat(refusal(QUOTA, () -> runner.submit(suspended().build())).isRetryable()).isTrue();
    assertThat(
            refusal(FORBIDDEN, () -> runner.submit(suspended().namespace("default").build()))
                .isRetryable())
        .isFalse();
  }

  @Test
  void aWatchThatGoesSilentIsReplaced() throws Exception {
    FaultProxy proxy = proxy();
    SubmittedRun run = awaitState(runner(proxy).submit(suspended().build()), SUSPENDED);
    proxy.freezeConnections();
    patch(pathOf(run), "{spec: {suspend: false}}");
    assertEnds(run, FINISHED, null);
  }

  private static void stale(FaultProxy proxy, Runner runner) {
    proxy.inject(request -> true, Fault.disconnect());
    proxy.cutConnections();
    eventually(() -> assertThat(runner.monitor().health().isFresh()).isFalse());
  }

  @Test
  void aJobThatWentWhileWeCouldNotSeeIsLostAndItsNamesakeIsAnotherRun() throws Exception {
    FaultProxy proxy = proxy();
    Runner runner = runner(proxy);
    RunSpec spec =
        script("true")
            .id("ttl")
            .manifest(
                "{apiVersion: batch/v1, kind: Job, spec: {suspend: true, ttlSecondsAfterFinished: 0, template: {}}}")
            .build();
    SubmittedRun run = runner.submit(spec);
    eventually(() -> assertThat(runner.monitor().health().counters().get("events")).isPositive());
    AtomicBoolean down = new AtomicBoolean(true);
    Set<Boolean> expired = ConcurrentHashMap.newKeySet();
    proxy.inject(request -> down.get(), Fault.disconnect());
    proxy.inject(
        request -> request.isWatch() && expired.add(request.concerns("jobs")),
        Fault.expiredInStream());
    proxy.cutConnections();
    patch(pathOf(run), "{spec: {suspend: false}}");
    eventually(() -> assertThat(jobs()).isEmpty());
    RunRef namesake = runner().submit(spec).ref();
    down.set(false);

    assertEnds(run, LOST, Cause.UNKNOWN);
    eventually(
        () -> assertThat(runner.monitor().runs()).map(SubmittedRun::ref).containsExactly(namesake));
  }

  @Test
  void aRunThatTheWatchNeverShowedIsLostAndDoesNotHang() throws Exception {
    FaultProxy proxy = proxy();
    Runner runner = runner(proxy);
    runner.monitor().awaitSynced(PATIENCE);
    AtomicBoolean down = new AtomicBoolean(true);
    Predicate<ApiRequest> jobWatch = request -> request.isWatch() && request.concerns("jobs");
    proxy.inject(jobWatch.and(request -> down.get()), Fault.badGateway());
    proxy.inject(jobWatch, Fault.status(410, "Expired"), 1);
    proxy.cutConnections();
    SubmittedRun run = runner.submit(suspended().build());
    delete(pathOf(run));
    down.set(false);

    assertEnds(run, LOST, Cause.UNKNOWN);
  }

  @Test
  void losingOurLabelIsNotADeletion() {
    SubmittedRun run = runner().submit(suspended().build());
    awaitJobCondition(run, "Suspended");
    patch(pathOf(run), "{metadata: {labels: {launch.dev/owner: someone-else}}}");

    eventually(() -> assertThat(Json.label(objectOf(run), LabelKeys.OWNER)).isEqualTo("default"));
    assertThat(run.status().state()).isEqualTo(SUSPENDED);
  }

  @Test
  void noStartTimeoutFiresOnStaleKnowledge() throws Exception {
    FaultProxy proxy = proxy();
    Runner runner = runner(proxy);
    SubmittedRun run =
        runner.submit(gated("sleep 600").startTimeout(Duration.ofSeconds(15)).build());
    Instant overdue = Instant.now().plusSeconds(18);
    stale(proxy, runner);
    release();
    eventually(() -> assertThat(Json.text(pods().get(0), "status.phase")).isEqualTo("Running"));
    eventually(() -> assertThat(Instant.now()).isAfter(overdue));

    Health health = runner.monitor().health();
    assertThat(health.staleSince().orElseThrow()).isBefore(overdue.minusSeconds(10));
    assertThat(health.problem().orElseThrow()).contains(namespace.name());
    assertThat(run.status().state()).isEqualTo(STARTING);
    proxy.heal();
    awaitState(run, RUNNING);
    eventually(() -> assertThat(runner.monitor().health().isFresh()).isTrue());
  }

  private Runner without(String resource, String verb) {
    JsonObject role = documentedRole();
    for (JsonObject rule : Json.objects(role, "rules")) {
      if (Json.texts(rule, "resources").stream().anyMatch(name -> name.matches(resource))) {
        rule.add(
            "verbs",
            Json.tree(
                Stream.concat(
                        Stream.of("none"),
                        Json.texts(rule, "verbs").stream().filter(other -> !other.matches(verb)))
                    .toList()));
      }
    }
    return closing(KubernetesRunner.builder().kubeconfig(kubeconfigWith(role)).build());
  }

  @Test
  void withoutEventsAndLogsStatesStayRight() throws Exception {
    Runner runner = without("events|pods/log", ".*");
    SubmittedRun run = runner.submit(script("echo boom; exit 3").build());

    assertThat(assertEnds(run, FAILED, Cause.EXIT_CODE).logTail()).isEqualTo("boom");
    assertThat(runner.monitor().health().isFresh()).isTrue();
    refusal(FORBIDDEN, () -> texts(run.logs()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"pods", "jobs"})
  void withoutTheRightToWatchNothingIsCreated(String resource) {
    Runner runner = without(resource, "watch");
    assertThat(refusal(FORBIDDEN, () -> runner.submit(suspended().build())))
        .hasMessageContaining("cannot watch resource \"" + resource + "\"");
    assertThat(jobs()).isEmpty();
  }

  @Test
  void aKindThatMayNotBeWatchedHoldsUpNoOther() throws Exception {
    namespace.installKind(WorkloadKind.RUNAI_JOB);
    Runner runner = without("runaijobs", "watch");
    refusal(
        FORBIDDEN,
        () ->
            runner.submit(
                RunSpec.builder().manifest("{apiVersion: run.ai/v1, kind: RunaiJob}").build()));

    assertEnds(runner.submit(script("exit 1").build()), FAILED, Cause.EXIT_CODE);
  }

  @Test
  void aRunWhoseNamespaceIsDeletedEnds() throws Exception {
    SubmittedRun run = runner().submit(suspended().build());
    awaitJobCondition(run, "Suspended");
    namespace.close();

    assertEnds(run, STOPPED, Cause.DELETED);
  }

  @Test
  void aNamespaceThatFailsDoesNotAffectTheOthers() throws Exception {
    Runner runner = closing(builder().followNamespaces("kube-public").build());
    refusal(FORBIDDEN, () -> runner.monitor().awaitSynced(PATIENCE));

    assertEnds(runner.submit(script("exit 1").build()), FAILED, Cause.EXIT_CODE);
    assertThat(runner.monitor().health().problem().orElseThrow()).contains("kube-public");
  }

  @Test
  void listenersThatThrowBlockOrCallBackStopNothing() throws Exception {
    Runner runner = runner();
    CountDownLatch never = new CountDownLatch(1);
    closing(never::countDown);
    runner
        .monitor()
        .subscribe(
            (run, status) -> {
              throw new IllegalStateException("a listener's own bug");
            });
    runner
        .monitor()
        .subscribe((run, status) -> assertThatCode(never::await).doesNotThrowAnyException());
    runner.monitor().subscribe((run, status) -> run.cancel());

    assertEnds(runner.submit(suspended().build()), STOPPED, Cause.CANCELLED);
    assertEnds(runner.submit(suspended().build()), STOPPED, Cause.CANCELLED);
  }

  private static boolean isPatch(ApiRequest request) {
    return request.method().equals("PATCH");
  }

  @Test
  void aWebhookThatBreaksSomeVerdictsShowsOnThemAndHoldsUpNoOther() throws Exception {
    FaultProxy proxy = proxy();
    // With this timeout, a worker that kept retrying would outlast the test's patience.
    Runner runner =
        closing(
            KubernetesRunner.builder()
                .kubeconfig(proxy.kubeconfig())
                .requestTimeout(Duration.ofHours(1))
                .build());
    proxy.inject(
        request -> isPatch(request) && request.target().contains("/held-"),
        Fault.status(500, "InternalError"));
    List<SubmittedRun> held =
        Stream.of(1, 2, 3)
            .map(index -> runner.submit(script("exit 1").id("held-" + index).build()))
            .toList();

    eventually(
        () ->
            assertThat(held)
                .allSatisfy(
                    run ->
                        assertThat(run.status().warnings())
                            .singleElement()
                            .asString()
                            .contains("InternalError")));
    assertEnds(runner.submit(script("exit 1").build()), FAILED, Cause.EXIT_CODE);
    proxy.heal();
    for (SubmittedRun run : held) {
      assertEnds(run, FAILED, Cause.EXIT_CODE);
    }
  }

  @Test
  void aVerdictIsRecordedThoughCredentialsLapseForAMoment() throws Exception {
    FaultProxy proxy = proxy();
    proxy.inject(ApiFaultsTest::isPatch, Fault.status(401, "Unauthorized"), 1);
    SubmittedRun run = runner(proxy).submit(script("exit 1").build());

    assertThat(assertEnds(run, FAILED, Cause.EXIT_CODE).warnings()).isEmpty();
    assertThat(proxy.faultsInjected()).isEqualTo(1);
    assertThat(Json.annotation(objectOf(run), LabelKeys.VERDICT)).contains("EXIT_CODE");
  }

  @Test
  void anInterruptedCallIsNotOneToRetry() {
    Runner runner = runner();
    Thread.currentThread().interrupt();

    LaunchException failure =
        catchThrowableOfType(
            LaunchException.class, () -> runner.submit(suspended().id("x").build()));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(failure.reason()).isEqualTo(LaunchException.Reason.INTERRUPTED);
    assertThat(failure.isRetryable()).isFalse();
  }

  @Test
  void jarsThatDoNotFitFailTheSubmitAndShowInHealth() {
    ApiClient client = ClusterAccess.of(null, roleKubeconfig(), null).client();
    client.setHttpClient(
        client
            .getHttpClient()
            .newBuilder()
            .addInterceptor(
                chain -> {
                  throw new NoSuchMethodError("okhttp3.Missing");
                })
            .build());
    Runner runner =
        closing(KubernetesRunner.builder().apiClient(client).namespace(namespace.name()).build());

    assertThat(refusal(LaunchException.Reason.INVALID, () -> runner.submit(suspended().build())))
        .hasMessageContaining("class path");
    assertThat(runner.monitor().health().problem().orElseThrow()).contains("okhttp3.Missing");
  }
}
