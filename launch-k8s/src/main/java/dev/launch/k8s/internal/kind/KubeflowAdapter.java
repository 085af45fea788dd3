package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.SUSPENDED;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The kinds of Kubeflow's training-operator and mpi-operator:
 * https://www.kubeflow.org/docs/components/trainer/legacy-v1/
 */
public final class KubeflowAdapter extends Adapter {
  static final KubeflowAdapter ADAPTER = new KubeflowAdapter(true);

  /** A TFJob can get both final conditions at once, when its chief succeeds and a worker fails. */
  private static final Table TABLE =
      Table.EMPTY
          .condition(FINISHED, "Succeeded")
          .condition(FAILED, "Failed")
          .condition(SUSPENDED, "Suspended")
          .condition(STARTING, "Restarting")
          .condition(RUNNING, "Running")
          .condition(STARTING, "Created");

  private static final Table MPI_V2_TABLE =
      Table.EMPTY
          .condition(FINISHED, "Succeeded")
          .condition(FAILED, "Failed")
          .and("status.completionTime")
          .condition(SUSPENDED, "Suspended")
          .condition(RUNNING, "Running")
          .condition(STARTING, "Created", "Failed");

  /**
   * The mpi-operator's pods are ended only by the launcher's Job, so their exits do not stand for
   * the run's.
   */
  private static final KubeflowAdapter MPI_OPERATOR = new KubeflowAdapter(false);

  public static final Kind PYTORCH_JOB = ofTrainingOperator("PyTorchJob", "pytorch", "pytorch");
  public static final Kind TF_JOB = ofTrainingOperator("TFJob", "tf", "tensorflow");
  public static final Kind XGBOOST_JOB = ofTrainingOperator("XGBoostJob", "xgb", "xgboost");
  public static final Kind PADDLE_JOB = ofTrainingOperator("PaddleJob", "paddle", "paddle");
  public static final Kind JAX_JOB = ofTrainingOperator("JAXJob", "jax", "jax");
  public static final Kind MPI_JOB_V1 = ofTrainingOperator("MPIJob", "mpi", "");
  public static final Kind MPI_JOB_V2 =
      withRunPolicy(new Kind("kubeflow.org/v2beta1", "MPIJob", MPI_OPERATOR), "mpi")
          .table(MPI_V2_TABLE);

  private final boolean isTrainingOperator;

  private KubeflowAdapter(boolean isTrainingOperator) {
    this.isTrainingOperator = isTrainingOperator;
  }

  @Override
  List<Kind> kinds() {
    return List.of(PYTORCH_JOB, TF_JOB, XGBOOST_JOB, PADDLE_JOB, JAX_JOB, MPI_JOB_V1, MPI_JOB_V2);
  }

  private static Kind ofTrainingOperator(String kind, String replicaPrefix, String container) {
    return withRunPolicy(new Kind("kubeflow.org/v1", kind, ADAPTER), replicaPrefix)
        .mainContainer(container)
        .table(TABLE);
  }

  private static Kind withRunPolicy(Kind kind, String replicaPrefix) {
    return kind.podTemplates("spec." + replicaPrefix + "ReplicaSpecs.*.template")
        .maxNameLength(48)
        .suspendField("spec.runPolicy.suspend")
        .timeLimitField("spec.runPolicy.activeDeadlineSeconds");
  }

  @Override
  Set<Trait> traits() {
    return isTrainingOperator ? Set.of(Trait.GANG, Trait.MAIN_DECIDES) : Set.of(Trait.GANG);
  }

  @Override
  public void applyDefaults(JsonObject workload, RunSpec spec, List<String> warnings) {
    if (isTrainingOperator) {
      Json.setIfAbsent(workload, "spec.runPolicy.backoffLimit", 3);
    }
    Json.setIfAbsent(workload, "spec.runPolicy.cleanPodPolicy", "Running");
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
  public @Nullable Cause failureCause(String reason, String message) {
    return reason.equals("MPIJobEvicted") ? Cause.EVICTED : super.failureCause(reason, message);
  }

  @Override
  Set<String> refusalEvents() {
    return Set.of("FailedCreatePod", "ValidationError", "MPIJobFailedValidation");
  }
}
