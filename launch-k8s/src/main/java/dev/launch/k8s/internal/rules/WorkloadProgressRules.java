package dev.launch.k8s.internal.rules;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.KueueWorkload;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.model.WarningEvent;
import dev.launch.k8s.internal.model.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The state of a run that has not ended, and whether it has waited too long to start. */
final class WorkloadProgressRules {
  /** How long a controller gets to react to a pod's end, or to make the first pod. */
  private static final long REACTION_MILLIS = 5000;

  private static final long LONGEST_JOB_BACKOFF_MILLIS = 360_000;

  /** After an outage, the scheduler and the kubelets need time to reconnect as well. */
  private static final long RECOVERY_MILLIS = 30_000;

  /** How long a sidecar gets to end by itself after its main container. */
  private static final long SIDECAR_EXIT_MILLIS = 10_000;

  private final Evidence evidence;
  private final Workload workload;
  private final Workload.Report report;
  private final View view;
  private final List<PodHistory> waiting = new ArrayList<>(0);
  private int running;
  private boolean anyLive;
  private boolean anyStarted;
  private boolean anyRan;
  private boolean windingDown;
  private int endedByThemselves;
  private long lastEnd;
  private long lastCreated;
  private long wakeAt;

  WorkloadProgressRules(Evidence evidence, Workload workload, View view) {
    this.evidence = evidence;
    this.workload = workload;
    this.report = workload.report();
    this.view = view;
    boolean wasRunning = evidence.state == null || evidence.state == RUNNING;
    for (PodHistory history : evidence.pods) {
      Pod pod = history.pod();
      if (history.isWaiting()) {
        waiting.add(history);
      } else if (history.isLive()
          && (pod.isMainRunning() || pod.outlivesFirstContainer())
          && (wasRunning || pod.deletedAt() == 0)) {
        running++;
      } else if (!history.isLive() || pod.isMainDone()) {
        lastEnd = Math.max(lastEnd, history.endedAt());
      }
      anyLive |= history.isLive();
      anyRan |= history.hasRun();
      windingDown |=
          history.isLive()
              && pod.isMainDone()
              && history.hasRun()
              && (wasRunning || pod.deletedAt() == 0);
      endedByThemselves += pod.hasEnded() && history.deletedAt() == 0 && !history.gone() ? 1 : 0;
      anyStarted |= pod.hasStarted();
      lastCreated = Math.max(lastCreated, pod.created());
    }
  }

  Decision decide() {
    RunStatus.Builder paused = paused();
    if (paused != null) {
      return new Decision(StatusDetails.add(paused, evidence), Decision.NOTHING, wakeAt);
    }
    StartBlocker blocker = blocker();
    RunState state = state(blocker);
    RunStatus.Builder status = RunStatus.builder(state);
    boolean starting = state == STARTING || (state == RUNNING && gangIsIncomplete(blocker));
    if (blocker != null && (starting || !waiting.isEmpty())) {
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
    }
    PodFailure stranded = stranded();
    Decision.Step step =
        stranded != null
            ? impose(stranded.toStatus())
            : starting ? giveUp(blocker) : Decision.NOTHING;
    String stuck = stuckOnSidecars();
    RunStatus described =
        StatusDetails.add(stuck == null ? status : status.message(stuck), evidence);
    if (stuck != null) {
      described =
          described.toBuilder()
              .warnings(Stream.concat(described.warnings().stream(), Stream.of(stuck)).toList())
              .build();
    }
    return new Decision(described, step, wakeAt);
  }

  /**
   * Says so if only sidecars run, and work is left. Stopping them would make the controller count
   * their pods as failed.
   */
  private @Nullable String stuckOnSidecars() {
    if (running > 0 || !waiting.isEmpty()) {
      return null;
    }
    for (PodHistory history : evidence.pods) {
      Pod pod = history.pod();
      if (history.isLive()
          && pod.deletedAt() == 0
          && pod.outlivesMainContainer()
          && isPast(lastEnd + SIDECAR_EXIT_MILLIS)) {
        return "The run cannot go on while a sidecar keeps pod "
            + pod.name()
            + " from ending. Make the sidecar an init container with restartPolicy: Always";
      }
    }
    return null;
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
    return "";
  }

  /** No kubelet ever ends a pod on a dead node, and its controller may wait for that for ever. */
  private @Nullable PodFailure stranded() {
    for (PodHistory history : evidence.pods) {
      PodFailure failure =
          history.isLive() && history.pod().killAt() != 0 && cannotGoOnWithout(history.pod())
              ? PodEndRules.of(history)
              : null;
      boolean nodeLost =
          failure != null
              && (failure.cause().equals(Cause.NODE_LOST) || history.pod().unreachableAt() != 0);
      if (nodeLost && isOverdue(history.pod().killAt(), WorkloadRules.UNREACHABLE_MILLIS)) {
        return failure;
      }
    }
    return null;
  }

