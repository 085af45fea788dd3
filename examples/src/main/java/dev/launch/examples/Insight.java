package dev.launch.examples;

import com.google.gson.JsonParser;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.insight.Capacity;
import dev.launch.k8s.insight.NodeCapacity;
import dev.launch.k8s.insight.Sample;
import dev.launch.k8s.insight.Sampler;
import dev.launch.k8s.insight.Usage;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;

/** Capacity, and start-up times. */
final class Insight {
  private record NodeRow(
      String name,
      Map<String, BigDecimal> allocatable,
      Map<String, BigDecimal> requested,
      Map<String, BigDecimal> limits) {}

  private Insight() {}

  static boolean capacity(Invocation call) throws InterruptedException, TimeoutException {
    Capacity.Builder builder = Capacity.builder();
    call.connect(builder::kubeconfig, builder::context);
    try (Capacity capacity = builder.start()) {
      capacity.awaitSynced(Duration.ofMinutes(1));
      List<NodeCapacity> nodes = capacity.nodes();
      row(call, "NODE", "RESOURCE", "ALLOCATABLE", "REQUESTED", "LIMITS", "FREE");
      nodes.forEach(
          node ->
              rows(
                  call,
                  node.name()
                      + (node.isReady() ? "" : " (not ready)")
                      + (node.isCordoned() ? " (cordoned)" : ""),
                  node.usage()));
      rows(call, "total", capacity.total());
      call.result(
          nodes.stream()
              .map(
                  node ->
                      new NodeRow(
                          node.name(),
                          node.usage().allocatable(),
                          node.usage().requested(),
                          node.usage().limits()))
              .toList());
    }
    return true;
  }

  private static void rows(Invocation call, String name, Usage usage) {
    usage
        .allocatable()
        .forEach(
            (resource, amount) -> {
              Function<Map<String, BigDecimal>, String> show =
                  amounts -> {
                    BigDecimal value = amounts.getOrDefault(resource, BigDecimal.ZERO);
                    return resource.matches("memory|.*storage|hugepages.*")
                        ? String.format(Locale.ROOT, "%.1fGi", value.doubleValue() / (1 << 30))
                        : value.toPlainString();
                  };
              if (amount.signum() > 0) {
                row(
                    call,
                    name,
                    resource,
                    show.apply(usage.allocatable()),
                    show.apply(usage.requested()),
                    show.apply(usage.limits()),
                    show.apply(usage.free()));
              }
            });
  }

  private static void row(Invocation call, Object... cells) {
    call.say(String.format("%-28s %-20s %12s %12s %12s %12s", cells));
  }

  static boolean sample(Invocation call) throws InterruptedException, IOException {
    Path out =
        Path.of(
            call.option("out")
                .orElseThrow(() -> new IllegalArgumentException("sample needs --out DIR")));
    Sampler.Builder builder = Sampler.builder();
    call.option("jdbc").ifPresent(url -> builder.recordedTimes(recordedIn(url)));
    call.connect(builder::kubeconfig, builder::context);
    if (!call.namesACluster()) {
      makeRuns(call);
    }
    Sampler sampler = builder.build();
    Sample sample = call.option("namespace").map(sampler::sample).orElseGet(sampler::sample);
    sample.writeTo(out);
    sample.problems().forEach(problem -> call.say("Note: " + problem));
    call.say(
        "Wrote sampled.json and report.html for " + sample.runs().size() + " workloads to " + out);
    call.result(JsonParser.parseString(sample.toJson()));
    return true;
  }

  /** Reads a control plane's table {@code workloads (namespace, name, created_at)}, once. */
  static Sampler.RecordedTimes recordedIn(String jdbcUrl) {
    Map<String, Instant> times = new HashMap<>();
    try (Connection connection = DriverManager.getConnection(jdbcUrl);
        Statement statement = connection.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "SELECT namespace, name, min(created_at) FROM workloads GROUP BY 1, 2")) {
      while (rows.next()) {
        times.put(
            rows.getString(1) + "/" + rows.getString(2),
            rows.getObject(3, OffsetDateTime.class).toInstant());
      }
    } catch (SQLException e) {
      throw new IllegalStateException("Cannot read the table workloads: " + e.getMessage(), e);
    }
    return (namespace, name) -> Optional.ofNullable(times.get(namespace + "/" + name));
  }

  /** A throwaway cluster is empty. These ask for so much that some must wait for the others. */
  private static void makeRuns(Invocation call) throws InterruptedException {
    call.say("Running 5 jobs to sample ...");
    String cpu = Runtime.getRuntime().availableProcessors() * 400 + "m";
    try (Runner runner = call.runner()) {
      List<SubmittedRun> runs =
          Stream.generate(
                  () ->
                      runner.submit(
                          RunSpec.builder()
                              .name("train")
                              .image("busybox:1.36")
                              .command("sleep", "2")
                              .cpu(cpu)
                              .build()))
              .limit(5)
              .toList();
      for (SubmittedRun run : runs) {
        run.await();
      }
    }
  }
}
