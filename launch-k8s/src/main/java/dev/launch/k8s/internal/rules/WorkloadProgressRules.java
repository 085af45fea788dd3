package dev.launch.k8s.internal.rules;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.k8s.internal.kind.Duty;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.KueueWorkload;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.model.WarningEvent;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.model.WorkloadStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The state of a run that has not ended. */
final class WorkloadProgressRules {
  /** How long a controller gets to react to a pod's end, or to make the first pod. */
  static final long REACTION_MILLIS = 5000;

  /** How long a sidecar gets to end by itself after its main container. */
  private static final long SIDECAR_EXIT_MILLIS = 10_000;

  private final Evidence evidence;
  private final Workload workload;
  private final PodSurvey pods;
  private final View view;

  private WorkloadProgressRules(Evidence evidence, Workload workload, PodSurvey pods, View view) {
    this.evidence = evidence;
    this.workload = workload;
    this.pods = pods;
    this.view = view;
  }

  static Decision decide(Evidence evidence, Workload workload, View view) {
    KueueWorkload admission = evidence.admission;
    if (admission != null && !admission.startFailure().isEmpty()) {
      return new Decision(
          StatusDetails.add(RunStatus.builder(QUEUED), evidence),
          impose(
              RunStatus.builder(FAILED)
                  .cause(Cause.CONFIGURATION)
                  .message(admission.startFailure()),
              evidence),
          0);
    }
    PodSurvey pods = new PodSurvey(evidence);
    RunStatus.Builder paused = WorkloadPauseRules.of(evidence, workload, pods);
    return paused != null
        ? new Decision(StatusDetails.add(paused, evidence), Decision.NOTHING, 0)
        : new WorkloadProgressRules(evidence, workload, pods, view).decide();
  }

  private Decision decide() {
    WorkloadStartRules start = new WorkloadStartRules(evidence, workload, pods, view);
    StartBlocker blocker = start.blocker();
    List<Due<RunState>> states = states(blocker);
    RunState state = requireNonNull(Due.first(states, view.now()));
    boolean starting = state == STARTING || (state == RUNNING && start.gangIsIncomplete(blocker));

    // A Job of many shards that has begun its work does not start anew with each of them.
    boolean betweenShards =
        state == STARTING
            && blocker == null
            && workload.spec().completions().count() > 1
            && !workload.isGang()
            && (evidence.state == RUNNING || pods.endedByThemselves > 0);
    RunStatus.Builder status = RunStatus.builder(betweenShards ? RUNNING : state);
    if (blocker != null && (starting || !pods.waiting.isEmpty())) {
      // Only a verdict is searched for secret values, since that takes a request.
      status.message(
          workload.secrets().isEmpty()
              ? blocker.message()
              : ContainerRules.withoutOutput(blocker.message()));
      if (starting) {
        status.cause(blocker.cause());
      }
    } else if (state == RUNNING) {
      status.message(concern());
    } else if (state == QUEUED && evidence.podGroupWaiting != null) {
      status.message("Waiting for its gang scheduler: " + evidence.podGroupWaiting.message());
    }

    List<Due<String>> sidecars = stuckOnSidecars();
    List<Due<RunStatus.Builder>> ends = new ArrayList<>(waitsForLostNode());
    ends.addAll(missedTimeLimit());
    ends.addAll(lostRank());
    ends.addAll(lostOnlyPod());
    List<Due<StartBlocker>> deadlines = starting ? start.deadlines(blocker) : List.of();
    return new Decision(
        describe(status, Due.first(sidecars, view.now())),
        step(start, Due.first(ends, view.now()), Due.first(deadlines, view.now())),
        Due.next(view.now(), List.of(states, sidecars, ends, deadlines)));
  }

  private RunStatus describe(RunStatus.Builder status, @Nullable String warning) {
    RunStatus described = StatusDetails.add(status, evidence);
    return warning == null
        ? described
        : described.toBuilder()
            .message(warning)
            .warnings(Stream.concat(described.warnings().stream(), Stream.of(warning)).toList())
            .build();
  }

  private Decision.Step step(
      WorkloadStartRules start, RunStatus.@Nullable Builder end, @Nullable StartBlocker overdue) {
    if (end != null) {
      return impose(end, evidence);
    }
    PodFailure looping = WorkloadFailureRules.endlessRestarts(evidence, workload);
    return looping != null
        ? impose(looping.toStatus(), evidence)
        : overdue != null ? impose(start.giveUp(overdue), evidence) : Decision.NOTHING;
  }

