package dev.launch.k8s;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.support.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.ApiRequest;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("restarts the API server, counts threads and reads standard error")
@Execution(ExecutionMode.SAME_THREAD)
class OutageTest extends ClusterFixture {
  @Test
  void aRunEndsRightAcrossARestartOfTheApiServer() throws Exception {
    FaultProxy proxy = proxy();
    Runner direct = namespace.cluster().canRestartApiServer() ? runner() : runner(proxy);
    SubmittedRun run =
        awaitState(direct.submit(script("sleep 4; echo survived; exit 3").build()), RUNNING);
    Stream<LogLine> logs = run.followLogs();
    if (namespace.cluster().canRestartApiServer()) {
      namespace.cluster().restartApiServer();
    } else {
      proxy.inject(ApiRequest::isWatch, Fault.expiredInStream(), 6);
      proxy.cutConnections();
    }

    assertThat(assertEnds(run, FAILED, Cause.EXIT_CODE).exitCode()).hasValue(3);
    assertThat(texts(logs)).containsExactly("survived");
    assertThat(direct.monitor().health().counters().get("failures")).isPositive();
  }

  @Test
  void anOutageIsLoggedOnce() throws Exception {
    FaultProxy proxy = proxy();
    Runner runner = runner(proxy);
    runner.monitor().awaitSynced(PATIENCE);
    PrintStream original = System.err;
    closing(() -> System.setErr(original));
    ByteArrayOutputStream logged = new ByteArrayOutputStream();
    System.setErr(new PrintStream(logged, true, UTF_8));
    proxy.inject(request -> true, Fault.badGateway());
    proxy.cutConnections();
    eventually(() -> assertThat(proxy.faultsInjected()).isGreaterThan(9));
    proxy.heal();
    eventually(() -> assertThat(runner.monitor().health().isFresh()).isTrue());

    assertThat(logged.toString(UTF_8)).containsOnlyOnce("WARN");
  }

  private static List<Thread> ourThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(
            thread ->
                thread.getName().startsWith("launch-")
                    && !thread.getName().startsWith("launch-proxy"))
        .toList();
  }

  @Test
  void closeReleasesEveryoneAndEveryThreadWhileTheServerIsSilent() throws Exception {
    List<Thread> before = ourThreads();
    FaultProxy proxy = proxy();
    // With this timeout, anything that close() failed to break would outlast the test's patience.
    Runner runner =
        KubernetesRunner.builder()
            .kubeconfig(proxy.kubeconfig())
            .requestTimeout(Duration.ofHours(1))
            .build();
    SubmittedRun run = awaitState(runner.submit(script("sleep 600").build()), RUNNING);
    proxy.inject(request -> true, Fault.silence());
    proxy.freezeConnections();
    ExecutorService threads = Executors.newCachedThreadPool();
    closing(threads::shutdownNow);
    List<Future<?>> waiting =
        List.of(
            threads.submit(() -> run.await()),
            threads.submit(() -> runner.submit(suspended().build())),
            threads.submit(() -> texts(run.followLogs())),
            run.completion());
    eventually(() -> assertThat(proxy.faultsInjected()).isGreaterThanOrEqualTo(2));
    assertThat(ourThreads()).allMatch(Thread::isDaemon);
    runner.close();

    for (Future<?> call : waiting) {
      assertThatThrownBy(() -> call.get(3, MINUTES))
          .cause()
          .isInstanceOfSatisfying(
              LaunchException.class,
              e -> assertThat(e.reason()).isEqualTo(LaunchException.Reason.CLOSED));
    }
    eventually(
        () ->
            assertThat(ourThreads())
                .isSubsetOf(
                    Stream.concat(before.stream(), Stream.of(Thread.currentThread())).toList()));
    eventually(
        () ->
            assertThat(Thread.getAllStackTraces().values())
                .as("sockets that the proxy holds silent")
                .noneMatch(stack -> Arrays.toString(stack).contains("Exchange.hold")));
    assertThat(Json.text(pods().get(0), "status.phase")).isEqualTo("Running");
  }
}
