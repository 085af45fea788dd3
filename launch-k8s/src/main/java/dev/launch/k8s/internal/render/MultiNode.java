package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.internal.format.Quantities;
import dev.launch.internal.util.Failures;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Trait;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Makes a Job run on several nodes, as an Indexed Job with a headless Service:
 * https://kubernetes.io/docs/tasks/job/job-with-pod-to-pod-communication/
 */
final class MultiNode {
  private static final String PORT = "29500";

  private final RunSpec spec;
  private final String name;
  private final boolean wanted;
  private final long rendezvousSeconds;

  /** A start timeout of 0 means none. */
  MultiNode(RunSpec spec, Kind kind, String name, long startTimeoutSeconds) {
    this.spec = spec;
    this.name = name;
    wanted = spec.nodes().isPresent() || spec.processesPerNode().isPresent();
    // Longer than the start timeout, which tells better why a rank is missing.
    rendezvousSeconds =
        Math.min(
            startTimeoutSeconds == 0 ? Long.MAX_VALUE : startTimeoutSeconds + 300,
            Duration.ofDays(20).toSeconds());
    if (wanted && !kind.is(Trait.COUNTS_PODS)) {
      throw Failures.unsupported(
          "nodes and processesPerNode are for a plain Job. Set the replicas of this "
              + kind.kind()
              + " in its manifest or its builder");
    }
  }

  void apply(JsonObject job, List<String> warnings) {
    if (!wanted) {
      return;
    }
    int nodes = spec.nodes().orElse(1);
    Json.set(job, "spec.completionMode", "Indexed");
    Json.set(job, "spec.completions", nodes);
    Json.set(job, "spec.parallelism", nodes);
    Json.set(job, "spec.template.spec.subdomain", name);
    Json.object(job, "spec.template.spec").remove("hostname"); // the Job gives each pod its own
    Json.ensure(job, "metadata.annotations").addProperty(LabelKeys.PODS, Integer.toString(nodes));
    String gpus = spec.resources().getOrDefault("nvidia.com/gpu", "0");
    if (spec.processesPerNode().isEmpty() && Quantities.parse(gpus).doubleValue() > 1) {
      warnings.add(
          "Each node has "
              + gpus
              + " GPUs, and torchrun starts only one process. Set processesPerNode");
    }
  }

  /**
   * Adds what torchrun and other launchers read, unless the container sets it. See
   * https://docs.pytorch.org/docs/stable/elastic/run.html
   */
  void addEnv(JsonObject container) {
    if (!wanted) {
      return;
    }
    Map<String, JsonObject> env = new LinkedHashMap<>();
    BiConsumer<String, Object> set =
        (variable, value) ->
            env.put(variable, Json.of("name", variable, "value", value.toString()));
    set.accept("PET_NNODES", spec.nodes().orElse(1));
    set.accept("PET_NPROC_PER_NODE", spec.processesPerNode().orElse(1));
    set.accept("PET_RDZV_CONF", "timeout=" + rendezvousSeconds);
    for (String prefix : List.of("PET_", "")) {
      set.accept(prefix + "MASTER_ADDR", name + "-0." + name);
      set.accept(prefix + "MASTER_PORT", PORT);
      env.put(
          prefix + "NODE_RANK",
          Json.of(
              "name",
              prefix + "NODE_RANK",
              "valueFrom",
              Json.of(
                  "fieldRef",
                  Json.of(
                      "fieldPath",
                      "metadata.annotations['batch.kubernetes.io/job-completion-index']"))));
    }
    Json.objects(container, "env").forEach(variable -> env.remove(Json.text(variable, "name")));
    EnvList.put(container, env);
  }

  /** Returns the Service, by which a rank has a name before it is ready. */
  Stream<JsonObject> service() {
    return wanted
        ? Stream.of(
            Json.of(
                "apiVersion",
                "v1",
                "kind",
                "Service",
                "metadata",
                Json.of("name", name),
                "spec",
                Json.of(
                    "clusterIP",
                    "None",
                    "publishNotReadyAddresses",
                    true,
                    "selector",
                    Json.of("batch.kubernetes.io/job-name", name))))
        : Stream.empty();
  }
}
