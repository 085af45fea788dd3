package dev.launch.agent;

import dev.launch.LaunchException;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.queue.History;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.StopRequest;
import dev.launch.internal.queue.Store;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Failures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets a held item its run: submits the attempt, or attaches to it. Where that gives no run, it
 * puts the item off or ends it. One worker at a time calls it.
 */
final class AttemptStarter {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  private final HeldItem item;
  private final RunnerLane lane;
  private final Store store;
  private final AgentSettings settings;
  private final long claimedAt;
  private boolean submitSent;
  private boolean mayExist;
  private boolean lost;

  AttemptStarter(HeldItem item, RunnerLane lane, HeldItem.Context context) {
    this.item = item;
    this.lane = lane;
    store = context.queue().store;
    settings = context.settings();
    claimedAt = settings.nanoTime().getAsLong();
  }

  /**
   * Returns whether the run may be older than this lease, so that things may have happened to it
   * unseen.
   */
  boolean tookOver() {
    return mayExist;
  }

  /**
   * Returns whether the attempt had a run, which can no longer be found. The item is then still
   * held.
   */
  boolean isLost() {
    return lost;
  }

  /**
   * Leaves unreadable progress as it is, for someone to mend. A cancel must then try each attempt's
   * run.
   */
  void setAside(LaunchException unreadable) {
    log.warn("Item '{}' is set aside. {}", item.lease().id(), unreadable.getMessage());
    StopRequest stop = item.stop();
    boolean stopped = stop != null && !lane.isPaused() && cancelEveryAttempt(stop);
    item.releaseUnchanged(
        stopped ? ItemState.STOPPED : ItemState.WAITING,
        Durations.max(settings.pollInterval(), Duration.ofMillis(settings.backoff().capMillis())));
  }

  /** Returns false if a run may go on. */
  private boolean cancelEveryAttempt(StopRequest stop) {
    List<SubmittedRun> found = new ArrayList<>();
    try {
      for (int attempt = 1; attempt <= Math.min(settings.maxRetries(), 100) + 1; attempt++) {
        lane.runner().find(Attempts.spec(item.row(), new History(), attempt)).ifPresent(found::add);
      }
      found.forEach(stop::cancel);
      return true;
    } catch (RuntimeException e) {
      log.warn("Cannot cancel the runs of item '{}'", item.lease().id(), e);
      return found.isEmpty() && !Failures.isInconclusive(e);
    }
  }

  @Nullable SubmittedRun obtainRun(Progress progress) {
    boolean mayHaveStalled =
        settings.nanoTime().getAsLong() - claimedAt > settings.lease().toNanos() / 2;
    if (mayHaveStalled && store.renew(List.of(item.lease()), settings.lease()).isEmpty()) {
      item.drop();
      return null;
    }
    String group = groupState(progress);
    boolean mayStart = item.stop() == null && group.equals(Store.GROUP_RUNNING);
    mayExist = submitSent || progress.mayBeSubmitted(item.row());
    if (!mayExist) {
      progress.unsent(item.lease());
    }
    if (mayStart || mayExist) {
      if (lane.isPaused()) {
        progress.warn(lane.problem());
        item.release(
            progress.run == null ? ItemState.WAITING : ItemState.RUNNING,
            progress,
            hasChoice(progress) ? Duration.ZERO : lane.pauseLeft());
        return null;
      }
      if (!mayExist && !prepare(progress)) {
        return null;
      }
      try {
        SubmittedRun run = askRunner(progress, mayStart);
        lane.answered();
        if (run != null) {
          return run;
        }
      } catch (RuntimeException | Error e) {
        refused(progress, e, mayStart);
        return null;
      }
    }
    lost = progress.run != null;
    if (!lost) {
      boolean paused = item.stop() == null && group.equals(Store.GROUP_PAUSED);
      item.release(
          paused ? ItemState.WAITING : ItemState.STOPPED, progress, settings.pollInterval());
    }
    return null;
  }

  private boolean hasChoice(Progress progress) {
    return item.row().placement().runners().size() > 1 && progress.runner == null;
  }

  /**
   * Returns the state of the item's group if that can still keep it from starting, which is until
   * its first run.
   */
  private String groupState(Progress progress) {
    boolean putOff =
        !item.row().group().isEmpty() && item.lease().number() > 1 && progress.attempt == 1;
    return putOff
        ? store.groupState(item.row().group()).orElse(Store.GROUP_RUNNING)
        : Store.GROUP_RUNNING;
  }

