package dev.launch.k8s.internal.rules;

import static dev.launch.Cause.CONFIGURATION;
import static dev.launch.Cause.DEADLINE_EXCEEDED;
import static dev.launch.Cause.DELETED;
import static dev.launch.Cause.EVICTED;
import static dev.launch.Cause.HIGHER_PRIORITY;
import static dev.launch.Cause.NODE_LOST;
import static dev.launch.Cause.NODE_PRESSURE;
import static dev.launch.Cause.OUT_OF_DISK;
import static dev.launch.Cause.UNKNOWN;

import dev.launch.Cause;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.rules.PodFailure.Blame;
import dev.launch.k8s.internal.rules.PodHistory.Order;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads how one pod ended. A disruption outranks a deletion, and both outrank the exits that they
 * caused. See
 * https://kubernetes.io/docs/concepts/workloads/pods/disruptions/#pod-disruption-conditions
 */
public final class PodEndRules {
  /** By the reason of a disruption condition. Any other reason is an eviction. */
  public static final Map<String, Cause> DISRUPTIONS =
      Map.of(
          "EvictionByEvictionAPI", EVICTED,
          "PreemptionByScheduler", HIGHER_PRIORITY,
          "PreemptionByKubeScheduler", HIGHER_PRIORITY,
          "WorkloadEvictedDueToPreempted", HIGHER_PRIORITY,
          "Evict", HIGHER_PRIORITY,
          "DeletionByTaintManager", NODE_LOST,
          "DeletionByPodGC", NODE_LOST,
          "TerminationByKubelet", NODE_PRESSURE);

  /** By the reason of a failed pod. Every {@code OutOf…} reads as {@code OutOfcpu} does. */
  public static final Map<String, Cause> TURNED_AWAY =
      Map.ofEntries(
          Map.entry("Evicted", NODE_PRESSURE),
          Map.entry("OutOfcpu", NODE_PRESSURE),
          Map.entry("UnexpectedAdmissionError", NODE_PRESSURE),
          Map.entry("TopologyAffinityError", NODE_PRESSURE),
          Map.entry("SMTAlignmentError", NODE_PRESSURE),
          Map.entry("NodeAffinity", NODE_PRESSURE),
          Map.entry("NodePorts", NODE_PRESSURE),
          Map.entry("TaintToleration", NODE_PRESSURE),
          Map.entry("VolumeAttachmentLimitExceeded", NODE_PRESSURE),
          Map.entry("InvalidNodeInfo", NODE_PRESSURE),
          Map.entry("Preempting", HIGHER_PRIORITY),
          Map.entry("Terminated", NODE_LOST),
          Map.entry("Shutdown", NODE_LOST),
          Map.entry("NodeShutdown", NODE_LOST),
          Map.entry("NodeLost", NODE_LOST));

  /**
   * The kubelet's reasons for rejecting a pod that asks for what such a node never has. Any other
   * rejection is the node's affair.
   */
  private static final Pattern NEVER_ADMITTED =
      Pattern.compile("AppArmor|Forbidden|NotSupported|Unsupported|PodOS");

  private static final Pattern OWN_STORAGE_LIMIT =
      Pattern.compile("ephemeral local storage|local ephemeral storage limit|EmptyDir volume");
  private static final long JUST_RESTARTED_MILLIS = 15_000;

  private PodEndRules() {}

  /** Returns null if the pod is doing well, or did its work. */
  static @Nullable PodFailure of(PodHistory history) {
    PodFailure failure = read(history);
    return failure == null ? null : failure.arrived(history.arrival());
  }

  private static @Nullable PodFailure read(PodHistory history) {
    Pod pod = history.pod();
    if (pod.reason().equals("Evicted") && OWN_STORAGE_LIMIT.matcher(pod.message()).find()) {
      return ofPod(
          history,
          Blame.OWN,
          OUT_OF_DISK,
          "broke its storage limit: " + pod.message(),
          history.endedAt());
    }
    PodFailure disruption = disruption(history);
    if (disruption != null) {
      return disruption;
    }
    if (pod.reason().equals("DeadlineExceeded") && !pod.sidecarsStopped()) {
      return ofPod(
          history,
          Blame.OWN,
          DEADLINE_EXCEEDED,
          "passed its own deadline: " + pod.message(),
          history.endedAt());
    }
    if (wasDeletedAtWork(history)) {
      return ofDeletion(history);
    }
    return ofContainers(history);
  }

