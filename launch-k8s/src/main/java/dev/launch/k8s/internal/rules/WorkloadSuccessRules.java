package dev.launch.k8s.internal.rules;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.k8s.internal.kind.Duty;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.rules.PodFailure.Blame;
import dev.launch.k8s.internal.rules.WorkloadEndRules.Outcome;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Tells a real success from one that only looks so, because an interrupted pod exited with 0. */
final class WorkloadSuccessRules {
  private WorkloadSuccessRules() {}

  private static RunStatus.Builder finished() {
    return RunStatus.builder(RunState.FINISHED).exitCode(0);
  }

  static boolean didItsWork(PodHistory history) {
    return exitedZero(history) && PodEndRules.of(history) == null;
  }

  private static boolean exitedZero(PodHistory history) {
    return history.pod().phase().equals("Succeeded")
        || ContainerRules.succeeded(history.pod().mainContainer());
  }

  private static List<PodHistory> done(Evidence evidence) {
    return evidence.pods.stream().filter(WorkloadSuccessRules::didItsWork).toList();
  }

  /** Returns how many of a Job's completions are done. An index that ran twice counts once. */
  private static long count(Evidence evidence, Workload job) {
    List<PodHistory> done = done(evidence);
    return job.spec().completions().indexed()
        ? done.stream().map(history -> history.pod().slot()).distinct().count()
        : done.size();
  }

  /**
   * Returns the end of a run whose main containers have done all its work, or null while work is
   * left. A pod with an ordinary sidecar stays Running, so its controller never sees that success.
   * See
   * https://kubernetes.io/docs/concepts/workloads/pods/sidecar-containers/#jobs-with-sidecar-containers
   */
  static RunStatus.@Nullable Builder ofMainContainers(Evidence evidence, Workload workload) {
    if (!workload.kind().is(Trait.MAIN_DECIDES)
        || evidence.pods.stream()
            .noneMatch(history -> history.pod().mainDecides() && history.pod().isMainDone())) {
      return null;
    }
    List<PodHistory> current = evidence.currentPods();
    if (!workload.kind().is(Trait.COUNTS_PODS)) {
      return gangIsDone(current) ? ofPeers(evidence, workload).status() : null;
    }
    boolean done =
        count(evidence, workload) >= workload.spec().completions().count()
            && current.stream()
                .allMatch(history -> !history.isLive() || history.pod().isMainDone());
    return done ? finished() : null;
  }

  private static boolean gangIsDone(List<PodHistory> pods) {
    Duty duty =
        pods.stream().anyMatch(history -> history.pod().duty() == Duty.LEADS)
            ? Duty.LEADS
            : Duty.WORKS;
    List<PodHistory> deciding =
        pods.stream().filter(history -> history.pod().duty() == duty).toList();
    long doneAt = deciding.stream().mapToLong(PodHistory::endedAt).max().orElse(0);
    return !deciding.isEmpty()
        && deciding.stream().allMatch(WorkloadSuccessRules::didItsWork)
        && pods.stream()
            .map(PodEndRules::of)
            .noneMatch(
                failure ->
                    failure != null && failure.blame() == Blame.OWN && failure.at() <= doneAt);
  }

  static Outcome read(Evidence evidence, Workload workload) {
    if (workload.kind().is(Trait.SERVER_PODS)) {
      return new Outcome(finished(), true, null);
    }
    PodFailure outOfMemory = outOfMemory(evidence, workload);
    if (outOfMemory != null) {
      return new Outcome(outOfMemory.toStatus(), true, outOfMemory.source());
    }
    boolean byCount =
        workload.kind().is(Trait.COUNTS_PODS)
            && !workload.status().reason().equals("SuccessPolicy");
    return byCount ? ofCompletions(evidence, workload) : ofPeers(evidence, workload);
  }

  /**
   * Returns the end of a pod that its controller counted as a success, though it was killed for its
   * use of memory.
   */
  private static @Nullable PodFailure outOfMemory(Evidence evidence, Workload workload) {
    Predicate<PodHistory> redone = wasRedone(evidence);
    long count = count(evidence, workload);
    for (PodHistory history : evidence.pods) {
      PodFailure failure =
          history.pod().phase().equals("Succeeded") && history.pod().duty() != Duty.WATCHES
              ? PodEndRules.of(history)
              : null;
      if (failure != null && failure.cause().equals(Cause.OUT_OF_MEMORY)) {
        boolean doneByOthers =
            workload.kind().is(Trait.COUNTS_PODS)
                ? count >= workload.spec().completions().count()
                : redone.test(history);
        if (!doneByOthers) {
          return failure;
        }
      }
    }
    return null;
  }

