package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.SUSPENDED;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The kinds of Kubeflow's training-operator, but for MPIJob:
 * https://www.kubeflow.org/docs/components/trainer/legacy-v1/
 */
public final class KubeflowAdapter extends Adapter {
  static final KubeflowAdapter ADAPTER = new KubeflowAdapter();

  private static final String WAITER = "wait-for-master";

  private static final String SHELL_WAIT =
      "if command -v getent >/dev/null; then find='getent hosts'; elif command -v nc >/dev/null; then find=resolves; else exit 0; fi;"
          + " resolves() { ! nc -w 1 \"$1\" 1 2>&1 </dev/null | grep -qiE 'bad address|resol|not known'; }; trap 'exit 143' TERM; until $find \"$0\" >/dev/null; do sleep 1; done";

  private static final String PYTHON_WAIT =
      """
  import signal, socket, sys, time
  signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
  while True:
    try:
      socket.getaddrinfo(sys.argv[1], None)
      break
    except OSError:
      time.sleep(1)
  """;

  /** A TFJob can get both final conditions at once, when its chief succeeds and a worker fails. */
  static final Table TABLE =
      Table.EMPTY
          .condition(FINISHED, "Succeeded")
          .condition(FAILED, "Failed")
          .condition(SUSPENDED, "Suspended")
          .condition(STARTING, "Restarting")
          .condition(RUNNING, "Running")
          .condition(STARTING, "Created");

  public static final Kind PYTORCH_JOB = ofTrainingOperator("PyTorchJob", "pytorch", "pytorch");
  public static final Kind TF_JOB = ofTrainingOperator("TFJob", "tf", "tensorflow");
  public static final Kind XGBOOST_JOB = ofTrainingOperator("XGBoostJob", "xgb", "xgboost");
  public static final Kind PADDLE_JOB = ofTrainingOperator("PaddleJob", "paddle", "paddle");
  public static final Kind JAX_JOB = ofTrainingOperator("JAXJob", "jax", "jax");

  private KubeflowAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(PYTORCH_JOB, TF_JOB, XGBOOST_JOB, PADDLE_JOB, JAX_JOB);
  }

  private static Kind ofTrainingOperator(String kind, String replicaPrefix, String container) {
    return withRunPolicy(new Kind("kubeflow.org/v1", kind, ADAPTER), replicaPrefix)
        .mainContainer(container)
        .table(TABLE);
  }

  static Kind withRunPolicy(Kind kind, String replicaPrefix) {
    return kind.podTemplates("spec." + replicaPrefix + "ReplicaSpecs.*.template")
        .maxNameLength(48)
        .suspendField("spec.runPolicy.suspend")
        .timeLimitField("spec.runPolicy.activeDeadlineSeconds");
  }

  @Override
  Set<Trait> traits() {
    return Set.of(
        Trait.GANG,
        Trait.MAIN_DECIDES,
        Trait.RECREATES_UNCOUNTED,
        Trait.FAILS_ON_OLD_PODS,
        Trait.MISSES_TIME_LIMIT);
  }

  @Override
  public void applyDefaults(JsonObject workload, RunSpec spec, List<String> warnings) {
    Json.setIfAbsent(workload, "spec.runPolicy.backoffLimit", 3);
    Json.setIfAbsent(workload, "spec.runPolicy.cleanPodPolicy", "Running");
    if (Json.has(workload, "spec.pytorchReplicaSpecs.Master")) {
      waitForMaster(
          Json.object(workload, "spec.pytorchReplicaSpecs.Worker.template.spec"),
          Json.text(workload, "metadata.name") + "-master-0");
    }
  }

  /**
   * Gives a worker an init container that waits for the master's name for as long as it takes. The
   * operator's own, which runs after it, gives up after 100 tries and so fails the run:
   * https://github.com/kubeflow/trainer/blob/v1.9.4/pkg/controller.v1/pytorch/initcontainer.go
   *
   * <p>It runs in the worker's image. Without a command we know of no program there, so nothing is
   * added.
   */
  private static void waitForMaster(JsonObject pod, String master) {
    JsonObject main =
        Json.objects(pod, "containers").stream()
            .filter(container -> Json.text(container, "name").equals("pytorch"))
            .findAny()
            .orElseGet(JsonObject::new);
    if (Json.texts(main, "command").isEmpty()) {
      return;
    }
    String program = Json.texts(main, "command").get(0);
    JsonObject waiter =
        Json.of(
            "name",
            WAITER,
            "command",
            program.matches("(.*/)?python[\\d.]*")
                ? List.of(program, "-c", PYTHON_WAIT, master)
                : List.of("sh", "-c", SHELL_WAIT, master));
    Stream.of("image", "imagePullPolicy", "securityContext", "resources")
        .filter(main::has)
        .forEach(field -> waiter.add(field, main.get(field).deepCopy()));
    // A quota may demand CPU and memory of every container, and the pod needs no more for having
    // them twice.
    Stream.of("resources.requests", "resources.limits")
        .forEach(
            amounts -> Json.object(waiter, amounts).keySet().retainAll(Set.of("cpu", "memory")));
    List<JsonElement> inits = Json.ensureArray(pod, "initContainers").asList();
    inits.removeIf(init -> Json.text(init, "name").equals(WAITER));
    inits.add(waiter);
  }

  /** With a gang scheduler, the operator makes no pod until its queue has let the job in. */
  @Override
  public RunState refine(RunState state, JsonObject workload) {
    return queuedIfNamed(state, workload);
  }

  static RunState queuedIfNamed(RunState state, JsonObject workload) {
    return state == STARTING
            && Json.has(workload, "spec.runPolicy.schedulingPolicy.queue")
            && !Json.condition(workload, "Created").isEmpty()
        ? QUEUED
        : state;
  }

  @Override
  @Nullable Duty duty(UnaryOperator<String> labels) {
    return switch (labels.apply("training.kubeflow.org/replica-type")) {
      case "master", "chief", "launcher" -> Duty.LEADS;
      case "ps" -> Duty.SERVES;
      case "evaluator" -> Duty.WATCHES;
      default -> null;
    };
  }

  @Override
  Set<String> refusalEvents() {
    return Set.of("FailedCreatePod");
  }
}
