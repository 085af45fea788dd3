package dev.launch.k8s.internal.rules;

import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.LOST;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.STOPPING;
import static java.util.Objects.requireNonNull;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Stall;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.model.WorkloadSpec;
import dev.launch.k8s.internal.model.WorkloadStatus;
import dev.launch.k8s.internal.rules.Decision.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decides a run's status, as a pure function. The workload's own status says whether it has ended,
 * its pods say why, and Events only explain. The rules have three levels, and each asks only those
 * below it: workload, pod, container.
 */
public final class WorkloadRules {
  /** How long the pod watch gets to explain an end that the workload's watch has shown. */
  static final long EXPLANATION_MILLIS = 3000;

  /** How long we wait to hear that pods in another cluster have stopped. */
  private static final long REMOTE_STOP_MILLIS = 60_000;

  /** How long the runner that found a stall gets to explain it, before any other records it. */
  private static final long STACKS_MILLIS = 90_000;

  private final Evidence evidence;
  private final Workload workload;
  private final View view;

  private WorkloadRules(Evidence evidence, Workload workload, View view) {
    this.evidence = evidence;
    this.workload = workload;
    this.view = view;
  }

  public static Decision decide(Evidence evidence, View view) {
    return new WorkloadRules(evidence, requireNonNull(evidence.workload), view).decide();
  }

  /** Returns the verdict for a cancellation. */
  public static Verdict cancelled(Evidence evidence, String reason, @Nullable Long graceSeconds) {
    return new Verdict(
        StatusDetails.add(
            RunStatus.builder(STOPPED).cause(Cause.CANCELLED).message(reason), evidence),
        true,
        graceSeconds);
  }

  /** Returns the verdict on a run that its host or its stall timeout ends. */
  public static Verdict failed(Evidence evidence, Cause cause, String message) {
    return new Verdict(
        StatusDetails.add(
            RunStatus.builder(RunState.FAILED).cause(cause).message(message), evidence),
        true,
        null);
  }

  /**
   * Returns since when the stall timeout counts, which is the latest start of a main container, or
   * 0 if it does not.
   */
  public static long runningSince(Evidence evidence) {
    Workload workload = requireNonNull(evidence.workload);
    if (evidence.state != RunState.RUNNING
        || evidence.verdict != null
        || evidence.stall != null
        || workload.status().hasEnded()) {
      return 0;
    }
    long since = 0;
    int running = 0;
    for (PodHistory history : evidence.pods) {
      if (history.isWaiting() && workload.needsEveryPod()) {
        return 0;
      }
      if (history.isLive()
          && (history.pod().isMainRunning() || history.pod().outlivesFirstContainer())) {
        since =
            Math.max(
                since,
                Math.max(history.pod().created(), history.pod().mainContainer().runningSince()));
      }
      running += history.gone() ? 0 : 1;
    }

    return since == 0 || (workload.needsEveryPod() && workload.spec().gang().plansMoreThan(running))
        ? 0
        : since;
  }

  public static Verdict namespaceDeleted(Evidence evidence) {
    return new Verdict(
        StatusDetails.add(
            RunStatus.builder(STOPPED).cause(Cause.DELETED).message("Its namespace was deleted"),
            evidence),
        false,
        null);
  }

  private Decision decide() {
    if (evidence.verdict != null) {
      return enforce(evidence.verdict);
    }
    if (evidence.stall != null) {
      return afterStall(evidence.stall);
    }
    boolean ended = workload.status().hasEnded() && !evidence.deletedFirst;
    RunStatus.Builder ofMains = WorkloadSuccessRules.ofMainContainers(evidence, workload);
    if (ofMains != null) {
      return record(
          new Verdict(StatusDetails.add(ofMains, evidence), !ended, null),
          !workload.kind().is(Trait.COUNTS_PODS),
          null);
    }
    if (ended) {
      return conclude();
    }
    if (workload.deleting() || evidence.departure == Evidence.Departure.DELETED) {
      return imposeUnrecorded(RunStatus.builder(STOPPED).cause(Cause.DELETED), " was deleted");
    }
    if (evidence.departure == Evidence.Departure.VANISHED) {
      return imposeUnrecorded(
          RunStatus.builder(LOST).cause(Cause.UNKNOWN), " vanished while it could not be watched");
    }
    Decision progress = WorkloadProgressRules.decide(evidence, workload, view);
    List<Pod> keptAlive = keptAliveBySidecars(false);
    return keptAlive.isEmpty() || !(progress.step() instanceof Decision.Nothing)
        ? progress
        : new Decision(progress.status(), new Decision.StopSidecars(keptAlive), progress.wakeAt());
  }

  /** Printing their stacks ends the ranks, so however the workload then ends, it had stalled. */
  private Decision afterStall(Stall stall) {
    long due = evidence.stacksPrinted ? 0 : stall.at() + STACKS_MILLIS;
    return view.now() < due
        ? new Decision(inBetween(true), Decision.NOTHING, due)
        : new Decision(
            inBetween(true),
            new Decision.RecordVerdict(
                failed(evidence, Cause.STALLED, stall.message()), false, null),
            0);
  }

  private Decision imposeUnrecorded(RunStatus.Builder status, String what) {
    return enforce(
        new Verdict(
            StatusDetails.add(
                status.message(workload.kind().kind() + " " + workload.name() + what), evidence),
            false,
            null));
  }