  private boolean cannotGoOnWithout(Pod pod) {
    if (!workload.kind().is(Trait.GANG)) {
      return report.awaitsPodsEnd();
    }
    if (!pod.hasFixedName() || pod.duty() == Pod.Duty.WATCHES) {
      return false;
    }
    List<PodHistory> staying =
        evidence.pods.stream()
            .filter(history -> !history.gone() && history.pod().killAt() == 0)
            .toList();
    return pod.duty() == Pod.Duty.LEADS
        || staying.size() < report.needed()
        || (staying.stream().noneMatch(PodHistory::isLive)
            && isPast(lastEnd + WorkloadRules.UNREACHABLE_MILLIS));
  }

  private RunStatus.@Nullable Builder paused() {
    KueueWorkload admission = evidence.admission;
    if (admission != null && !admission.active() && (report.suspended() || running == 0)) {
      return RunStatus.builder(SUSPENDED)
          .message(
              admission.message().isEmpty()
                  ? "Its Kueue Workload is deactivated"
                  : admission.message());
    }
    if (admission != null
        && report.suspended()
        && admission.admitted()
        && evidence.state == RUNNING) {
      // Kueue has evicted it, and its Workload will say whether for good.
      return RunStatus.builder(RUNNING);
    }
    if (report.suspended() && (admission != null || workload.isQueueManaged())) {
      String why = admission == null ? "" : admission.message();
      RunStatus.Builder queued =
          RunStatus.builder(QUEUED).message(why.isEmpty() ? "Waiting for Kueue to admit it" : why);
      return why.contains("quota")
          ? queued.cause(Cause.QUOTA)
          : admission != null && admission.preempted()
              ? queued.cause(Cause.HIGHER_PRIORITY)
              : queued;
    }
    if (report.state() == STOPPING) {
      return RunStatus.builder(STOPPING);
    }
    if (report.suspended() || report.state() == SUSPENDED) {
      return RunStatus.builder(SUSPENDED).message(anyLive ? "Its pods are still stopping" : "");
    }
    boolean gated =
        running == 0
            && !waiting.isEmpty()
            && waiting.stream().noneMatch(history -> history.pod().gates().isEmpty());
    return gated
        ? RunStatus.builder(QUEUED).message(PodStartRules.gated(waiting.get(0).pod()))
        : null;
  }

  private RunState state(@Nullable StartBlocker blocker) {
    if (report.state() == null) {
      return requireNonNullElse(evidence.state, running > 0 ? RUNNING : STARTING);
    }
    if (running > 0) {
      return workload.kind().is(Trait.RAY_CLUSTER) && report.state() != RUNNING
          ? STARTING
          : RUNNING;
    }
    if (!waiting.isEmpty() || blocker != null) {
      return STARTING;
    }
    Workload.Manager manager = report.manager();
    if (manager != null
        && evidence.pods.isEmpty()
        && (manager.readyPods() > 0 || manager.anyEnded() || evidence.state == RUNNING)) {
      return RUNNING;
    }
    // Until its controller has counted a pod, nothing says that another is to come.
    boolean uncounted = anyRan && endedByThemselves > report.podsCounted();
    if (report.state() == RUNNING || windingDown || uncounted) {
      return RUNNING;
    }
    boolean justRan =
        evidence.state == RUNNING
            || (anyRan
                && lastCreated
                    >= Math.max(report.since(), evidence.pausedUntil(view.now())) - 1000);
    if (justRan && lastEnd > 0 && !isPast(lastEnd + REACTION_MILLIS)) {
      return RUNNING;
    }
    boolean noPodComes =
        report.state() == QUEUED
            && !anyLive
            && isPast(
                Math.max(lastEnd, Math.max(report.since(), evidence.firstSeenAt))
                    + REACTION_MILLIS);
    return noPodComes ? QUEUED : STARTING;
  }

  private boolean gangIsIncomplete(@Nullable StartBlocker blocker) {
    return workload.kind().is(Trait.GANG)
        && running < report.needed()
        && (!waiting.isEmpty() || (blocker != null && evidence.pods.size() < report.planned()));
  }

  private @Nullable StartBlocker blocker() {
    StartBlocker worst = null;
    for (PodHistory history : evidence.pods) {
      StartBlocker blocker =
          history.isLive()
                  && history.deletedAt() == 0
                  && !history.pod().isMainRunning()
                  && !history.pod().isMainDone()
              ? PodStartRules.of(history)
              : null;
      if (blocker != null && (worst == null || blocker.outlook().compareTo(worst.outlook()) < 0)) {
        worst = blocker;
      }
    }
    return worst != null ? worst : workloadBlocker();
  }

