package dev.launch.k8s.internal.rules;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.rules.Ending.Blame;
import dev.launch.k8s.internal.rules.Outcomes.Outcome;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells a real success from one that only looks so, because an interrupted pod exited with 0. */
final class Successes {
  private Successes() {}

  private static RunStatus.Builder finished() {
    return RunStatus.builder(RunState.FINISHED).exitCode(0);
  }

  private static boolean didItsWork(PodHistory history) {
    return exitedZero(history) && Endings.of(history) == null;
  }

  private static boolean exitedZero(PodHistory history) {
    return history.pod().phase().equals("Succeeded")
        || Exits.succeeded(history.pod().mainContainer());
  }

  private static List<PodHistory> done(Evidence evidence) {
    return evidence.pods.stream().filter(Successes::didItsWork).toList();
  }

  /** Returns how many of a Job's completions are done. An index that ran twice counts once. */
  private static long count(Evidence evidence, Workload job) {
    List<PodHistory> done = done(evidence);
    return job.report().indexed()
        ? done.stream().map(history -> history.pod().slot()).distinct().count()
        : done.size();
  }

  /**
   * With an ordinary sidecar, a pod whose work is done stays Running or fails with the sidecar, so
   * its controller never sees the success. Returns null while there is work left.
   */
  static RunStatus.@Nullable Builder ofMainContainers(Evidence evidence, Workload workload) {
    if (!workload.kind().is(Trait.MAIN_DECIDES)
        || evidence.pods.stream()
            .noneMatch(history -> history.pod().mainDecides() && history.pod().isMainDone())) {
      return null;
    }
    List<PodHistory> current = evidence.currentPods();
    if (!workload.kind().isJob()) {
      return gangIsDone(current) ? ofPeers(evidence, workload).status() : null;
    }
    boolean done =
        count(evidence, workload) >= workload.report().needed()
            && current.stream()
                .allMatch(history -> !history.isLive() || history.pod().isMainDone());
    return done ? finished() : null;
  }

  private static boolean gangIsDone(List<PodHistory> pods) {
    Pod.Duty duty =
        pods.stream().anyMatch(history -> history.pod().duty() == Pod.Duty.LEADS)
            ? Pod.Duty.LEADS
            : Pod.Duty.WORKS;
    List<PodHistory> deciding =
        pods.stream().filter(history -> history.pod().duty() == duty).toList();
    long doneAt = deciding.stream().mapToLong(PodHistory::endedAt).max().orElse(0);
    return !deciding.isEmpty()
        && deciding.stream().allMatch(Successes::didItsWork)
        && pods.stream()
            .map(Endings::of)
            .noneMatch(
                ending -> ending != null && ending.blame() == Blame.OWN && ending.at() <= doneAt);
  }

  static Outcome read(Evidence evidence, Workload workload) {
    if (workload.kind().is(Trait.RAY_CLUSTER)) {
      return new Outcome(finished(), true, null);
    }
    Ending outOfMemory = outOfMemory(evidence, workload);
    if (outOfMemory != null) {
      return new Outcome(outOfMemory.toStatus(), true, outOfMemory.source());
    }
    boolean byCount =
        workload.kind().isJob() && !workload.report().reason().equals("SuccessPolicy");
    return byCount ? ofCompletions(evidence, workload) : ofPeers(evidence, workload);
  }

  /**
   * Returns the end of a pod that its controller counted as a success, though it was killed for its
   * use of memory.
   */
  private static @Nullable Ending outOfMemory(Evidence evidence, Workload workload) {
    for (PodHistory history : evidence.pods) {
      Ending ending =
          history.pod().phase().equals("Succeeded") && history.pod().duty() != Pod.Duty.WATCHES
              ? Endings.of(history)
              : null;
      if (ending != null && ending.cause().equals(Cause.OUT_OF_MEMORY)) {
        boolean doneByOthers =
            workload.kind().isJob()
                ? count(evidence, workload) >= workload.report().needed()
                : wasRedone(history, evidence);
        if (!doneByOthers) {
          return ending;
        }
      }
    }
    return null;
  }

  private static Outcome ofCompletions(Evidence evidence, Workload job) {
    if (count(evidence, job) >= job.report().needed()) {
      return new Outcome(finished(), true, null);
    }
    for (PodHistory history : evidence.pods) {
      Ending ending = cutShort(history);
      // A Job does not count the pods that it stopped when it was suspended.
      boolean doneAgain =
          job.report().indexed()
              ? wasRedone(history, evidence)
              : ending != null
                  && ending.blame() == Blame.DELETION
                  && ending.at() < job.report().since();
      if (ending != null && !doneAgain) {
        return new Outcome(ending.toStatus(), false, null);
      }
    }
    return new Outcome(finished(), false, null);
  }

  private static Outcome ofPeers(Evidence evidence, Workload workload) {
    List<PodHistory> done = done(evidence);
    boolean gang = workload.kind().is(Trait.GANG);
    long lastDone = done.stream().mapToLong(PodHistory::endedAt).max().orElse(0);
    long wentOnWithoutIt = gang ? Culprits.SAME_INCIDENT_MILLIS : 0;
    for (PodHistory history : gang ? evidence.pods : evidence.currentPods()) {
      Ending ending =
          workload.needsEveryPod() && wasTakenFirst(history, lastDone)
              ? Endings.of(history)
              : cutShort(history);
      if (ending == null || (gang && wasRedone(history, evidence))) {
        continue;
      }
      boolean tidiedUp =
          ending.blame() == Blame.DELETION
              && (!done.isEmpty() || ending.at() >= Culprits.endedAt(evidence, workload));
      boolean leftBehind =
          done.isEmpty()
              ? !evidence.currentPods().contains(history)
              : lastDone >= history.endedAt() + wentOnWithoutIt;
      if (!tidiedUp && !leftBehind) {
        return new Outcome(ending.toStatus(), false, null);
      }
    }
    return new Outcome(finished(), !workload.kind().isJob() && !done.isEmpty(), null);
  }

  /** Ranks may save and exit with 0 when they lose a peer, however that peer ends. */
  private static boolean wasTakenFirst(PodHistory history, long othersDoneAt) {
    Ending ending =
        history.pod().duty() == Pod.Duty.WATCHES || !history.hasRun() ? null : Endings.of(history);
    return ending != null
        && ending.blame() == Blame.CLUSTER
        && othersDoneAt > 0
        && ending.at() <= othersDoneAt;
  }

  /** Returns how a pod was interrupted, if it then exited with 0. */
  private static @Nullable Ending cutShort(PodHistory history) {
    Ending ending = exitedZero(history) ? Endings.of(history) : null;
    return ending == null || ending.blame() == Blame.OWN ? null : ending;
  }

  private static boolean wasRedone(PodHistory history, Evidence evidence) {
    return evidence.pods.stream()
        .anyMatch(
            later ->
                later.pod().slot() == history.pod().slot()
                    && later.pod().created() > history.pod().created()
                    && didItsWork(later));
  }
}
