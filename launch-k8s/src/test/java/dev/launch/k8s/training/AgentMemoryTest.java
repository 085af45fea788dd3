package dev.launch.k8s.training;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.agent.Agent;
import dev.launch.agent.AgentInfo;
import dev.launch.agent.Attempt;
import dev.launch.agent.ItemQuery;
import dev.launch.agent.LogStore;
import dev.launch.agent.Placement;
import dev.launch.agent.QueueItem;
import dev.launch.agent.ResourceHours;
import dev.launch.agent.RunQueue;
import dev.launch.k8s.ClusterFixture;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.PyTorchJob;
import dev.launch.k8s.internal.json.Json;
import dev.launch.support.Jvms;
import dev.launch.support.TestPostgres;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AgentMemoryTest extends ClusterFixture {
  /** An agent in a JVM of its own. */
  static final class Host {
    public static void main(String[] args) throws Exception {
      Runner runner =
          KubernetesRunner.builder().kubeconfig(Path.of(args[0])).namespace(args[1]).build();
      Agent.builder(RunQueue.postgres(TestPostgres.dataSource(args[2])))
          .runner(runner)
          .keepLogs(LogStore.directory(Path.of(args[3])))
          .pollInterval(Duration.ofMillis(250))
          .lease(Duration.ofSeconds(5))
          .retryBackoff(Duration.ZERO, Duration.ZERO)
          .start();
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  private Process startAgent(String url, Path logs) throws IOException {
    Process agent =
        Jvms.start(
            Host.class,
            namespace.cluster().kubeconfig().toString(),
            namespace.name(),
            url,
            logs.toString());
    closing(() -> agent.destroyForcibly().waitFor());
    return agent;
  }

  @Test
  void anEvictionAndAKilledAgentLoseNoLineMetricOrHour(@TempDir Path dir) throws Exception {
    String url = closing(new TestPostgres()).newSchema();
    RunQueue queue = RunQueue.postgres(TestPostgres.dataSource(url));
    LogStore logs = LogStore.directory(dir);
    String script =
        """
        trap 'echo saved; sleep 2; exit $((2 - LAUNCH_ATTEMPT))' TERM
        step=$((LAUNCH_ATTEMPT * 2 - 1))
        while true; do echo "launch-report: {'step': $step, 'attempt': $LAUNCH_ATTEMPT}"; step=$((step + 1)); sleep 0.2; done
        """;
    queue.enqueue(
        script(script)
            .id("team/x")
            .cpu("10m")
            .terminationGracePeriod(Duration.ofSeconds(30))
            .build());
    Process first = startAgent(url, dir);
    eventually(() -> assertThat(queue.metrics("team/x").series("attempt")).hasSizeGreaterThan(5));
    namespace.evictPods(runner().attach("team/x/1").orElseThrow());
    eventually(() -> assertThat(logs.read("team/x", 2)).hasSizeGreaterThan(2));
    first.destroyForcibly().waitFor();
    long stored = logs.read("team/x", 2).count();
    startAgent(url, dir);
    eventually(() -> assertThat(logs.read("team/x", 2).count()).isGreaterThan(stored + 5));
    queue.cancel("team/x", "seen enough");
    QueueItem item = queue.await("team/x", PATIENCE);

    assertThat(item.attempts())
        .map(attempt -> attempt.status().orElseThrow().state())
        .containsExactly(RunState.PREEMPTED, RunState.STOPPED);
    for (Attempt attempt : item.attempts()) {
      List<LogLine> lines =
          logs.read("team/x", attempt.number()).filter(line -> !line.text().isEmpty()).toList();
      int from = attempt.number() * 2 - 1;
      assertThat(lines)
          .map(LogLine::text)
          .isEqualTo(
              Stream.concat(
                      IntStream.range(from, from + lines.size() - 1)
                          .mapToObj(
                              step ->
                                  "launch-report: {'step': "
                                      + step
                                      + ", 'attempt': "
                                      + attempt.number()
                                      + "}"),
                      Stream.of("saved"))
                  .toList());
      assertThat(queue.metrics("team/x", attempt.number()).series("attempt"))
          .hasSize(lines.size() - 1);
      assertThat(attempt.nodes()).hasSize(1);
    }
    assertThat(queue.metrics("team/x").series("attempt"))
        .map(Metrics.Point::value)
        .startsWith(1.0, 1.0, 2.0);
    ResourceHours usage = queue.usage(ItemQuery.all(), Instant.MIN, Instant.MAX);
    Attempt evicted = item.attempts().get(0);
    assertThat(usage.coreHours(ResourceHours.Part.INTERRUPTED))
        .isPositive()
        .isCloseTo(
            Duration.between(evicted.startedAt().orElseThrow(), evicted.endedAt().orElseThrow())
                    .toMillis()
                * 0.01
                / 3.6e6,
            withinPercentage(50));
    assertThat(usage.coreHours(ResourceHours.Part.RUNNING)).isPositive();
    assertThat(queue.agents()).map(AgentInfo::isAlive).contains(false);
  }

  @Test
  void aRunThatWaitsForQuotaHoldsUpNoOtherQueueAndIsTriedAgain() throws Exception {
    create(
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {requests.nvidia.com/gpu: 0}}}");
    eventually(
        () -> assertThat(Json.has(list("v1", "ResourceQuota").get(0), "status.used")).isTrue());
    RunQueue queue = RunQueue.inMemory();
    closing(Agent.builder(queue).runner(runner()).queues("a", "default").maxRuns(1).start());
    queue.enqueue(script("true").id("waits").gpus(1).build(), Placement.defaults().queue("a"));
    eventually(() -> assertThat(queue.item("waits").orElseThrow().runRef()).isPresent());
    queue.enqueue(script("true").id("brief").gpus(1).startTimeout(Duration.ofSeconds(5)).build());

    eventually(() -> assertThat(queue.item("brief").orElseThrow().attempt()).isEqualTo(2));
    assertThat(queue.item("waits").orElseThrow().runStatus().orElseThrow().cause())
        .contains(Cause.QUOTA);
  }

  @Test
  void everyReplicaOfAManifestCounts() {
    RunSpec pytorch = PyTorchJob.builder().image("i").nodes(3).gpus(8).build();
    RunSpec job =
        RunSpec.builder()
            .manifest(
                "{apiVersion: batch/v1, kind: Job, spec: {parallelism: 4, template: {spec: {containers: [{name: main, image: i, resources: {limits: {cpu: 500m}}}]}}}}")
            .build();

    assertThat(runner().totalResources(pytorch))
        .containsEntry("nvidia.com/gpu", BigDecimal.valueOf(24));
    assertThat(runner().totalResources(job)).isEqualTo(Map.of("cpu", BigDecimal.valueOf(2)));
  }
}
