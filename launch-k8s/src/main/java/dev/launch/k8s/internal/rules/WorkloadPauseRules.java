package dev.launch.k8s.internal.rules;

import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import dev.launch.Cause;
import dev.launch.RunStatus;
import dev.launch.k8s.internal.model.KueueWorkload;
import dev.launch.k8s.internal.model.Workload;
import org.jspecify.annotations.Nullable;

/** Tells whether a run is queued, suspended or stopping, and so is not expected to start. */
final class WorkloadPauseRules {
  private WorkloadPauseRules() {}

  /** Returns null if it is none of these. */
  static RunStatus.@Nullable Builder of(Evidence evidence, Workload workload, PodSurvey pods) {
    KueueWorkload admission = evidence.admission;
    if (admission != null
        && !admission.active()
        && (workload.spec().suspended() || pods.running == 0)) {
      return RunStatus.builder(SUSPENDED)
          .message(
              admission.message().isEmpty()
                  ? "Its Kueue Workload is deactivated"
                  : admission.message());
    }
    if (admission != null
        && workload.spec().suspended()
        && admission.admitted()
        && evidence.state == RUNNING) {
      // Kueue has evicted it, and its Workload will say whether for good.
      return RunStatus.builder(RUNNING);
    }
    if (workload.spec().suspended() && (admission != null || workload.isQueueManaged())) {
      String why = admission == null ? "" : admission.message();
      RunStatus.Builder queued =
          RunStatus.builder(QUEUED).message(why.isEmpty() ? "Waiting for Kueue to admit it" : why);
      return why.contains("quota")
          ? queued.cause(Cause.QUOTA)
          : admission != null && admission.preempted()
              ? queued.cause(Cause.HIGHER_PRIORITY)
              : queued;
    }
    if (workload.status().state() == STOPPING) {
      return RunStatus.builder(STOPPING);
    }
    // Where a field suspends a run, a status that still says so after a resume is only behind.
    if (workload.spec().suspended()
        || (workload.status().state() == SUSPENDED && workload.kind().suspendField().isEmpty())) {
      String failed = pods.describeFailedPod(workload);
      return RunStatus.builder(SUSPENDED)
          .message(failed.isEmpty() && pods.anyLive ? "Its pods are still stopping" : failed);
    }
    boolean gated =
        pods.running == 0
            && !pods.waiting.isEmpty()
            && pods.waiting.stream().noneMatch(history -> history.pod().gates().isEmpty());
    return gated
        ? RunStatus.builder(QUEUED).message(PodStartRules.gated(pods.waiting.get(0).pod()))
        : null;
  }
}