  /**
   * Returns when to end a run whose controller has let its time limit pass. The training-operator
   * drops its own timer: see {@code FakeWorkQueue} in
   * https://github.com/kubeflow/trainer/tree/v1.9.4/pkg/common/util
   */
  private List<Due<RunStatus.Builder>> missedTimeLimit() {
    long deadline = workload.status().deadline();
    return deadline == 0
        ? List.of()
        : List.of(
            new Due<>(
                view.overdueAt(deadline, 1000),
                RunStatus.builder(FAILED)
                    .cause(Cause.DEADLINE_EXCEEDED)
                    .message("Its time limit has passed")));
  }

  /**
   * Returns when to end a Job on several nodes that has lost a rank, or is losing one. Its
   * controller stops the others only once that pod has ended, which is too late for a joint save.
   * And it takes a pod that exits 0 for a success.
   */
  private List<Due<RunStatus.Builder>> lostRank() {
    if (!workload.isGang()
        || !workload.kind().is(Trait.COUNTS_PODS)
        || !Objects.equals(workload.spec().pods().backoffLimit(), 0)) {
      return List.of();
    }
    long since = Math.max(workload.status().since(), evidence.pausedUntil(view.now()));
    List<Due<RunStatus.Builder>> ends = new ArrayList<>(0);
    for (PodHistory history : evidence.currentPods()) {
      boolean exitedZero = history.pod().phase().equals("Succeeded");
      boolean leaving =
          history.deletedAt() != 0
              && history.disruption() != null
              && !workload.spec().pods().ignoresSome();
      PodFailure failure =
          (exitedZero || leaving) && history.pod().created() >= since - 1000
              ? PodEndRules.of(history)
              : null;
      if (failure != null
          && leaving
          && failure.blame() == PodFailure.Blame.CLUSTER
          && !anotherFailedBefore(failure)) {
        return List.of(new Due<>(0, failure.toStatus()));
      }
      if (failure != null && exitedZero && failure.at() > since && ends.isEmpty()) {
        ends.add(
            new Due<>(view.overdueAt(history.endedAt(), 2 * REACTION_MILLIS), failure.toStatus()));
      }
    }
    return ends;
  }

  /**
   * Ends a Job whose only pod has been disrupted and has ended. Its controller would do so a second
   * later, since it collects pod events for that long.
   */
  private List<Due<RunStatus.Builder>> lostOnlyPod() {
    if (workload.spec().completions().count() != 1
        || evidence.pods.size() != 1
        || !WorkloadRules.makesNoMorePods(evidence, workload)) {
      return List.of();
    }
    PodHistory only = evidence.pods.get(0);
    PodFailure failure =
        only.pod().hasEnded() && only.disruption() != null && only.deletedAt() != 0
            ? PodEndRules.of(only)
            : null;
    return failure != null && failure.blame() == PodFailure.Blame.CLUSTER
        ? List.of(new Due<>(0, failure.toStatus()))
        : List.of();
  }

  /** The Job then fails by itself, and the rules for its end weigh the two. */
  private boolean anotherFailedBefore(PodFailure interruption) {
    return evidence.currentPods().stream()
        .map(PodEndRules::of)
        .anyMatch(
            other ->
                other != null
                    && other.blame() == PodFailure.Blame.OWN
                    && other.at() <= interruption.at());
  }

  private static Decision.Step impose(RunStatus.Builder end, Evidence evidence) {
    return new Decision.RecordVerdict(
        new Verdict(StatusDetails.add(end, evidence), true, null), true, null);
  }

  /** Returns the states that the run passes through if nothing changes, the latest first. */
  private List<Due<RunState>> states(@Nullable StartBlocker blocker) {
    RunState certain = certainState(blocker);
    if (certain != null) {
      return List.of(new Due<>(0, certain));
    }
    // No pod runs or waits. The controller gets a moment to make the next, or to end the workload.
    WorkloadStatus own = workload.status();
    boolean justRan =
        pods.lastEnd > 0
            && (evidence.state == RUNNING
                || (pods.anyRan
                    && pods.lastCreated
                        >= Math.max(own.since(), evidence.pausedUntil(view.now())) - 1000));
    List<Due<RunState>> states = new ArrayList<>(3);
    long lastEnd =
        evidence.state == RUNNING ? Math.max(pods.lastEnd, evidence.podEndSeenAt) : pods.lastEnd;
    WarningEvent podGroup = evidence.podGroupWaiting;
    boolean queued =
        own.state() == QUEUED
            || (podGroup != null
                && podGroup.at() > pods.lastCreated
                && podGroup.at() >= own.since() - 1000);
    if (queued && !pods.anyLive) {
      states.add(
          new Due<>(
              Math.max(lastEnd, Math.max(own.since(), evidence.firstSeenAt)) + REACTION_MILLIS,
              QUEUED));
    }
    states.add(new Due<>(justRan ? lastEnd + REACTION_MILLIS : 0, STARTING));
    states.add(new Due<>(0, RUNNING));
    return states;
  }

