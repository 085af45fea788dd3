package dev.launch.k8s.internal.rules;

import dev.launch.RunState;
import dev.launch.k8s.internal.model.KueueWorkload;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Stall;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.model.WarningEvent;
import dev.launch.k8s.internal.model.Workload;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that the watches have shown of one run. It does no I/O and reads no clock. Not thread-safe.
 */
public final class Evidence {
  /** How the workload left the cluster. */
  public enum Departure {
    NONE,
    DELETED,
    /** Missing from a fresh list. */
    VANISHED
  }

  private static final int MAX_WARNINGS = 20;

  volatile @Nullable Workload workload; // a run's id and labels are read without its lock
  Departure departure = Departure.NONE;
  final PodHistories pods;
  @Nullable KueueWorkload admission;
  @Nullable WarningEvent event;
  @Nullable WarningEvent jobDeadline;
  @Nullable WarningEvent podGroupWaiting;
  @Nullable Verdict verdict;
  List<String> warnings = List.of();
  @Nullable RunState state;
  int forgottenInterruptions;

  /** Whether its deletion was seen before its end, which the deletion may then have caused. */
  boolean deletedFirst;

  long firstSeenAt;
  long endSeenAt;

  /** When we last saw a pod end, which may be long after its containers did. */
  long podEndSeenAt;

  /** When we last saw a deleted pod end while nothing was stopping the others. */
  long podLostAt;

  private long pausedUntil;
  long stopSentAt;

  /** When the kubelet of a pod that has outlived its grace period last answered a request. */
  long kubeletAnsweredAt;

  /**
   * The stall that this runner or another has found, and whether this one is done with the stacks.
   */
  @Nullable Stall stall;

  boolean stacksPrinted;
  private boolean signOfFailure;

  public Evidence() {
    pods = new PodHistories();
  }

  /** Makes a copy, which later changes do not reach. */
  public Evidence(Evidence other) {
    workload = other.workload;
    departure = other.departure;
    pods = other.pods.copy();
    admission = other.admission;
    event = other.event;
    jobDeadline = other.jobDeadline;
    podGroupWaiting = other.podGroupWaiting;
    verdict = other.verdict;
    warnings = other.warnings;
    state = other.state;
    forgottenInterruptions = other.forgottenInterruptions;
    deletedFirst = other.deletedFirst;
    firstSeenAt = other.firstSeenAt;
    endSeenAt = other.endSeenAt;
    podEndSeenAt = other.podEndSeenAt;
    podLostAt = other.podLostAt;
    pausedUntil = other.pausedUntil;
    stopSentAt = other.stopSentAt;
    kubeletAnsweredAt = other.kubeletAnsweredAt;
    stall = other.stall;
    stacksPrinted = other.stacksPrinted;
    signOfFailure = other.signOfFailure;
  }

  public @Nullable Workload workload() {
    return workload;
  }

  public void workload(Workload next, long now) {
    workload = next;
    if (firstSeenAt == 0) {
      firstSeenAt = now;
    }
    if (!next.status().hasEnded()) {
      endSeenAt = 0;
      deletedFirst = next.deleting();
    } else if (endSeenAt == 0) {
      endSeenAt = now;
      signOfFailure |= next.status().state() == RunState.FAILED;
    }
    stall = next.stall() != null ? next.stall() : stall;
    if (next.verdict() != null) {
      recorded(next.verdict());
    }
    if (!next.status().unknownWord().isEmpty()) {
      warn(
          next.kind().kind()
              + " reports '"
              + next.status().unknownWord()
              + "', which Launch does not know");
    }
  }

  public void kubeletAnswered(long now) {
    kubeletAnsweredAt = now;
  }

  public void departed(Departure how) {
    if (departure == Departure.NONE) {
      departure = how;
    }
  }

  public boolean hasDeparted() {
    return departure != Departure.NONE;
  }

  /** Takes a state of a pod; {@code arrival} rises with each watch event, and is 0 from a list. */
  public void pod(Pod pod, boolean gone, long now, long arrival) {
    PodHistory before = pods.find(pod.uid());
    if (before != null && before.gone()) {
      return;
    }
    if (before != null) {
      if (before.isLive() && (gone || pod.hasEnded())) {
        boolean othersGoOn = pods.size() == 1 ? state == RunState.RUNNING : pods.othersStay(before);
        podEndSeenAt = now;
        podLostAt = pod.deletedAt() != 0 && othersGoOn ? now : podLostAt;
      }
      // A gang's controller deletes the other pods as soon as one has failed.
      signOfFailure |=
          workload != null
              && workload.isGang()
              && !pod.isBeingRemoved()
              && ContainerRules.lastFailure(before.pod().mainContainer()) == null
              && ContainerRules.lastFailure(pod.mainContainer()) != null;
    }
    pods.put(PodHistory.next(before, pod, gone, now, arrival));
    for (PodHistory forgotten : pods.forgetDeleted()) {
      forgottenInterruptions += PodEndRules.wasDisrupted(forgotten) ? 1 : 0;
    }
  }