  public static boolean wasDisrupted(PodHistory history) {
    PodFailure failure = history.order() == Order.NEITHER ? null : of(history);
    return failure != null && failure.blame() == Blame.CLUSTER;
  }

  private static @Nullable PodFailure disruption(PodHistory history) {
    Pod pod = history.pod();
    Cause turnedAway = pod.hasEnded() ? turnedAway(pod) : null;
    Pod.Condition disruption = history.disruption();
    if (turnedAway != null
        && (disruption == null || disruption.reason().equals("TerminationByKubelet"))) {
      return ofPod(
          history,
          Blame.CLUSTER,
          turnedAway,
          "was ended by node " + pod.node() + ": " + pod.reason() + ": " + pod.message(),
          history.endedAt());
    }
    // The kubelet sets its own DisruptionTarget only after the containers have stopped, so its time
    // tells nothing.
    if (disruption != null
        && (disruption.reason().equals("TerminationByKubelet")
            || !endedBefore(history, disruption.at()))) {
      Cause cause =
          disruption.message().contains("node shutdown")
              ? NODE_LOST
              : DISRUPTIONS.getOrDefault(disruption.reason(), EVICTED);
      long at =
          disruption.at() == 0 || (!history.isLive() && history.endedAt() < disruption.at())
              ? history.endedAt()
              : disruption.at();
      return ofPod(
          history,
          Blame.CLUSTER,
          cause,
          "was interrupted: " + disruption.reason() + ": " + disruption.message(),
          at);
    }
    if (pod.unreachableAt() != 0 && !pod.isMainDone()) {
      return ofPod(
          history,
          Blame.CLUSTER,
          NODE_LOST,
          "is on node " + pod.node() + ", which cannot be reached",
          pod.unreachableAt());
    }
    return null;
  }

  /**
   * See {@code rejectPod} in
   * https://github.com/kubernetes/kubernetes/blob/master/pkg/kubelet/kubelet.go.
   */
  private static @Nullable Cause turnedAway(Pod pod) {
    Cause known = TURNED_AWAY.get(pod.reason().startsWith("OutOf") ? "OutOfcpu" : pod.reason());
    boolean rejected =
        pod.message().startsWith("Pod was rejected")
            && !NEVER_ADMITTED.matcher(pod.reason()).find();
    return known == null && rejected ? NODE_PRESSURE : known;
  }

  private static boolean endedBefore(PodHistory history, long disruptedAt) {
    Pod.Exit exit = history.pod().mainContainer().exit();
    return history.order() == Order.ENDED_FIRST
        || (history.order() == Order.TOGETHER
            && exit != null
            && exit.finishedAt() > 0
            && exit.finishedAt() < disruptedAt);
  }

  private static boolean wasDeletedAtWork(PodHistory history) {
    if (history.order() != Order.TOGETHER) {
      return history.order() == Order.REMOVED_FIRST && (history.gone() || history.deletedAt() != 0);
    }
    // The kubelet's final delete moves the deletionTimestamp, so a killed pod may seem to have
    // ended before it.
    Pod.Exit exit = history.pod().mainContainer().exit();
    boolean killed =
        exit != null && (exit.code() == 137 || exit.code() == 143) && !exit.ranOutOfMemory();
    boolean graceLeft = history.pod().killAt() > history.deletedAt();
    return history.deletedAt() != 0
        && (killed || (graceLeft && exit != null && !endedBefore(history, history.deletedAt())));
  }