  /** An Event about making pods has been overtaken once a pod has been made since. */
  private @Nullable StartBlocker workloadBlocker() {
    WarningEvent event = evidence.event;
    boolean current =
        event != null && event.at() >= lastCreated + (workload.kind().is(Trait.GANG) ? 0 : 1000);
    return current && event != null ? PodStartRules.of(event) : null;
  }

  private Decision.Step giveUp(@Nullable StartBlocker blocker) {
    if (blocker != null && blocker.outlook() == StartBlocker.Outlook.NEVER_HEALS) {
      return fail(blocker, "");
    }
    long troubledSince =
        evidence.pods.stream()
            .filter(PodHistory::isLive)
            .mapToLong(PodHistory::troubledSince)
            .filter(time -> time > 0)
            .min()
            .orElse(0);
    if (blocker != null
        && blocker.outlook() == StartBlocker.Outlook.MAY_HEAL
        && troubledSince > 0
        && isOverdue(troubledSince, view.graceMillis())) {
      return fail(
          blocker, "Gave up after the grace period of " + view.graceMillis() / 1000 + " s. ");
    }
    long timeout = workload.startTimeoutMillis();
    boolean crashLoop =
        waiting.isEmpty()
            && anyLive
            && !workload.kind().is(Trait.RAY_CLUSTER)
            && workloadBlocker() == null;
    // The cluster's times are rounded down to the second.
    if (timeout > 0 && !crashLoop && isOverdue(waitingSince(blocker) + 1000, timeout)) {
      StartBlocker why =
          blocker != null
              ? blocker
              : new StartBlocker(
                  Cause.START_TIMEOUT,
                  StartBlocker.Outlook.WAITS,
                  waiting.isEmpty() ? noPod() : stillWaiting(waiting.get(0).pod()));
      return fail(why, "Did not start within " + timeout / 1000 + " s. ");
    }
    return Decision.NOTHING;
  }

  private String noPod() {
    Workload.Manager manager = report.manager();
    return manager == null ? "No pod was made." : manager.name() + " reports no pod as ready.";
  }

  private static String stillWaiting(Pod pod) {
    return "Pod "
        + pod.name()
        + pod.containers().stream()
            .filter(container -> container.role() == Pod.Role.INIT && container.isRunning())
            .map(container -> " still runs its init container " + container.name() + ".")
            .findAny()
            .orElse(" is still pending.");
  }

  /** Where the evidence leaves it open, the later time is taken: giving up early costs more. */
  private long waitingSince(@Nullable StartBlocker blocker) {
    long since =
        Math.max(
            Math.max(report.since(), evidence.pausedUntil(view.now())),
            evidence.admission == null ? 0 : evidence.admission.since());
    if (waiting.stream().anyMatch(history -> history.pod().mayHaveBeenGated())) {
      since = Math.max(since, evidence.firstSeenAt); // nothing records when a gate went
    }
    long oldestWaiting =
        waiting.stream().mapToLong(history -> history.pod().created()).min().orElse(0);
    if (anyStarted) {
      long backoff =
          waiting.isEmpty() && blocker == null && workload.kind().isJob()
              ? LONGEST_JOB_BACKOFF_MILLIS
              : 0;
      return Math.max(since, Math.max(oldestWaiting, lastEnd + backoff));
    }
    boolean sawItAll = !report.mayHaveRetried() || evidence.firstSeenAt <= since + REACTION_MILLIS;
    return sawItAll
        ? since
        : Math.max(since, oldestWaiting > 0 ? oldestWaiting : evidence.firstSeenAt);
  }

  private boolean isOverdue(long since, long limit) {
    return isPast(since + limit)
        && isPast(view.watchedFor(view.afterOutage() ? Math.min(limit, RECOVERY_MILLIS) : 1000, 0));
  }

  private boolean isPast(long time) {
    if (view.now() < time) {
      wakeAt = wakeAt == 0 ? time : Math.min(wakeAt, time);
    }
    return view.now() >= time;
  }

  private Decision.Step fail(StartBlocker blocker, String prefix) {
    return impose(
        RunStatus.builder(FAILED).cause(blocker.cause()).message(prefix + blocker.message()));
  }

  private Decision.Step impose(RunStatus.Builder status) {
    return new Decision.RecordVerdict(
        new Verdict(StatusDetails.add(status, evidence), true, null), true, null);
  }
}
