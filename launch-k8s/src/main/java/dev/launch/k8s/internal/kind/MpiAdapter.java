package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.SUSPENDED;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * MPIJob, from the training-operator as v1 and from the mpi-operator as v2beta1. A launcher runs
 * the command, and starts its ranks in workers that only wait for it:
 * https://github.com/kubeflow/mpi-operator
 */
public final class MpiAdapter extends Adapter {
  static final MpiAdapter ADAPTER = new MpiAdapter(true);

  private static final Table MPI_V2_TABLE =
      Table.EMPTY
          .condition(FINISHED, "Succeeded")
          .condition(FAILED, "Failed")
          .and("status.completionTime")
          .condition(SUSPENDED, "Suspended")
          .condition(RUNNING, "Running")
          .condition(STARTING, "Created", "Failed");

  public static final Kind MPI_JOB_V1 =
      KubeflowAdapter.withRunPolicy(new Kind("kubeflow.org/v1", "MPIJob", ADAPTER), "mpi")
          .table(KubeflowAdapter.TABLE);

  public static final Kind MPI_JOB_V2 =
      KubeflowAdapter.withRunPolicy(
              new Kind("kubeflow.org/v2beta1", "MPIJob", new MpiAdapter(false)), "mpi")
          .table(MPI_V2_TABLE);

  private final boolean isV1;

  private MpiAdapter(boolean isV1) {
    this.isV1 = isV1;
  }

  @Override
  List<Kind> kinds() {
    return List.of(MPI_JOB_V1, MPI_JOB_V2);
  }

  @Override
  Set<Trait> traits() {
    return isV1
        ? Set.of(
            Trait.GANG,
            Trait.LAUNCHER_DECIDES,
            Trait.MAIN_DECIDES,
            Trait.FAILS_ON_OLD_PODS,
            Trait.MISSES_TIME_LIMIT)
        : Set.of(Trait.GANG, Trait.LAUNCHER_DECIDES);
  }

  private static boolean isLauncher(Located template) {
    return template.path().endsWith(".Launcher.template");
  }

  @Override
  public boolean takesCommand(Located template) {
    return isLauncher(template);
  }

  /** Resources are for the ranks, and the launcher is one only if it says so or is alone. */
  @Override
  public boolean takesResource(Located template, String resource) {
    JsonObject workload = template.ancestors().get(0);
    return !isLauncher(template)
        || Json.isTrue(workload, "spec.runLauncherAsWorker")
        || !Json.has(workload, "spec.mpiReplicaSpecs.Worker");
  }

  @Override
  public void applyDefaults(JsonObject workload, RunSpec spec, List<String> warnings) {
    if (isV1) {
      Json.setIfAbsent(workload, "spec.runPolicy.backoffLimit", 3);
    }
    // The run policy's would outrank the older field of v1.
    if (!Json.has(workload, "spec.cleanPodPolicy")) {
      Json.setIfAbsent(workload, "spec.runPolicy.cleanPodPolicy", "Running");
    }
  }

  @Override
  public Set<String> specFields() {
    return Set.of("cleanPodPolicy");
  }

  @Override
  public boolean keepsPods(JsonObject workload) {
    return Json.has(workload, "spec.runPolicy.cleanPodPolicy")
        ? super.keepsPods(workload)
        : Json.text(workload, "spec.cleanPodPolicy").equals("None");
  }

  @Override
  public RunState refine(RunState state, JsonObject workload) {
    return KubeflowAdapter.queuedIfNamed(state, workload);
  }

  @Override
  @Nullable Duty duty(UnaryOperator<String> labels) {
    return labels.apply("training.kubeflow.org/job-role").equals("launcher") ? Duty.LEADS : null;
  }

  @Override
  public @Nullable Cause failureCause(String reason, String message) {
    return reason.equals("MPIJobEvicted") ? Cause.EVICTED : super.failureCause(reason, message);
  }

  @Override
  Set<String> refusalEvents() {
    return Set.of("ValidationError", "MPIJobFailedValidation");
  }
}