  /** Returns the pod of this UID, or null if the cluster no longer holds it. */
  public @Nullable Pod pod(String uid) {
    PodHistory history = pods.find(uid);
    return history == null || history.gone() ? null : history.pod();
  }

  public int podCount() {
    return pods.size();
  }

  public List<PodHistory> pods() {
    return List.copyOf(pods);
  }

  public boolean hasPodObjects() {
    return pods.hasObjects();
  }

  /** Takes an Event about one of the pods, or else about the workload. */
  public void event(WarningEvent next) {
    if (next.isJobDeadline()) {
      jobDeadline = later(jobDeadline, next);
    } else if (next.isPodGroupWaiting()) {
      podGroupWaiting = later(podGroupWaiting, next);
    }
    PodHistory subject = pods.find(next.subjectUid());
    WarningEvent before = subject == null ? event : subject.event();
    String warning = PodProbeRules.warning(next);
    if (warning != null) {
      warn(warning);
    }
    boolean relevant =
        PodStartRules.of(next) != null || (PodProbeRules.mayKill(next) && subject != null);
    if (!relevant || (before != null && before.at() > next.at())) {
      return;
    }
    if (subject == null) {
      event = next;
    } else {
      pods.put(subject.with(next));
    }
  }

  /** Returns whether the rules have any use for an Event. */
  public static boolean wants(WarningEvent event) {
    return PodStartRules.EVENTS.containsKey(event.reason())
        || PodProbeRules.mayKill(event)
        || event.isJobDeadline()
        || event.isPodGroupWaiting();
  }

  private static WarningEvent later(@Nullable WarningEvent before, WarningEvent next) {
    return before != null && before.at() > next.at() ? before : next;
  }

  public @Nullable KueueWorkload admission() {
    return admission;
  }

  public void admission(KueueWorkload next) {
    admission = next;
  }

  public @Nullable Verdict verdict() {
    return verdict;
  }

  /** Takes the verdict that stands. The first one stays. */
  public void recorded(Verdict standing) {
    if (verdict == null) {
      verdict = standing;
    }
  }

  /** Notes that the stall is this runner's to explain, and whether the stacks are printed. */
  public void stalled(Stall found, boolean printed) {
    stall = found;
    stacksPrinted = printed;
  }

  /** Returns the pods that have been stuck on something that may heal, the longest first. */
  public List<Pod> troubledPods() {
    return pods.stream()
        .filter(history -> history.isLive() && history.troubledSince() != 0)
        .sorted(Comparator.comparingLong(PodHistory::troubledSince))
        .map(PodHistory::pod)
        .toList();
  }

  /** Gives a pod its grace period again, since it is pulling its image. */
  public void pulling(String podUid, long now) {
    PodHistory history = pods.find(podUid);
    if (history != null && history.troubledSince() != 0) {
      pods.put(history.troubledAnew(now));
    }
  }

  public void stopSent(long now) {
    stopSentAt = now;
  }

  /**
   * Returns whether the run has shown a new sign of failing while pods still run, and forgets that
   * sign.
   */
  public boolean takeSignOfFailure() {
    boolean sign = signOfFailure && verdict == null && pods.stream().anyMatch(PodHistory::isLive);
    signOfFailure = false;
    return sign;
  }

  public void warn(String warning) {
    if (warnings.size() < MAX_WARNINGS && !warnings.contains(warning)) {
      warnings = Stream.concat(warnings.stream(), Stream.of(warning)).toList();
    }
  }

  /** Notes the state that the rules gave, which they use where the evidence is in between two. */
  public void reported(RunState next, long now) {
    if (isPaused(state) || isPaused(next)) {
      pausedUntil = now;
    }
    state = next;
  }

  /** Returns when the run was last queued or suspended, which is now if that is its last state. */
  long pausedUntil(long now) {
    return isPaused(state) ? now : pausedUntil;
  }

  private static boolean isPaused(@Nullable RunState state) {
    return state == RunState.QUEUED || state == RunState.SUSPENDED;
  }

  /** Returns all pods but those that a Job got by mistake, whose fate says nothing of the run. */
  List<PodHistory> neededPods() {
    boolean mayHaveSurplus =
        workload != null
            && workload.spec().completions().indexed()
            && pods.size() > workload.spec().completions().count();
    return mayHaveSurplus ? SurplusPods.leaveOut(pods) : pods;
  }

  /** Returns the needed pods that no later pod has replaced. */
  public List<PodHistory> currentPods() {
    List<PodHistory> needed = neededPods();
    if (needed.size() < 2) {
      return needed;
    }
    Map<Integer, Long> newest = new HashMap<>();
    needed.forEach(
        history -> newest.merge(history.pod().slot(), history.pod().created(), Math::max));
    return needed.stream()
        .filter(history -> !isReplaced(history, newest.getOrDefault(history.pod().slot(), 0L)))
        .toList();
  }

  private static boolean isReplaced(PodHistory history, long newestInSlot) {
    return newestInSlot > history.pod().created() && newestInSlot >= history.leftAt();
  }

  Set<String> uidsOfCurrentPods() {
    return currentPods().stream().map(history -> history.pod().uid()).collect(Collectors.toSet());
  }
}