  /**
   * Explains a pod that was deleted at work. If it had just crashed, the crash is the cause, since
   * a controller deletes a pod that crashes too often.
   */
  private static PodFailure ofDeletion(PodHistory history) {
    Pod.Container crashed = history.crash();
    PodFailure crash = lastCrash(history);
    long deletedAt = history.deletedAt() != 0 ? history.deletedAt() : history.endedAt();
    if (crashed != null
        && crash != null
        && (!crashed.isRunning() || crashed.runningSince() >= deletedAt - JUST_RESTARTED_MILLIS)) {
      return crash;
    }
    // A pod that a fresh list lacks may have gone at any time, so it is blamed for nothing.
    long at = history.deletedAt() != 0 ? deletedAt : Long.MAX_VALUE;
    return ofPod(history, Blame.DELETION, DELETED, "was deleted before it had finished", at);
  }

  /** Returns the last failure of a container that was to be restarted. */
  static @Nullable PodFailure lastCrash(PodHistory history) {
    Pod.Container crashed = history.crash();
    Pod.Exit exit = crashed == null ? null : ContainerRules.lastFailure(crashed);
    return crashed == null || exit == null || exit.isInvented()
        ? null
        : ContainerRules.explain(
            history.pod(), crashed, exit, PodProbeRules.possibleKill(history, exit));
  }

  static PodFailure ofRestarts(PodHistory history, Pod.Container container) {
    String count = container.restarts() == 1 ? "1 restart" : container.restarts() + " restarts";
    Pod.Exit exit = container.lastExit();
    return exit == null || exit.code() == 0 || exit.isInvented()
        ? new PodFailure(
            Blame.OWN,
            UNKNOWN,
            null,
            "Container "
                + container.name()
                + " of pod "
                + history.pod().name()
                + " reached the backoff limit with "
                + count
                + PodProbeRules.possibleKill(history, exit),
            history.endedAt(),
            0,
            null)
        : ContainerRules.explain(
            history.pod(),
            container,
            exit,
            PodProbeRules.possibleKill(history, exit)
                + ", and reached the backoff limit with "
                + count);
  }

  private static @Nullable PodFailure ofContainers(PodHistory history) {
    Pod pod = history.pod();
    Pod.Container main = pod.mainContainer();
    boolean succeeded =
        pod.phase().equals("Succeeded")
            && pod.containers().stream()
                .noneMatch(
                    container ->
                        container.role() == Pod.Role.ORDINARY
                            && container.exit() != null
                            && container.exit().ranOutOfMemory());
    if (succeeded || (pod.mainDecides() && ContainerRules.succeeded(main))) {
      return null;
    }
    PodFailure first = null;
    PodFailure lost = null;
    for (Pod.Container container : pod.containers()) {
      Pod.Exit exit =
          container.role() == Pod.Role.NATIVE_SIDECAR || container.isRunning()
              ? null
              : ContainerRules.lastFailure(container);
      boolean isMain = container.name().equals(main.name());
      if (exit != null && ContainerRules.wasLost(exit)) {
        lost = pod.reason().isEmpty() ? ContainerRules.explain(pod, container, exit) : null;
      } else if (exit != null
          && (first == null
              || (isMain && pod.mainDecides())
              || (!pod.mainDecides() && exit.finishedAt() < first.at()))) {
        first =
            ContainerRules.explain(pod, container, exit, PodProbeRules.possibleKill(history, exit));
      }
    }
    first = first != null ? first : lost;
    if (first == null && pod.phase().equals("Failed")) {
      return ofPod(
          history,
          Blame.OWN,
          pod.reason().isEmpty() ? UNKNOWN : CONFIGURATION,
          "failed: " + pod.reason() + " " + pod.message(),
          history.endedAt());
    }
    return first;
  }

  private static PodFailure ofPod(
      PodHistory history, Blame blame, Cause cause, String what, long at) {
    Pod pod = history.pod();
    Pod.Exit exit = pod.mainContainer().exit();

    boolean real = exit != null && !exit.isInvented();
    PodFailure.Source source =
        blame == Blame.OWN
            ? new PodFailure.Source(
                pod.name(),
                pod.mainContainer().name(),
                false,
                0,
                real && exit != null ? exit.message() : "")
            : null;
    return new PodFailure(
        blame,
        cause,
        real && exit != null ? Integer.valueOf(exit.code()) : null,
        ("Pod " + pod.name() + " " + what).strip(),
        at,
        0,
        source);
  }
}
