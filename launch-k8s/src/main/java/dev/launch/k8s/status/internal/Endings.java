package dev.launch.k8s.status.internal;

import static dev.launch.Cause.CONFIGURATION;
import static dev.launch.Cause.DEADLINE_EXCEEDED;
import static dev.launch.Cause.DELETED;
import static dev.launch.Cause.EVICTED;
import static dev.launch.Cause.EXIT_CODE;
import static dev.launch.Cause.HIGHER_PRIORITY;
import static dev.launch.Cause.NODE_LOST;
import static dev.launch.Cause.NODE_PRESSURE;
import static dev.launch.Cause.OUT_OF_DISK;
import static dev.launch.Cause.OUT_OF_MEMORY;
import static dev.launch.Cause.UNKNOWN;

import dev.launch.Cause;
import dev.launch.internal.ExitCodes;
import dev.launch.k8s.status.internal.Ending.Blame;
import dev.launch.k8s.status.internal.PodHistory.Order;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads how one pod ended. */
public final class Endings {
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
      Map.of(
          "Evicted", NODE_PRESSURE,
          "OutOfcpu", NODE_PRESSURE,
          "UnexpectedAdmissionError", NODE_PRESSURE,
          "TopologyAffinityError", NODE_PRESSURE,
          "NodeAffinity", NODE_PRESSURE,
          "Preempting", HIGHER_PRIORITY,
          "Terminated", NODE_LOST,
          "Shutdown", NODE_LOST,
          "NodeShutdown", NODE_LOST,
          "NodeLost", NODE_LOST);

  private static final Pattern OWN_STORAGE_LIMIT =
      Pattern.compile("ephemeral local storage|local ephemeral storage limit|EmptyDir volume");
  private static final Set<String> COULD_NOT_START = Set.of("StartError", "ContainerCannotRun");

  /** The kubelet invents this exit for a container that it never started or lost track of. */
  private static final String INVENTED_EXIT = "ContainerStatusUnknown";

  private static final long JUST_RESTARTED_MILLIS = 15_000;

  private Endings() {}

  /** Returns null if the pod is doing well, or did its work. */
  static @Nullable Ending of(PodHistory history) {
    Ending ending = read(history);
    return ending == null ? null : ending.arrived(history.arrival());
  }

  private static @Nullable Ending read(PodHistory history) {
    Pod pod = history.pod();
    if (pod.reason().equals("Evicted") && OWN_STORAGE_LIMIT.matcher(pod.message()).find()) {
      return ofPod(
          history,
          Blame.OWN,
          OUT_OF_DISK,
          "broke its storage limit: " + pod.message(),
          history.endedAt());
    }
    Ending disruption = disruption(history);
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
    Ending ending = history.order() == Order.NEITHER ? null : of(history);
    return ending != null && ending.blame() == Blame.CLUSTER;
  }