  /** Returns whether we have seen fewer pods do their work than the Job needs. */
  static boolean lacksPods(Evidence evidence, Workload job) {
    return count(evidence, job) < job.spec().completions().count();
  }

  private static Outcome ofCompletions(Evidence evidence, Workload job) {
    if (!lacksPods(evidence, job)) {
      return new Outcome(finished(), true, null);
    }
    Predicate<PodHistory> redone = wasRedone(evidence);
    for (PodHistory history : evidence.pods) {
      PodFailure failure = cutShort(history);
      // A Job does not count the pods that it stopped when it was suspended.
      boolean doneAgain =
          job.spec().completions().indexed()
              ? redone.test(history)
              : failure != null
                  && failure.blame() == Blame.DELETION
                  && failure.at() < job.status().since();
      if (failure != null && !doneAgain) {
        return new Outcome(failure.toStatus(), false, null);
      }
    }
    return new Outcome(finished(), false, null);
  }

  private static Outcome ofPeers(Evidence evidence, Workload workload) {
    List<PodHistory> done = done(evidence);
    boolean gang = workload.kind().is(Trait.GANG);
    Predicate<PodHistory> redone = wasRedone(evidence);
    Set<String> current = evidence.uidsOfCurrentPods();
    long lastDone = done.stream().mapToLong(PodHistory::endedAt).max().orElse(0);
    long wentOnWithoutIt = gang ? WorkloadFailureRules.SAME_INCIDENT_MILLIS : 0;
    boolean launcherVouches =
        workload.kind().is(Trait.LAUNCHER_DECIDES)
            && done.stream().anyMatch(history -> history.pod().duty() == Duty.LEADS);
    for (PodHistory history :
        launcherVouches ? List.<PodHistory>of() : gang ? evidence.pods : evidence.currentPods()) {
      PodFailure failure =
          workload.needsEveryPod() && wasInterruptedFirst(history, lastDone)
              ? PodEndRules.of(history)
              : cutShort(history);
      if (failure == null || (gang && redone.test(history))) {
        continue;
      }
      boolean tidiedUp =
          failure.blame() == Blame.DELETION
              && (!done.isEmpty()
                  || failure.at() >= WorkloadFailureRules.endedAt(evidence, workload));
      boolean leftBehind =
          done.isEmpty()
              ? !current.contains(history.pod().uid())
              : lastDone >= history.endedAt() + wentOnWithoutIt;
      if (!tidiedUp && !leftBehind) {
        return new Outcome(failure.toStatus(), false, null);
      }
    }
    return new Outcome(finished(), !workload.kind().is(Trait.COUNTS_PODS) && !done.isEmpty(), null);
  }

  /**
   * Returns whether the pod was interrupted before its peers exited with 0, as ranks do that save
   * and stop when they lose one.
   */
  private static boolean wasInterruptedFirst(PodHistory history, long othersDoneAt) {
    PodFailure failure =
        history.pod().duty() == Duty.WATCHES || !history.hasRun() ? null : PodEndRules.of(history);
    return failure != null
        && failure.blame() == Blame.CLUSTER
        && othersDoneAt > 0
        && failure.at() <= othersDoneAt;
  }

  /** Returns how a pod was interrupted, if it then exited with 0. */
  private static @Nullable PodFailure cutShort(PodHistory history) {
    PodFailure failure = exitedZero(history) ? PodEndRules.of(history) : null;
    return failure == null || failure.blame() == Blame.OWN ? null : failure;
  }

  /** Returns a test of whether a later pod in a pod's place has done its work. */
  static Predicate<PodHistory> wasRedone(Evidence evidence) {
    Map<Integer, Long> latestDone = new HashMap<>();
    done(evidence)
        .forEach(
            history -> latestDone.merge(history.pod().slot(), history.pod().created(), Math::max));
    return history ->
        latestDone.getOrDefault(history.pod().slot(), Long.MIN_VALUE) > history.pod().created();
  }
}
