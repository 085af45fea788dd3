package dev.launch.k8s.internal.tracking;

import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LaunchException;
import dev.launch.RunState;
import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.spec.CleanUps;
import dev.launch.internal.stall.StallTimer;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.rules.Decision;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.k8s.internal.rules.PodStopRules;
import dev.launch.k8s.internal.rules.View;
import dev.launch.k8s.internal.rules.WorkloadRules;
import java.util.concurrent.Future;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the rules about one run, publishes their status, and sees to the step that they ask for. Its
 * scope's lock guards it.
 */
final class RunDriver {
  private static final Logger log = LoggerFactory.getLogger(RunDriver.class);
  private static final Backoff RETRY = new Backoff(1000, 30_000);
  private static final long ASK_AGAIN_MILLIS = 1000;
  private static final long LOG_READERS_MILLIS = 60_000;
  private static final int FAILURES_BEFORE_WARNING = 3;

  /**
   * A run with more pods is wide. Its changes are judged several at once, and outside the lock that
   * other runs need.
   */
  private static final int WIDE = 64;

  /**
   * The rules look at every pod. A pause that grows with the pods keeps their share of the CPU the
   * same.
   */
  private static final int PODS_PER_MILLI_OF_PAUSE = 20;

  private final TrackedRun run;

  @GuardedBy("run.scope")
  private @Nullable Future<?> alarm;

  @GuardedBy("run.scope")
  private long alarmAt;

  @GuardedBy("run.scope")
  private boolean busy;

  @GuardedBy("run.scope")
  private int failures;

  @GuardedBy("run.scope")
  private Decision.@Nullable Step lastDone;

  @GuardedBy("run.scope")
  private String stoppedAtVersion = "";

  @GuardedBy("run.scope")
  private boolean cleanUpBegun;

  @GuardedBy("run.scope")
  private @Nullable StallTimer stallTimer;

  /** Whether a wide run's decision, or the pause after it, is under way. */
  @GuardedBy("run.scope")
  private boolean deciding;

  @GuardedBy("run.scope")
  private boolean changedMeanwhile;

  RunDriver(TrackedRun run) {
    this.run = run;
  }

  private Tracker tracker() {
    return run.scope.tracker;
  }

  /** Called after each change of the evidence, and when the rules said to ask again. */
  void evaluate() {
    synchronized (run.scope) {
      if (deciding) {
        changedMeanwhile = true;
      } else if (run.evidence.podCount() > WIDE && run.hasStatus()) {
        deciding = true;
        tracker().wideRules.execute(this::evaluateWide);
      } else {
        act(judge(run.evidence, run.view()));
      }
    }
  }

  /** What the rules make of the evidence at one time. */
  private record Judgement(
      Decision decision, long now, long runningSince, boolean hasStoppingPods) {}

  /** Returns null for a run that has ended. */
  private @Nullable Judgement judge(Evidence evidence, View view) {
    if (run.hasEnded()) {
      return null;
    }
    Decision decision = WorkloadRules.decide(evidence, view);
    evidence.reported(decision.status().state(), view.now());
    return new Judgement(
        decision,
        view.now(),
        run.logSettings().stallMillis() > 0 ? WorkloadRules.runningSince(evidence) : 0,
        !PodStopRules.stopping(evidence, view.now()).isEmpty());
  }

  private void evaluateWide() {
    Evidence copy;
    View view;
    synchronized (run.scope) {
      changedMeanwhile = false;
      copy = new Evidence(run.evidence);
      view = run.view();
    }
    try {
      Judgement judgement = judge(copy, view);
      synchronized (run.scope) {
        if (judgement != null) {
          run.evidence.reported(judgement.decision().status().state(), judgement.now());
        }
        act(judgement);
        run.scope.releaseIfGone(run);
      }
    } finally {
      tracker().clock.after(copy.podCount() / PODS_PER_MILLI_OF_PAUSE, this::endPause);
    }
  }

  private void endPause() {
    synchronized (run.scope) {
      deciding = false;
      if (changedMeanwhile) {
        askAgain();
      }
    }
  }

  @GuardedBy("run.scope")
  private void act(@Nullable Judgement judgement) {
    if (judgement == null) {
      keepStopped();
    } else {
      follow(judgement);
    }
    if (run.hasEnded() && !run.evidence.hasDeparted() && !cleanUpBegun) {
      cleanUpBegun = true;
      if (CleanUps.deletes(run.workload().cleanUp(), run.status().state() == RunState.FINISHED)) {
        cleanUp(tracker().clock.now() + LOG_READERS_MILLIS);
      }
    }
    run.judged();
  }