  /**
   * Does what must come before an attempt's first submit. Returns false if the item is no longer
   * held.
   */
  private boolean prepare(Progress progress) {
    LogStore logs = settings.logs();
    if (logs != null && item.lease().generation() > 0 && progress.history.attempts.isEmpty()) {
      logs.delete(item.lease().id());
    } // those of a deleted item with this id
    if (!hasChoice(progress)) {
      return true;
    }
    try {
      // A submit that gets no answer ties the attempt to its runner. A read that gets none does
      // not.
      lane.probe(Attempts.spec(item.row(), progress.history, progress.attempt));
    } catch (RuntimeException | Error e) {
      refused(progress, e, true);
      return false;
    }
    progress.runner = lane.name();
    return item.save(ItemState.RUNNING, progress);
  }

  private @Nullable SubmittedRun askRunner(Progress progress, boolean mayStart) {
    Runner runner = lane.runner();
    if (progress.run != null) {
      return runner.attach(RunRef.parse(progress.run)).orElse(null);
    }
    RunSpec spec = Attempts.spec(item.row(), progress.history, progress.attempt);
    if (!mayStart) {
      Optional<SubmittedRun> found = runner.find(spec);
      // One that is to go on is submitted again, which completes a submit that broke off.
      return found.isPresent() && item.stop() == null ? runner.submit(spec) : found.orElse(null);
    }
    if (spec.manifest().isPresent()) {
      // The earlier attempt has the names of the manifest's other documents.
      earlierRunHere(progress)
          .map(RunRef::parse)
          .flatMap(runner::attach)
          .ifPresent(SubmittedRun::delete);
    }
    submitSent = true;
    progress.unsentAtLease = -1;
    try {
      return runner.submit(spec);
    } catch (LaunchException e) {
      if (!mayExist
          && (e.reason() == LaunchException.Reason.QUOTA
              || e.reason() == LaunchException.Reason.FORBIDDEN)
          && isAbsent(spec)) {
        progress.unsent(item.lease());
      }
      if (!mayExist || Failures.isInconclusive(e)) {
        throw e;
      }
      // A policy or a right may have changed since an earlier submit, whose answer was lost, made
      // the run.
      return runner.find(spec).orElseThrow(() -> e);
    }
  }

  /**
   * Returns the last run on this runner. One that an agent of release 0.1.0 submitted is not in the
   * history.
   */
  private Optional<String> earlierRunHere(Progress progress) {
    return progress.earlierRun != null
            && progress.history.attempts.stream()
                .noneMatch(entry -> entry.run.equals(progress.earlierRun))
        ? Optional.of(progress.earlierRun)
        : progress.history.attempts.stream()
            .filter(entry -> entry.runner.equals(lane.name()))
            .map(entry -> entry.run)
            .reduce((earlier, later) -> later);
  }

  /**
   * Returns whether a refused submit is known to have left no run, so that the item takes no room
   * and may go elsewhere.
   */
  private boolean isAbsent(RunSpec spec) {
    try {
      return lane.runner().find(spec).isEmpty();
    } catch (LaunchException unknown) {
      return false;
    }
  }

  /** Only a fault of the item itself fails it, and only while it has no run. */
  private void refused(Progress progress, Throwable failure, boolean mayStart) {
    if (failure instanceof Error
        || (failure instanceof LaunchException known && known.isRunnerFault())) {
      lane.pause(failure);
      progress.warn(lane.problem());
      if (hasChoice(progress)) {
        item.release(ItemState.WAITING, progress, Duration.ZERO);
      } else {
        // The next try is another item's, in case the trouble is only this one's after all.
        item.putOff(progress, lane.pauseLeft().plus(settings.pollInterval()));
      }
    } else if (Failures.isInconclusive(failure) || progress.run != null) {
      item.putOff(progress, Failures.describe(failure));
    } else if (!mayStart && item.stop() != null) {
      progress.warn(
          "Its run, if there is one, cannot be found to cancel it: " + Failures.describe(failure));
      item.release(ItemState.STOPPED, progress, Duration.ZERO);
    } else {
      boolean badSpec =
          failure instanceof LaunchException known
              && (known.reason() == LaunchException.Reason.INVALID
                  || known.reason() == LaunchException.Reason.UNSUPPORTED);
      Attempts.fail(
          progress, badSpec ? QueueItem.Stage.VALIDATION : QueueItem.Stage.SUBMIT, failure);
      item.release(ItemState.FAILED, progress, Duration.ZERO);
    }
  }
}
