package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * KubeRay's RayJob:
 * https://docs.ray.io/en/latest/cluster/kubernetes/getting-started/rayjob-quick-start.html
 */
public final class RayAdapter extends Adapter {
  static final RayAdapter ADAPTER = new RayAdapter();

  private static final String SUBMITTER = "spec.submitterPodTemplate";

  public static final Kind RAY_JOB =
      new Kind("ray.io/v1", "RayJob", ADAPTER)
          .podTemplates(
              "spec.rayClusterSpec.headGroupSpec.template",
              "spec.rayClusterSpec.workerGroupSpecs.*.template",
              SUBMITTER)
          .podLabel("ray.io/originated-from-cr-name")
          .maxNameLength(47)
          .table(table("status.jobDeploymentStatus", "status.jobStatus"))
          .suspendField(SUSPEND)
          .timeLimitField(DEADLINE);

  private RayAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(RAY_JOB);
  }

  private static Table table(String deployment, String job) {
    return Table.EMPTY
        .field(STOPPED, deployment, "Complete")
        .and(job, "STOPPED")
        .field(FAILED, deployment, "Complete")
        .and(job, "FAILED")
        .field(FINISHED, deployment, "Complete")
        .field(FAILED, deployment, "Failed", "ValidationFailed")
        .field(STOPPING, deployment, "Suspending")
        .field(SUSPENDED, deployment, "Suspended")
        .field(RUNNING, deployment, "Running")
        .and(job, "RUNNING", "SUCCEEDED", "FAILED", "STOPPED")
        .field(STARTING, deployment, "Initializing", "Waiting", "Retrying", "Running");
  }

  @Override
  Set<Trait> traits() {
    return Set.of(Trait.SERVER_PODS, Trait.OPAQUE);
  }

  /** The submitter only hands the job in. */
  @Override
  public boolean runsUsersWork(Located template) {
    return !template.path().equals(SUBMITTER);
  }

  @Override
  public void applyDefaults(JsonObject workload, RunSpec spec, List<String> warnings) {
    if (!Json.has(workload, "spec.clusterSelector")
        && !Json.has(workload, "spec.deletionStrategy")) {
      Json.setIfAbsent(workload, "spec.shutdownAfterJobFinishes", true);
    }
  }

  @Override
  public Set<String> specFields() {
    return Set.of("shutdownAfterJobFinishes", "clusterSelector", "ttlSecondsAfterFinished");
  }

  private static boolean shutsDown(JsonObject workload) {
    return Json.isTrue(workload, "spec.shutdownAfterJobFinishes")
        && Json.object(workload, "spec.clusterSelector").isEmpty();
  }

  @Override
  public boolean keepsPods(JsonObject workload) {
    return !shutsDown(workload) || Json.number(workload, "spec.ttlSecondsAfterFinished", 0) > 0;
  }

  @Override
  public @Nullable Cause failureCause(String reason, String message) {
    return reason.equals("ValidationFailed")
        ? Cause.CONFIGURATION
        : super.failureCause(reason, message);
  }

  @Override
  public boolean canSuspend(JsonObject workload) {
    return shutsDown(workload);
  }

  @Override
  public String suspendCondition() {
    return " unless it has shutdownAfterJobFinishes and no clusterSelector";
  }

  @Override
  List<Kind> children() {
    return List.of(new Kind("ray.io/v1", "RayCluster"));
  }
}