  private static @Nullable Ending disruption(PodHistory history) {
    Pod pod = history.pod();
    Cause turnedAway =
        pod.hasEnded()
            ? TURNED_AWAY.get(pod.reason().startsWith("OutOf") ? "OutOfcpu" : pod.reason())
            : null;
    Pod.Condition mark = history.disruption();
    if (turnedAway != null && (mark == null || mark.reason().equals("TerminationByKubelet"))) {
      return ofPod(
          history,
          Blame.CLUSTER,
          turnedAway,
          "was ended by node " + pod.node() + ": " + pod.reason() + ": " + pod.message(),
          history.endedAt());
    }
    // The kubelet publishes its own mark only after the containers have stopped.
    if (mark != null
        && (mark.reason().equals("TerminationByKubelet") || !endedBefore(history, mark.at()))) {
      Cause cause =
          mark.message().contains("node shutdown")
              ? NODE_LOST
              : DISRUPTIONS.getOrDefault(mark.reason(), EVICTED);
      long at =
          mark.at() == 0 || (!history.isLive() && history.endedAt() < mark.at())
              ? history.endedAt()
              : mark.at();
      return ofPod(
          history,
          Blame.CLUSTER,
          cause,
          "was interrupted: " + mark.reason() + ": " + mark.message(),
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

  private static boolean endedBefore(PodHistory history, long markedAt) {
    Pod.Exit exit = history.pod().mainContainer().exit();
    return history.order() == Order.ENDED_FIRST
        || (history.order() == Order.TOGETHER
            && exit != null
            && exit.finishedAt() > 0
            && exit.finishedAt() < markedAt);
  }

  private static boolean wasDeletedAtWork(PodHistory history) {
    if (history.order() != Order.TOGETHER) {
      return history.order() == Order.MARKED_FIRST && (history.gone() || history.deletedAt() != 0);
    }
    // The last step of a deletion moves its timestamp, so times alone could clear a killed pod.
    Pod.Exit exit = history.pod().mainContainer().exit();
    boolean killed =
        exit != null
            && (exit.code() == 137 || exit.code() == 143)
            && !exit.reason().equals("OOMKilled");
    boolean graceLeft = history.pod().killAt() > history.deletedAt();
    return history.deletedAt() != 0
        && (killed || (graceLeft && exit != null && !endedBefore(history, history.deletedAt())));
  }

  /** A controller deletes a pod that crashes too often, and then the crash is the cause. */
  private static Ending ofDeletion(PodHistory history) {
    Pod.Container crashed = history.crash();
    Pod.Exit crash = crashed == null ? null : lastFailure(crashed);
    long deletedAt = history.deletedAt() != 0 ? history.deletedAt() : history.endedAt();
    if (crashed != null
        && crash != null
        && !crash.reason().equals(INVENTED_EXIT)
        && (!crashed.isRunning() || crashed.runningSince() >= deletedAt - JUST_RESTARTED_MILLIS)) {
      return ofExit(history.pod(), crashed, crash);
    }
    // A pod that a fresh list lacks may have gone at any time, so it is blamed for nothing.
    long at = history.deletedAt() != 0 ? deletedAt : Long.MAX_VALUE;
    return ofPod(history, Blame.DELETION, DELETED, "was deleted before it had finished", at);
  }

  private static @Nullable Ending ofContainers(PodHistory history) {
    Pod pod = history.pod();
    Pod.Container main = pod.mainContainer();
    if (pod.phase().equals("Succeeded") || (pod.mainDecides() && succeeded(main))) {
      return null;
    }
    Ending first = null;
    Ending lost = null;
    for (Pod.Container container : pod.containers()) {
      Pod.Exit exit =
          container.role() == Pod.Role.NATIVE_SIDECAR || container.isRunning()
              ? null
              : lastFailure(container);
      boolean isMain = container.name().equals(main.name());
      if (exit != null && wasLost(exit)) {
        lost = pod.reason().isEmpty() ? ofExit(pod, container, exit) : null;
      } else if (exit != null
          && (first == null
              || (isMain && pod.mainDecides())
              || (!pod.mainDecides() && exit.finishedAt() < first.at()))) {
        first = ofExit(pod, container, exit);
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

  /** A runtime that comes back after a reboot gives 255 to each container that it finds dead. */
  private static boolean wasLost(Pod.Exit exit) {
    return exit.reason().equals(INVENTED_EXIT)
        || (exit.reason().equals("Unknown") && exit.code() == 255);
  }

  static boolean succeeded(Pod.Container container) {
    Pod.Exit exit = container.exit();
    return exit != null && exit.code() == 0;
  }

  static Pod.@Nullable Exit lastFailure(Pod.Container container) {
    Pod.Exit exit = container.exit() != null ? container.exit() : container.lastExit();
    return exit == null || exit.code() == 0 ? null : exit;
  }

  static Ending ofExit(Pod pod, Pod.Container container, Pod.Exit exit) {
    String subject =
        (container.role() == Pod.Role.ORDINARY ? "Container " : "Init container ")
            + container.name()
            + " of pod "
            + pod.name();
    if (wasLost(exit)) {
      return new Ending(
          Blame.CLUSTER,
          NODE_LOST,
          null,
          subject + " was lost by node " + pod.node() + ", which may have restarted",
          Math.max(exit.finishedAt(), pod.created()),
          0,
          null);
    }
    String code = ExitCodes.describe(exit.code());
    Cause cause = EXIT_CODE;
    String what = " ended with " + code;
    if (exit.reason().equals("OOMKilled")) {
      cause = OUT_OF_MEMORY;
      what =
          " ran out of memory ("
              + (container.memoryLimit().isEmpty()
                  ? "it has no limit"
                  : "limit " + container.memoryLimit())
              + "), "
              + code;
    } else if (COULD_NOT_START.contains(exit.reason())) {
      cause = CONFIGURATION;
      what = " could not be started, " + code;
    }
    Ending.Source source =
        new Ending.Source(
            pod.name(), container.name(), container.isRunning(), exit.startedAt(), exit.message());
    return new Ending(
        Blame.OWN,
        cause,
        exit.code(),
        subject + what + lastWords(exit.message()),
        exit.finishedAt(),
        0,
        source);
  }

  /** Takes a container's own output off a message. */
  public static String withoutOutput(String message) {
    return message.replaceFirst("(?s)(exit code [^:]*):.*", "$1");
  }

  /** The termination message may be 80 lines of log, of which a message has room for the end. */
  private static String lastWords(String output) {
    List<String> lines = output.strip().lines().toList();
    int from = lines.size();
    for (int room = 1000;
        from > 0 && (room >= lines.get(from - 1).length() || from == lines.size());
        from--) {
      room -= lines.get(from - 1).length() + 1;
    }
    return lines.isEmpty() ? "" : ": " + String.join("\n", lines.subList(from, lines.size()));
  }

  private static Ending ofPod(PodHistory history, Blame blame, Cause cause, String what, long at) {
    Pod pod = history.pod();
    Pod.Exit exit = pod.mainContainer().exit();

    boolean real = exit != null && !exit.reason().equals(INVENTED_EXIT);
    Ending.Source source =
        blame == Blame.OWN
            ? new Ending.Source(
                pod.name(),
                pod.mainContainer().name(),
                false,
                0,
                real && exit != null ? exit.message() : "")
            : null;
    return new Ending(
        blame,
        cause,
        real && exit != null ? Integer.valueOf(exit.code()) : null,
        ("Pod " + pod.name() + " " + what).strip(),
        at,
        0,
        source);
  }
}
