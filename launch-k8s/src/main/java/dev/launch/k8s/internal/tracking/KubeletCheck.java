package dev.launch.k8s.internal.tracking;

import dev.launch.k8s.internal.logs.LogProbe;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.rules.PodStopRules;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Tells a slow node from a dead one, for a run whose deleted pods outlive their grace period. A
 * namespaced Role cannot read nodes, so it asks the pods' kubelets for their logs.
 */
record KubeletCheck(TrackedRun run) {
  private static final long INTERVAL_MILLIS = 5000;

  /** Kubelets report nearly every pod's end by then, so most runs cost no request. */
  private static final long OVERDUE_MILLIS = 10_000;

  private Tracker tracker() {
    return run.scope.tracker;
  }

  /** Starts the checks, unless they have. They go on while the run waits for deleted pods. */
  void schedule() {
    synchronized (run.scope) {
      if (!run.kubeletCheckIsDue && !run.hasEnded()) {
        run.kubeletCheckIsDue = true;
        tracker().clock.after(INTERVAL_MILLIS, () -> tracker().logReaders().execute(this::check));
      }
    }
  }

  private List<Pod> stoppingPods() {
    return run.scope.read(run, evidence -> PodStopRules.stopping(evidence, tracker().clock.now()));
  }

  private void check() {
    try {
      Set<String> askedNodes = new HashSet<>();
      if (stoppingPods().stream()
          .anyMatch(pod -> isOverdue(pod) && askedNodes.add(pod.node()) && kubeletAnswers(pod))) {
        run.scope.update(run, evidence -> evidence.kubeletAnswered(tracker().clock.now()));
      }
    } finally {
      synchronized (run.scope) {
        run.kubeletCheckIsDue = false;
        if (!stoppingPods().isEmpty()) {
          schedule();
        }
      }
    }
  }

  private boolean isOverdue(Pod pod) {
    return !run.hasEnded() && tracker().clock.now() >= pod.killAt() + OVERDUE_MILLIS;
  }

  private boolean kubeletAnswers(Pod pod) {
    return new LogProbe(tracker().cluster.api(), pod, pod.mainContainer().name())
        .kubeletAnswers(INTERVAL_MILLIS);
  }
}
