package dev.launch.agent;

import static java.util.Objects.requireNonNullElse;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.PodSummary;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.format.StatusJson;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.StopRequest;
import dev.launch.internal.queue.Store;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Failures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a held item from its submit to its end. Each step starts from what is stored, so it can be
 * taken again after a fault, here or by another agent. One worker at a time calls it.
 */
final class ItemSteps {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);
  private static final String CANCEL_REASON = "Cancelled through the queue";

  /** What an attempt's end means for its item. */
  private record Outcome(ItemState state, Progress progress, RunStatus status) {}

  private final HeldItem item;
  private final RunnerLane lane;
  private final Store store;
  private final AgentSettings settings;
  private final Executor callbacks;
  private final long claimedAt;
  private @Nullable SubmittedRun run;
  private boolean submitSent;
  private boolean following;
  private @Nullable StopRequest stopSent;
  private @Nullable CompletableFuture<Outcome> outcome;

  ItemSteps(HeldItem item, RunnerLane lane, HeldItem.Context context) {
    this.item = item;
    this.lane = lane;
    store = context.queue().store;
    settings = context.settings();
    callbacks = context.callbacks();
    claimedAt = settings.nanoTime().getAsLong();
  }

  void next() {
    if (outcome != null) {
      if (outcome.isDone()) {
        concludeOrPutOff(outcome);
      }
      return;
    }
    Progress progress;
    try {
      progress = Progress.parse(item.row().progress());
    } catch (LaunchException e) {
      setAside(e);
      return;
    }
    if (run == null) {
      obtainRun(progress);
    }
    if (run != null) {
      follow(run, progress);
    }
  }

  /**
   * Leaves unreadable progress as it is, for someone to mend. A cancel must then try each attempt's
   * run.
   */
  private void setAside(LaunchException unreadable) {
    log.warn("Item '{}' is set aside. {}", item.lease().id(), unreadable.getMessage());
    StopRequest stop = item.stop();
    boolean stopped = stop != null && !lane.isPaused() && cancelEveryAttempt(stop);
    item.release(
        stopped ? ItemState.STOPPED : ItemState.WAITING,
        item.row().progress(),
        Durations.max(settings.pollInterval(), Duration.ofMillis(settings.backoff().capMillis())));
  }

  /** Returns false if a run may go on. */
  private boolean cancelEveryAttempt(StopRequest stop) {
    List<SubmittedRun> found = new ArrayList<>();
    try {
      for (int attempt = 1; attempt <= Math.min(settings.maxRetries(), 100) + 1; attempt++) {
        lane.runner().find(Attempts.spec(item.row(), attempt)).ifPresent(found::add);
      }
      found.forEach(each -> each.cancel(CANCEL_REASON, stop.graceFor(each)));
      return true;
    } catch (RuntimeException e) {
      log.warn("Cannot cancel the runs of item '{}'", item.lease().id(), e);
      return found.isEmpty() && !Failures.isInconclusive(e);
    }
  }

  /**
   * Submits the attempt or attaches to it. If that gives no run, the item has been put off or
   * ended.
   */
  private void obtainRun(Progress progress) {
    boolean mayHaveStalled =
        settings.nanoTime().getAsLong() - claimedAt > settings.lease().toNanos() / 2;
    if (mayHaveStalled && store.renew(List.of(item.lease()), settings.lease()).isEmpty()) {
      item.drop();
      return;
    }
    String group = groupState(progress);
    boolean mayStart = item.stop() == null && group.equals(Store.GROUP_RUNNING);
    boolean mayExist = submitSent || progress.mayBeSubmitted(item.lease());
    if (!mayExist) {
      progress.unsentAtLease = item.lease().number();
    }
    if (mayStart || mayExist) {
      if (lane.isPaused()) {
        progress.warn(lane.problem());
        item.release(
            progress.run == null ? ItemState.WAITING : ItemState.RUNNING,
            progress.toJson(),
            lane.pauseLeft());
        return;
      }
      try {
        run = askRunner(progress, mayStart, mayExist);
        lane.answered();
      } catch (RuntimeException | Error e) {
        refused(progress, e, mayStart);
        return;
      }
    }
    if (run != null) {
      item.enter(RunnerLane.Phase.RUNNING);
    } else if (progress.run != null) {
      judge(
          progress,
          RunStatus.builder(RunState.LOST)
              .cause(Cause.UNKNOWN)
              .message("The run can no longer be found: " + progress.run)
              .build());
    } else {
      boolean paused = item.stop() == null && group.equals(Store.GROUP_PAUSED);
      item.release(
          paused ? ItemState.WAITING : ItemState.STOPPED,
          progress.toJson(),
          settings.pollInterval());
    }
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

  private @Nullable SubmittedRun askRunner(Progress progress, boolean mayStart, boolean mayExist) {
    Runner runner = lane.runner();
    if (progress.run != null) {
      return runner.attach(RunRef.parse(progress.run)).orElse(null);
    }
    RunSpec spec = Attempts.spec(item.row(), progress.attempt);
    if (!mayStart) {
      Optional<SubmittedRun> found = runner.find(spec);
      // One that is to go on is submitted again, which completes a submit that broke off.
      return found.isPresent() && item.stop() == null ? runner.submit(spec) : found.orElse(null);
    }
    if (progress.earlierRun != null && spec.manifest().isPresent()) {
      // The earlier attempt has the names of the manifest's other documents.
      runner.attach(RunRef.parse(progress.earlierRun)).ifPresent(SubmittedRun::delete);
    }
    submitSent = true;
    progress.unsentAtLease = -1;
    try {
      return runner.submit(spec);
    } catch (LaunchException e) {
      if (!mayExist || Failures.isInconclusive(e)) {
        throw e;
      }
      // A policy or a right may have changed since an earlier submit, whose answer was lost, made
      // the run.
      return runner.find(spec).orElseThrow(() -> e);
    }
  }

  /** Only a fault of the item itself fails it, and only while it has no run. */
  private void refused(Progress progress, Throwable failure, boolean mayStart) {
    if (failure instanceof Error
        || (failure instanceof LaunchException known && known.isRunnerFault())) {
      lane.pause(failure);
      progress.warn(lane.problem());
      // The next try is another item's, in case the trouble is only this one's after all.
      item.putOff(progress, lane.pauseLeft().plus(settings.pollInterval()));
    } else if (Failures.isInconclusive(failure) || progress.run != null) {
      putOff(progress, Failures.describe(failure));
    } else if (!mayStart && item.stop() != null) {
      progress.warn(
          "Its run, if there is one, cannot be found to cancel it: " + Failures.describe(failure));
      item.release(ItemState.STOPPED, progress.toJson(), Duration.ZERO);
    } else {
      boolean badSpec =
          failure instanceof LaunchException known
              && (known.reason() == LaunchException.Reason.INVALID
                  || known.reason() == LaunchException.Reason.UNSUPPORTED);
      Attempts.fail(
          progress, badSpec ? QueueItem.Stage.VALIDATION : QueueItem.Stage.SUBMIT, failure);
      item.release(ItemState.FAILED, progress.toJson(), Duration.ZERO);
    }
  }

  private void follow(SubmittedRun current, Progress progress) {
    RunStatus status = current.status();
    boolean changed = progress.run == null;
    progress.run = current.ref().toString();
    for (String warning : status.warnings()) {
      changed |= progress.warn(warning);
    }
    if (changed && !item.save(ItemState.RUNNING, progress)) {
      cancelIfItemMovedOn(current, progress);
      return;
    }
    if (status.state().isFinal()) {
      judge(progress, status);
      return;
    }
    if (!following) {
      item.follow(current);
      following = true;
    }
    StopRequest stop = item.stop();
    if (stop != null && !stop.equals(stopSent)) {
      current.cancel(CANCEL_REASON, stop.graceFor(current));
      stopSent = stop;
    }
  }

  /**
   * Cancels the run that we just submitted if its item has ended or moved on, as when we lost the
   * lease.
   */
  private void cancelIfItemMovedOn(SubmittedRun submitted, Progress own) {
    try {
      boolean stillWanted =
          store.get(List.of(item.lease().id())).stream()
              .anyMatch(
                  row ->
                      !row.state().isFinal()
                          && row.lease().generation() == item.lease().generation()
                          && Progress.parse(row.progress()).attempt == own.attempt);
      if (!stillWanted) {
        submitted.cancel("Its item went on without it");
      }
    } catch (RuntimeException e) {
      log.warn("Run '{}' may go on, though its item no longer wants it", submitted.id(), e);
    }
  }

  /**
   * Has the outcome worked out off the workers, since the user's retry policy and result check may
   * block.
   */
  private void judge(Progress progress, RunStatus status) {
    item.enter(RunnerLane.Phase.CONCLUDING);
    progress.status = StatusJson.write(status);
    SubmittedRun ended = run;
    CompletableFuture<Outcome> judging =
        CompletableFuture.supplyAsync(
            () ->
                new Outcome(
                    Attempts.outcome(
                        item.row(), progress, status, ended, settings, item.stop() != null),
                    progress,
                    status),
            callbacks);
    outcome = judging;
    Future<?> unused = judging.whenComplete((result, failure) -> item.wake());
  }

  /**
   * Stores the outcome. If passing trouble kept it from being worked out, that is tried again after
   * a back-off, unless the item is to be stopped.
   */
  private void concludeOrPutOff(CompletableFuture<Outcome> done) {
    try {
      conclude(done.join());
    } catch (CompletionException e) {
      Progress progress = Progress.parse(item.row().progress());
      String problem = Failures.describe(requireNonNullElse(e.getCause(), e));
      if (item.stop() != null) {
        progress.warn("Stopped before its run's result could be checked: " + problem);
        item.release(ItemState.STOPPED, progress.toJson(), Duration.ZERO);
      } else {
        putOff(progress, problem);
      }
    }
  }

  private void putOff(Progress progress, String problem) {
    if (progress.warn("Will try again: " + problem)) {
      log.warn("Item '{}' is put off. {}", item.lease().id(), problem);
    }
    item.putOff(progress, Duration.ZERO);
  }

  private void conclude(Outcome result) {
    Progress progress =
        Progress.parse(result.progress().toJson()); // a copy, since this step may be taken again
    Duration delay = Duration.ZERO;
    if (result.state() == ItemState.WAITING) {
      boolean mayStillRun = result.status().pods().stream().anyMatch(PodSummary::isRunning);
      delay =
          Durations.max(
              Duration.ofMillis(settings.backoff().millis(progress.attempt)),
              mayStillRun ? settings.lostNodeWait() : Duration.ZERO);
      progress.earlierRun = progress.run;
      progress.run = null;
      progress.unsentAtLease = item.lease().number();
      progress.refusals = 0;
      progress.attempt++;
    }
    if (item.release(result.state(), progress.toJson(), item.stop() == null ? delay : Duration.ZERO)
        && run != null) {
      Attempts.cleanUp(item.row(), run, result.state());
    }
  }
}
