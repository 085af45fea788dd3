package dev.launch.bench;

import dev.launch.LogLine;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.agent.Agent;
import dev.launch.agent.RunQueue;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.support.Eventually;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Iterator;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The time from an evicted container's last line to the next attempt's first, beside that of a bare
 * Job which is created as that last line arrives.
 */
final class DrainBench {
  private static final int ROUNDS = 7;
  private static final String SCRIPT =
      "trap 'echo saved; exit 1' TERM; echo up; [ $LAUNCH_ATTEMPT = 2 ] || { sleep 2; echo working; sleep 600 & wait; }";
  private static final String BARE_JOB =
      """
      {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "%s"}, "spec": {"template": {"spec": {
        "restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox:1.36", "command": ["echo", "up"]}]}}}}
      """;

  private DrainBench() {}

  static void measure(Bench bench) throws Exception {
    try (TestCluster cluster = TestCluster.start()) {
      measure(bench, cluster, "reading the log", agent -> agent);
      measure(bench, cluster, "reading no log", Agent.Builder::ignoreMetrics);
    }
  }

  private static void measure(
      Bench bench, TestCluster cluster, String how, UnaryOperator<Agent.Builder> settings)
      throws Exception {
    RunQueue queue = RunQueue.inMemory();
    try (TestNamespace namespace = cluster.createNamespace("drain");
        Runner runner = namespace.runner().build();
        Agent agent = settings.apply(Agent.builder(queue).runner(runner)).start()) {
      double[] ours = new double[ROUNDS];
      double[] bare = new double[ROUNDS];
      for (int round = 0; round < ROUNDS; round++) {
        String id = "round-" + round;
        queue.enqueue(
            RunSpec.builder().id(id).image("busybox:1.36").command("sh", "-c", SCRIPT).build());
        Eventually.eventually(() -> Subject.check(runner.attach(id + "/1").isPresent()));
        Instant end = evictAndCreateJob(namespace, runner.attach(id + "/1").orElseThrow(), id);
        queue.await(id, Eventually.PATIENCE);
        ours[round] =
            seconds(end, runner.attach(id + "/2").orElseThrow().logs().toList().get(0).time());
        String inNamespace = "--namespace=" + namespace.name();
        cluster.kubectl("wait", inNamespace, "--for=condition=Complete", "job/" + id);
        bare[round] =
            seconds(
                end,
                Instant.parse(
                    cluster.kubectl("logs", inNamespace, "--timestamps", "job/" + id)
                        .split(" ", -1)[0]));
      }
      String measure = "From a drain to the next first line, " + how + " (s)";
      bench.report(measure, "launch", median(ours));
      bench.report(measure, "a bare Job", median(bare));
    }
  }

  /** Returns when the run's container ended. */
  private static Instant evictAndCreateJob(TestNamespace namespace, SubmittedRun run, String job) {
    try (Stream<LogLine> lines = run.followLogs()) {
      Iterator<LogLine> next = lines.iterator();
      next.next();
      next.next();
      namespace.evictPods(run);
      Instant end = next.next().time();
      Fleet.send(
          namespace.cluster().client(),
          "POST",
          "/apis/batch/v1/namespaces/" + namespace.name() + "/jobs",
          BARE_JOB.formatted(job));
      return end;
    }
  }

  private static double seconds(Instant from, Instant to) {
    return Duration.between(from, to).toNanos() / 1e9;
  }

  private static double median(double[] times) {
    return Arrays.stream(times).sorted().toArray()[ROUNDS / 2];
  }
}