  @GuardedBy("run.scope")
  private void follow(Judgement judgement) {
    Decision decision = judgement.decision();
    run.report(decision.status());
    setAlarm(decision.wakeAt(), judgement.now());
    watchLogs(judgement.runningSince());
    if (judgement.hasStoppingPods()) {
      new KubeletCheck(run).schedule();
    }
    if (decision.step() instanceof Decision.CatchUp) {
      run.scope.feeds.catchUp();
    } else if (!(decision.step() instanceof Decision.Nothing)
        && !decision.step().equals(lastDone)) {
      start(decision.step());
    }
  }

  /**
   * Keeps the stall timeout in step with the run, and saves the logs of one that has begun to fail.
   */
  @GuardedBy("run.scope")
  private void watchLogs(long runningSince) {
    if (stallTimer == null && run.logSettings().stallMillis() > 0) {
      stallTimer = new StallTimer(run.logSettings(), new StallHost(run));
    }
    if (stallTimer != null) {
      stallTimer.runningSince(runningSince);
    }
    if (run.evidence.takeSignOfFailure() && !run.hasEnded()) {
      run.lastLogs().capture(run.evidence.currentPods());
    }
  }

  /**
   * Stops an ended run again if someone has resumed it, which can happen to a kind that is stopped
   * by suspending it.
   */
  @GuardedBy("run.scope")
  private void keepStopped() {
    Workload workload = run.workload();
    boolean bySuspending =
        !workload.kind().suspendField().isEmpty() && workload.kind().stopPatch().isEmpty();
    boolean resumed =
        !workload.spec().suspended()
            && !workload.status().hasEnded()
            && !workload.deleting()
            && !run.evidence.hasDeparted();
    if (workload.verdict() != null
        && bySuspending
        && resumed
        && !stoppedAtVersion.equals(workload.resourceVersion())) {
      start(new Decision.StopWorkload());
    }
  }

  @GuardedBy("run.scope")
  private void setAlarm(long at, long now) {
    if (at != alarmAt || alarm == null) {
      if (alarm != null) {
        alarm.cancel(false);
      }
      alarmAt = at;
      alarm = at == 0 ? null : tracker().clock.schedule(at - now, this::onAlarm);
    }
  }

  private void onAlarm() {
    synchronized (run.scope) {
      alarm = null;
      askAgain();
    }
  }

  private void askAgain() {
    run.scope.update(run, evidence -> {});
  }

  /**
   * Has a worker carry out the step, unless one is at work. The rules ask again for a step that did
   * not succeed.
   */
  @GuardedBy("run.scope")
  private void start(Decision.Step step) {
    if (!busy) {
      busy = true;
      String version = run.workload().resourceVersion();
      tracker().workers.execute(() -> carryOut(step, version));
    }
  }

  private void carryOut(Decision.Step step, String version) {
    try {
      if (tracker().backgroundSteps.carryOut(run, step)) {
        synchronized (run.scope) {
          busy = false;
          failures = 0;
          lastDone = step;
          stoppedAtVersion = step instanceof Decision.StopWorkload ? version : stoppedAtVersion;
          askAgain();
        }
      } else {
        freeAfter(ASK_AGAIN_MILLIS);
      }
    } catch (RuntimeException | Error e) {
      failed(e, this::freeAfter);
    }
  }

  private void freeAfter(long millis) {
    tracker()
        .clock
        .after(
            millis,
            () -> {
              synchronized (run.scope) {
                busy = false;
                askAgain();
              }
            });
  }

  /** Deletes the run once its open log streams have finished, or at the deadline. */
  private void cleanUp(long deadline) {
    LongConsumer retry = millis -> tracker().clock.after(millis, () -> cleanUp(deadline));
    if (run.hasLogReaders() && tracker().clock.now() < deadline) {
      retry.accept(ASK_AGAIN_MILLIS);
      return;
    }
    tracker()
        .workers
        .execute(
            () -> {
              try {
                tracker().backgroundControls.delete(run.workload());
              } catch (RuntimeException | Error e) {
                failed(e, retry);
              }
            });
  }

  /**
   * Has a failed step tried again, and warns on the run if it keeps failing. The health of the
   * watches would not show that.
   */
  private void failed(Throwable failure, LongConsumer retryAfter) {
    if (tracker().isClosed()) {
      return;
    }
    if (!(failure instanceof LaunchException)) {
      log.error("A step for run '{}' failed", run.id(), failure);
    }
    synchronized (run.scope) {
      retryAfter.accept(RETRY.millis(++failures));
      boolean lasts = failures == FAILURES_BEFORE_WARNING && run.view().isFresh();
      if (lasts || !Failures.isInconclusive(failure)) {
        String problem = requireNonNullElse(failure.getMessage(), failure.toString());
        run.evidence.warn(problem);
        tracker().warnOnce("write", "Runs are held up by writes that fail. " + problem);
      }
      askAgain();
    }
  }
}
