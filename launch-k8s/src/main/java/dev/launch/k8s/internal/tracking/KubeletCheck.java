package dev.launch.k8s.internal.tracking;

import dev.launch.k8s.internal.logs.LogProbe;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.rules.WorkloadRules;
import java.util.List;

/**
 * Tells a slow node from a dead one, for a run whose deleted pods outlive their grace period. A
 * namespaced Role cannot read nodes, so it asks the pods' kubelets for their logs.
 */
record KubeletCheck(TrackedRun run) {
  static final long INTERVAL_MILLIS = 5000;

  /** Kubelets report nearly every pod's end by then, so most runs cost no request. */
  private static final long OVERDUE_MILLIS = 10_000;

  /** Notes in the run's evidence if any of those kubelets answers. */
  void ask() {
    Tracker tracker = run.scope.tracker;
    long now = tracker.clock.now();
    List<Pod> stopping = run.scope.read(run, evidence -> WorkloadRules.stoppingPods(evidence, now));
    for (Pod pod : stopping) {
      if (!run.hasEnded()
          && now >= pod.killAt() + OVERDUE_MILLIS
          && new LogProbe(tracker.cluster.api(), pod, pod.mainContainer().name())
              .kubeletAnswers(INTERVAL_MILLIS)) {
        run.scope.update(run, evidence -> evidence.kubeletAnswered(tracker.clock.now()));
        return;
      }
    }
  }
}
