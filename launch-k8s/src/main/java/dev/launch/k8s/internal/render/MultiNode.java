package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.spec.TrainingEnv;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Trait;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Makes a Job run on several nodes, as an Indexed Job with a headless Service:
 * https://kubernetes.io/docs/tasks/job/job-with-pod-to-pod-communication/
 */
public final class MultiNode {
  private static final String PORT = "29500";

  /**
   * Waits until a name resolves. It gives up after 40 s, which is longer than cluster DNS keeps a
   * "not found": rank 0 may have no node yet, or have ended already. BusyBox has no getent.
   */
  private static final String AWAIT_NAME =
      """
      resolves() {
        if command -v getent >/dev/null; then getent hosts $1 >/dev/null
        else case $(nc -w 1 $1 1 2>&1) in *'bad address'*) false;; esac; fi
      }
      sleep 40 & timer=$!
      until resolves %s || ! kill -0 $timer 2>/dev/null; do sleep 0.3 || break; done""";

  private final RunSpec spec;
  private final String name;
  private final boolean wanted;
  private final int nodes;
  private final long rendezvousSeconds;

  /** A start timeout of 0 means none. */
  MultiNode(RunSpec spec, Kind kind, String name, long startTimeoutSeconds) {
    this.spec = spec;
    this.name = name;
    wanted = spec.nodes().isPresent() || spec.processesPerNode().isPresent();
    nodes = spec.nodes().orElse(1);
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

  boolean isWanted() {
    return wanted;
  }

  void applyToJob(JsonObject job) {
    if (wanted) {
      Json.set(job, "spec.completionMode", "Indexed");
      Json.set(job, "spec.completions", nodes);
      Json.set(job, "spec.parallelism", nodes);
      Json.ensure(job, "metadata.annotations").addProperty(LabelKeys.PODS, Integer.toString(nodes));
    }
  }

  void applyToPod(JsonObject pod, JsonObject main, Preparation preparation, List<String> warnings) {
    if (!wanted) {
      return;
    }
    pod.addProperty("subdomain", name);
    pod.remove("hostname"); // the Job gives each pod its own
    if (Json.isTrue(pod, "hostNetwork")) {
      Json.setIfAbsent(pod, "dnsPolicy", "ClusterFirstWithHostNet");
    }
    int gpus = TrainingEnv.gpus(Json.textMap(main, "resources.limits"));
    int processes = spec.processesPerNode().orElse(Math.max(1, gpus));
    Map<String, String> values = sharedEnv(processes);
    // Lightning starts a process for each device only while LOCAL_RANK is not set.
    if (processes == 1 && (gpus == 1 || spec.processesPerNode().isPresent())) {
      values.put("LOCAL_RANK", "0");
      values.put("LOCAL_WORLD_SIZE", "1");
    }
    if (nodes > 1
        && hasOnlyCpus(pod, main)
        && EnvList.valueOf(main, "ACCELERATE_USE_CPU") == null) {
      // Otherwise each process of accelerate, and so of a Trainer, trains a copy of its own.
      values.put("ACCELERATE_USE_CPU", "true");
      // accelerate would choose "cpu:0", onto which a Trainer cannot load its checkpoint.
      values.put("ACCELERATE_TORCH_DEVICE", "cpu");
    }
    EnvList.putDefaults(main, values);
    LaunchCommand command = new LaunchCommand(main);
    boolean isAccelerate = command.completeAccelerate();
    // The processes that Lightning starts would inherit RANK, and each take itself for rank 0.
    EnvList.putDefaultsFromField(
        main,
        processes == 1 || isAccelerate
            ? List.of("PET_NODE_RANK", "NODE_RANK", "RANK")
            : List.of("PET_NODE_RANK", "NODE_RANK"),
        "metadata.annotations['batch.kubernetes.io/job-completion-index']");
    command.fillPlaceholders(nodes, spec.variables().keySet());
    if (nodes > 1 && processes > 1 && command.isPlainPython()) {
      warnings.add(
          "python starts one process on each node, not "
              + processes
              + ". Unless the script starts the others, as Lightning does, run it with torchrun");
    }
    preparation.run(AWAIT_NAME.formatted(rankZero()));
  }

  private String rankZero() {
    return name + "-0." + name;
  }

  /** Returns the variables that are the same on every node. */
  private Map<String, String> sharedEnv(int processes) {
    Map<String, String> env = new LinkedHashMap<>();
    // https://docs.pytorch.org/docs/stable/elastic/run.html
    env.put("PET_NNODES", "" + nodes);
    env.put(TrainingEnv.PROCESSES, "" + processes);
    env.put("PET_RDZV_CONF", "timeout=" + rendezvousSeconds);
    env.put("PET_MASTER_ADDR", rankZero());
    env.put("PET_MASTER_PORT", PORT);
    // For one process on each node. A launcher that starts more gives them its own values.
    env.put("MASTER_ADDR", rankZero());
    env.put("MASTER_PORT", PORT);
    env.put("WORLD_SIZE", "" + nodes);
    // Lightning's Trainer and Fabric take these for arguments that the script leaves out.
    env.put("PL_TRAINER_NUM_NODES", "" + nodes);
    env.put("LT_NUM_NODES", "" + nodes);
    spec.processesPerNode().ifPresent(count -> env.put("PL_TRAINER_DEVICES", "" + count));
    return env;
  }

  /** Returns false if anything in the pod may give it a GPU or another accelerator. */
  private static boolean hasOnlyCpus(JsonObject pod, JsonObject main) {
    return Preparation.BASIC_RESOURCES.containsAll(
            Json.textMap(main, "resources.limits").entrySet().stream()
                .filter(limit -> !limit.getValue().equals("0"))
                .map(Map.Entry::getKey)
                .filter(resource -> !resource.startsWith("hugepages-"))
                .toList())
        && Stream.of("resourceClaims", "runtimeClassName").noneMatch(pod::has)
        && Json.text(pod, "schedulerName").matches("|default-scheduler")
        && !Json.isTrue(main, "securityContext.privileged")
        && Json.objects(main, "env").stream()
            .noneMatch(variable -> Json.text(variable, "name").endsWith("_VISIBLE_DEVICES"));
  }

  /**
   * Returns the Service by which a Job's ranks have names before they are ready, if it has ranks.
   * Once the Job has a UID it selects by that, and so no pod of an earlier run of the same name.
   */
  public static Optional<JsonObject> service(JsonObject job) {
    String name = Json.text(job, "metadata.name");
    if (Json.annotation(job, LabelKeys.PODS).isEmpty()
        || !Json.text(job, "spec.template.spec.subdomain").equals(name)) {
      return Optional.empty();
    }
    JsonObject selector =
        Json.of(
            "batch.kubernetes.io/job-name", name, LabelKeys.JOB_UID, Json.at(job, "metadata.uid"));
    JsonObject labels = Json.object(job, "metadata.labels").deepCopy();
    labels.keySet().retainAll(List.of(LabelKeys.OWNER, LabelKeys.ID));
    JsonObject service = Json.of("apiVersion", "v1", "kind", "Service");
    service.add(
        "metadata",
        Json.of("name", name, "namespace", Json.text(job, "metadata.namespace"), "labels", labels));
    service.add(
        "spec",
        Json.of("clusterIP", "None", "publishNotReadyAddresses", true, "selector", selector));
    return Optional.of(service);
  }
}
