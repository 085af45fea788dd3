package dev.launch.k8s.internal.rules;

import dev.launch.internal.status.Causes;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Workload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says which pods a run that is ending waits for, and how long. */
public final class PodStopRules {
  /**
   * A pod that outlives its grace period by this much, while no such pod's kubelet has answered for
   * as long, is on a node that cannot be reached.
   */
  static final long UNREACHABLE_MILLIS = 30_000;

  /**
   * How far past its grace period a pod is waited for at most. Some containers cannot be killed.
   */
  private static final long SLOW_NODE_MILLIS = 120_000;

  private PodStopRules() {}

  /** Returns the pods that must end before the verdict is published. */
  static List<Pod> awaited(Evidence evidence, Workload workload, View view) {
    if (workload.spec().pods().keptAfterEnd()
        && workload.status().hasEnded()
        && !evidence.hasDeparted()) {
      return List.of();
    }
    return evidence.pods.stream()
        .filter(PodHistory::isLive)
        .map(PodHistory::pod)
        .filter(
            pod ->
                pod.killAt() == 0
                    || (pod.unreachableAt() == 0 && view.now() < givenUpAt(pod, evidence, view)))
        .toList();
  }

  /** Returns those that are not deleted yet, or were with a longer grace period than this. */
  static List<Pod> toDelete(List<Pod> awaited, @Nullable Long graceSeconds) {
    return awaited.stream()
        .filter(
            pod ->
                pod.deletedAt() == 0
                    || (graceSeconds != null
                        && pod.killAt() - pod.deletedAt() > Math.max(1, graceSeconds) * 1000))
        .toList();
  }

  /** Returns when to look at them again if nothing changes, or 0. */
  static long wakeAt(List<Pod> awaited, Evidence evidence, View view) {
    return awaited.stream()
        .filter(pod -> pod.killAt() != 0)
        .mapToLong(pod -> givenUpAt(pod, evidence, view))
        .min()
        .orElse(view.isFresh() ? 0 : view.now() + 1000);
  }

  /** Returns the deleted pods whose end is waited for longer if their kubelet answers. */
  public static List<Pod> stopping(Evidence evidence, long now) {
    if (!waitsForSlowNodes(evidence)) {
      return List.of();
    }
    return evidence.pods.stream()
        .filter(history -> history.pod().killAt() != 0 && history.isLive())
        .map(PodHistory::pod)
        .filter(pod -> pod.unreachableAt() == 0 && now < pod.killAt() + SLOW_NODE_MILLIS)
        .toList();
  }

  /**
   * A kubelet that is behind still starts a deleted pod's containers, and only then stops them. A
   * run that ended because it could not start has already waited for that in vain.
   */
  private static boolean waitsForSlowNodes(Evidence evidence) {
    return evidence.verdict == null || !Causes.neverStarted(evidence.verdict.status());
  }

  private static long givenUpAt(Pod pod, Evidence evidence, View view) {
    // A runner that has only just found the run gets half the time, in which to ask the kubelets.
    long answeredAt =
        Math.max(evidence.kubeletAnsweredAt, evidence.firstSeenAt - UNREACHABLE_MILLIS / 2);
    long lastSign = Math.max(pod.killAt(), waitsForSlowNodes(evidence) ? answeredAt : 0);
    return Math.max(
        Math.min(lastSign + UNREACHABLE_MILLIS, pod.killAt() + SLOW_NODE_MILLIS),
        view.watchedFor(view.afterOutage() ? UNREACHABLE_MILLIS : 0, 0));
  }
}
