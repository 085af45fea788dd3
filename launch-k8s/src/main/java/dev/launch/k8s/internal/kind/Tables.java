package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import java.util.List;

/** The built-in status tables. The docs show them, and a test keeps the two equal. */
public final class Tables {
  public static final Table GENERAL = general();

  /** The first condition of each pair comes while pods still stop, and cannot be taken back. */
  static final Table JOB =
      Table.EMPTY
          .condition(FAILED, "FailureTarget", "Failed")
          .condition(FINISHED, "SuccessCriteriaMet", "Complete");

  static final Table LIKE_JOB =
      Table.EMPTY.condition(FAILED, "Failed").condition(FINISHED, "Complete");

  static final Table JOB_SET =
      Table.EMPTY.condition(FAILED, "Failed").condition(FINISHED, "Completed");

  /** A TFJob can get both final conditions at once, when its chief succeeds and a worker fails. */
  static final Table KUBEFLOW =
      Table.EMPTY
          .condition(FINISHED, "Succeeded")
          .condition(FAILED, "Failed")
          .condition(SUSPENDED, "Suspended")
          .condition(STARTING, "Restarting")
          .condition(RUNNING, "Running")
          .condition(STARTING, "Created");

  static final Table MPI_V2 =
      Table.EMPTY
          .condition(FINISHED, "Succeeded")
          .condition(FAILED, "Failed")
          .and("status.completionTime")
          .condition(SUSPENDED, "Suspended")
          .condition(RUNNING, "Running")
          .condition(STARTING, "Created", "Failed");

  static final Table VOLCANO = volcano("status.state.phase");
  static final Table RAY = ray("status.jobDeploymentStatus", "status.jobStatus");
  static final Table SPARK = spark("status.applicationState.state");
  static final Table ARGO = argo("status.phase");
  static final Table APP_WRAPPER = appWrapper("status.phase");

  private Tables() {}

  private static Table general() {
    Table rows = Table.EMPTY;
    for (String path :
        List.of("status.state.phase", "status.state", "status.phase", Table.CONDITIONS)) {
      rows =
          rows.field(FINISHED, path, "succeeded", "completed", "complete")
              .field(FAILED, path, "failed", "aborted", "timeout", "terminated")
              .field(STOPPING, path, "terminating")
              .field(SUSPENDED, path, "suspended")
              .field(RUNNING, path, "running", "completing")
              .field(STARTING, path, "created", "pending");
    }
    return rows;
  }

  private static Table volcano(String phase) {
    return Table.EMPTY
        .field(FINISHED, phase, "Completed")
        .field(FAILED, phase, "Failed", "Terminated")
        .field(STOPPING, phase, "Aborting", "Terminating")
        .field(SUSPENDED, phase, "Aborted")
        .field(RUNNING, phase, "Running", "Completing")
        .field(STARTING, phase, "Restarting")
        .field(QUEUED, phase, "Pending");
  }

  private static Table ray(String deployment, String job) {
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

  private static Table spark(String state) {
    return Table.EMPTY
        .field(FINISHED, state, "COMPLETED")
        .field(FAILED, state, "FAILED")
        .field(STOPPING, state, "SUSPENDING")
        .field(SUSPENDED, state, "SUSPENDED")
        .field(RUNNING, state, "RUNNING", "SUCCEEDING", "FAILING")
        .field(
            STARTING,
            state,
            "SUBMITTED",
            "SUBMISSION_FAILED",
            "PENDING_RERUN",
            "INVALIDATING",
            "RESUMING");
  }

  private static Table argo(String phase) {
    return Table.EMPTY
        .field(FINISHED, phase, "Succeeded")
        .field(STOPPED, phase, "Failed")
        .and("spec.shutdown")
        .field(FAILED, phase, "Failed", "Error")
        .field(STOPPING, "spec.shutdown")
        .field(SUSPENDED, "spec.suspend", "true")
        .field(RUNNING, phase, "Running")
        .field(QUEUED, phase, "Pending");
  }

  /** Every wrapper passes through the phase Suspended, so only {@code spec.suspend} means it. */
  private static Table appWrapper(String phase) {
    return Table.EMPTY
        .field(FINISHED, phase, "Succeeded")
        .field(FAILED, phase, "Failed")
        .field(STOPPING, phase, "Suspending", "Terminating")
        .field(RUNNING, phase, "Running")
        .and(Table.CONDITIONS, "PodsReady")
        .field(STARTING, phase, "Running", "Resuming", "Resetting", "Suspended");
  }
}