  /** Returns the state if it does not depend on the time, and else null. */
  private @Nullable RunState certainState(@Nullable StartBlocker blocker) {
    WorkloadStatus own = workload.status();
    if (own.state() == null) {
      return requireNonNullElse(evidence.state, pods.running > 0 ? RUNNING : STARTING);
    }
    if (pods.running > 0) {
      return workload.kind().is(Trait.SERVER_PODS) && own.state() != RUNNING ? STARTING : RUNNING;
    }
    if (!pods.waiting.isEmpty() || blocker != null) {
      return STARTING;
    }
    WorkloadStatus.Manager manager = own.manager();
    boolean runsElsewhere =
        manager != null
            && evidence.pods.isEmpty()
            && (manager.readyPods() > 0 || manager.anyEnded() || evidence.state == RUNNING);
    // Until its controller has counted a pod, nothing says that another is to come.
    boolean uncounted = pods.anyRan && own.counts().lagBehind(pods.endedByThemselves);
    return runsElsewhere
            || own.state() == RUNNING
            || pods.windingDown
            || uncounted
            || pods.allSucceeded(workload)
        ? RUNNING
        : null;
  }

  /**
   * Returns a warning if only sidecars run, and work is left. We do not stop them, since the
   * controller would count their pods as failed.
   */
  private List<Due<String>> stuckOnSidecars() {
    if (pods.running > 0 || !pods.waiting.isEmpty()) {
      return List.of();
    }
    for (PodHistory history : evidence.pods) {
      Pod pod = history.pod();
      if (history.isLive() && pod.deletedAt() == 0 && pod.outlivesMainContainer()) {
        return List.of(
            new Due<>(
                pods.lastEnd + SIDECAR_EXIT_MILLIS,
                "The run cannot go on while a sidecar keeps pod "
                    + pod.name()
                    + " from ending. Make the sidecar an init container with restartPolicy: Always"));
      }
    }
    return List.of();
  }

  /** Says what may keep a running run from ever ending. */
  private String concern() {
    for (PodHistory history : evidence.pods) {
      Pod pod = history.pod();
      if (history.isLive() && pod.unreachableAt() != 0) {
        return "Pod " + pod.name() + " is on node " + pod.node() + ", which cannot be reached";
      }
      if (history.isLive() && pod.outlivesFirstContainer()) {
        return "Container "
            + pod.mainContainer().name()
            + " of pod "
            + pod.name()
            + " has ended, and others go on. If they are sidecars, set mainContainer";
      }
    }
    return pods.describeFailedPod(workload);
  }

  /**
   * Returns when to end a run whose controller waits for a deleted pod on a dead node. No kubelet
   * will ever end that pod:
   * https://kubernetes.io/docs/tasks/run-application/force-delete-stateful-set-pod/#delete-pods
   */
  private List<Due<RunStatus.Builder>> waitsForLostNode() {
    List<Due<RunStatus.Builder>> lost = new ArrayList<>(0);
    for (PodHistory history : evidence.pods) {
      Pod pod = history.pod();
      PodFailure failure = history.isLive() && pod.killAt() != 0 ? PodEndRules.of(history) : null;
      if (failure != null
          && (failure.cause().equals(Cause.NODE_LOST) || pod.unreachableAt() != 0)) {
        missedFrom(pod)
            .ifPresent(
                from ->
                    lost.add(
                        new Due<>(
                            Math.max(
                                from,
                                view.overdueAt(pod.killAt(), PodStopRules.UNREACHABLE_MILLIS)),
                            failure.toStatus())));
      }
    }
    return lost;
  }

  /** Returns from when the run cannot go on without this pod, or nothing if it can. */
  private OptionalLong missedFrom(Pod pod) {
    if (!workload.kind().is(Trait.GANG)) {
      return workload.spec().pods().replacedOnlyWhenEnded()
          ? OptionalLong.of(0)
          : OptionalLong.empty();
    }
    if (!pod.hasFixedName() || pod.duty() == Duty.WATCHES) {
      return OptionalLong.empty();
    }

    if (pod.duty() == Duty.LEADS || !workload.spec().gang().canDoWith(pods.staying)) {
      return OptionalLong.of(0);
    }
    return pods.anyStayingLive
        ? OptionalLong.empty()
        : OptionalLong.of(pods.lastEnd + PodStopRules.UNREACHABLE_MILLIS);
  }
}