  /**
   * Returns the pods in which only sidecars still run. Once we end one whose main container failed,
   * its controller retries or fails as usual.
   */
  private List<Pod> keptAliveBySidecars(boolean succeeded) {
    if (!workload.kind().is(Trait.MAIN_DECIDES)) {
      return List.of();
    }
    List<Pod> keptAlive = new ArrayList<>(0);
    for (PodHistory history : evidence.pods) {
      Pod pod = history.pod();
      if (history.isLive()
          && pod.deletedAt() == 0
          && pod.isMainDone()
          && pod.mainDecides()
          && ContainerRules.succeeded(pod.mainContainer()) == succeeded) {
        keptAlive.add(pod);
      }
    }
    return keptAlive;
  }

  private Decision conclude() {
    WorkloadEndRules.Outcome outcome = WorkloadEndRules.of(evidence, workload);
    long settledAt = view.watchedFor(EXPLANATION_MILLIS, evidence.endSeenAt);
    boolean settled = view.now() >= settledAt;
    List<Pod> live = livePods();
    if (!live.isEmpty()) {
      // We delete the pods that the controller may leave, after a moment in which one may still
      // show the cause.
      boolean ours =
          settled && (!workload.kind().is(Trait.STOPS_OWN_PODS) || evidence.hasDeparted());
      return settled
          ? awaitPods(live, ours, null)
          : waitUntil(settledAt, live.stream().anyMatch(pod -> pod.deletedAt() != 0));
    }
    if (!outcome.complete() && !settled) {
      return waitUntil(settledAt, false);
    }
    RunStatus status = StatusDetails.add(outcome.status(), evidence);
    // A plain success is not recorded, since any JVM can read it from the workload alone.
    boolean plain =
        outcome.complete()
            && workload.kind().is(Trait.COUNTS_PODS)
            && status.state() == FINISHED
            && status.interruptions() == 0
            && status.warnings().isEmpty()
            && !KubeletEvents.mayHideAKill(evidence);
    return plain
        ? publish(status)
        : record(new Verdict(status, false, null), !outcome.complete(), outcome.culprit());
  }

  private Decision waitUntil(long settledAt, boolean stopping) {
    long overdueAt = settledAt - EXPLANATION_MILLIS / 2;
    boolean overdue = view.now() >= overdueAt;
    return new Decision(
        inBetween(stopping),
        overdue ? new Decision.CatchUp() : Decision.NOTHING,
        overdue ? settledAt : overdueAt);
  }

  private Decision record(Verdict verdict, boolean checkView, PodFailure.@Nullable Source culprit) {
    return new Decision(
        inBetween(false), new Decision.RecordVerdict(verdict, checkView, culprit), 0);
  }

  /**
   * Stops whatever still runs, and only then publishes the verdict, so that nothing goes on after a
   * final status.
   */
  private Decision enforce(Verdict verdict) {
    List<Pod> sidecars =
        verdict.status().state() == FINISHED ? keptAliveBySidecars(true) : List.of();
    if (!sidecars.isEmpty()) {
      return new Decision(inBetween(true), new Decision.StopSidecars(sidecars), 0);
    }
    if (verdict.imposed()
        && !evidence.hasDeparted()
        && !workload.deleting()
        && !workload.status().hasEnded()) {
      if (evidence.stopSentAt == 0) {
        return new Decision(inBetween(true), new Decision.StopWorkload(), 0);
      }
      // Until its controller has seen the stop, it may still make a pod.
      long seenAt =
          view.watchedFor(
              workload.kind().is(Trait.STOPS_OWN_PODS) ? EXPLANATION_MILLIS : 1000,
              evidence.stopSentAt);
      boolean noMorePods =
          verdict.status().state() == RunState.PREEMPTED && makesNoMorePods(evidence, workload);
      if (view.now() < seenAt && livePods().isEmpty() && !noMorePods) {
        return new Decision(inBetween(true), Decision.NOTHING, seenAt);
      }
      WorkloadStatus.Manager manager = workload.status().manager();
      long stoppedBy = evidence.stopSentAt + REMOTE_STOP_MILLIS;
      if (manager != null
          && manager.readyPods() > 0
          && !workload.spec().suspended()
          && view.now() < stoppedBy) {
        return new Decision(inBetween(true), Decision.NOTHING, stoppedBy);
      }
    }
    List<Pod> live = livePods();
    if (!live.isEmpty() || (!view.isFresh() && !evidence.hasDeparted())) {
      return awaitPods(live, true, verdict.graceSeconds());
    }
    return publish(verdict.status());
  }

  /** Returns whether a Job has made all its pods since it was last resumed, and replaces none. */
  static boolean makesNoMorePods(Evidence evidence, Workload workload) {
    WorkloadSpec spec = workload.spec();
    return workload.kind().is(Trait.COUNTS_PODS)
        && Objects.equals(spec.pods().backoffLimit(), 0)
        && !spec.pods().ignoresSome()
        && !spec.completions().independent()
        && evidence.pods.stream()
                .filter(history -> history.pod().created() >= workload.status().since() - 1000)
                .count()
            >= spec.completions().count();
  }

  private Decision awaitPods(List<Pod> live, boolean delete, @Nullable Long graceSeconds) {
    List<Pod> toDelete = delete ? PodStopRules.toDelete(live, graceSeconds) : List.of();
    Step step =
        toDelete.isEmpty() ? Decision.NOTHING : new Decision.DeletePods(toDelete, graceSeconds);
    return new Decision(inBetween(true), step, PodStopRules.wakeAt(live, evidence, view));
  }

  private List<Pod> livePods() {
    return PodStopRules.awaited(evidence, workload, view);
  }

  private RunStatus inBetween(boolean stopping) {
    return StatusDetails.add(
        RunStatus.builder(stopping || evidence.state == null ? STOPPING : evidence.state),
        evidence);
  }

  private Decision publish(RunStatus verdict) {
    return new Decision(
        verdict.toBuilder().pods(StatusDetails.pods(evidence, true)).build(), Decision.NOTHING, 0);
  }
}
