package dev.launch.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.MetricPattern;
import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.internal.collect.AttemptOutput;
import dev.launch.internal.collect.AttemptRecorder;
import dev.launch.internal.collect.LogCollector;
import dev.launch.internal.collect.MetricChunks;
import dev.launch.internal.format.StatusJson;
import dev.launch.internal.queue.History;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.StopRequest;
import dev.launch.internal.queue.Store;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Failures;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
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

  /** What an attempt's end means for its item. */
  private record Outcome(ItemState state, Progress progress, RunStatus status) {}

  private final HeldItem item;
  private final RunnerLane lane;
  private final Store store;
  private final AgentSettings settings;
  private final Executor callbacks;
  private final AttemptStarter starter;
  private @Nullable SubmittedRun run;
  private @Nullable LogCollector collector;
  private @Nullable RunStatus noted;
  private long notedAt;
  private boolean following;
  private @Nullable StopRequest stopSent;
  private @Nullable CompletableFuture<Outcome> outcome;

  ItemSteps(HeldItem item, RunnerLane lane, HeldItem.Context context) {
    this.item = item;
    this.lane = lane;
    store = context.queue().store;
    settings = context.settings();
    callbacks = context.callbacks();
    starter = new AttemptStarter(item, lane, context);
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
      progress = Progress.parse(item.row());
    } catch (LaunchException e) {
      starter.setAside(e);
      return;
    }
    progress.noteTakeOver(item.row());
    if (run == null) {
      run = starter.obtainRun(progress);
    }
    if (run != null) {
      follow(run, progress);
    } else if (starter.isLost()) {
      lost(progress);
    }
  }

  private void lost(Progress progress) {
    RunStatus status =
        RunStatus.builder(RunState.LOST)
            .cause(Cause.UNKNOWN)
            .message("The run can no longer be found: " + progress.run)
            .build();
    History.Entry entry = AttemptRecorder.entry(item.row(), progress, lane.name(), lane.runner());
    if (entry.hasEnded()) {
      // An agent saw it end, and went before it had stored the outcome.
      RunStatus seen = StatusJson.read(requireNonNull(entry.status));
      status = seen.state() == RunState.FINISHED ? status : seen;
    }
    entry.note(status, Instant.now());
    if (settings.logs() != null) {
      output(progress).flagLoss();
    }
    judge(progress, status);
  }

  private AttemptOutput output(Progress progress) {
    List<MetricPattern> patterns =
        progress.history.spec(item.row(), progress.attempt).metricPatterns();
    return new AttemptOutput(
        store.metrics(),
        settings.logs(),
        item.lease(),
        progress.attempt,
        patterns,
        !patterns.isEmpty() || !item.row().group().isEmpty(),
        starter.tookOver());
  }

  private void follow(SubmittedRun current, Progress progress) {
    RunStatus status = current.status();
    if (record(current, status, progress) && !item.save(ItemState.RUNNING, progress)) {
      cancelIfItemMovedOn(current, progress);
      return;
    }
    noted = status;
    item.enter(RunnerLane.Phase.of(status));
    if (collector == null
        && (settings.keepsMetrics() || settings.logs() != null || !item.row().group().isEmpty())) {
      collector = new LogCollector(lane.logReaders(), current, output(progress), item::wake);
      item.closeWhenDropped(collector::close);
    }
    if (collector != null) {
      collector.statusChanged(status);
    }
    if (status.state().isFinal()) {
      // Nothing may delete the run before its log is stored.
      if (collector == null || collector.isDone()) {
        judge(progress, status);
      }
      return;
    }
    if (!following) {
      item.closeWhenDropped(
          lane.runner().monitor().subscribe(current, (changed, latest) -> item.wake()));
      following = true;
    }
    StopRequest stop = item.stop();
    if (stop != null && !stop.equals(stopSent)) {
      stop.cancel(current);
      stopSent = stop;
    }
  }

  /**
   * Notes the status in the progress, and returns whether that is to be stored now. A change of
   * details alone is stored at most once a poll, since a wide run has many.
   */
  private boolean record(SubmittedRun current, RunStatus status, Progress progress) {
    boolean changed = progress.run == null;
    progress.run = current.ref().toString();
    for (String warning : status.warnings()) {
      changed |= progress.warn(warning);
    }
    if (collector != null && !collector.problem().isEmpty() && progress.warn(collector.problem())) {
      log.warn("Item '{}': {}", item.lease().id(), collector.problem());
      changed = true;
    }
    History.Entry entry = AttemptRecorder.entry(item.row(), progress, lane.name(), lane.runner());
    long now = settings.nanoTime().getAsLong();
    if (noted == null && starter.tookOver()) {
      AttemptRecorder.catchUp(entry, current, status);
      changed = true;
    }
    if (!changed
        && noted != null
        && noted.state() == status.state()
        && now - notedAt < settings.pollInterval().toNanos()) {
      item.wakeAtNextPoll();
      return false;
    }
    changed |= entry.note(status, Instant.now());
    notedAt = changed ? now : notedAt;
    return changed;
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
                          && Progress.parse(row).attempt == own.attempt);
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
    progress.status = StatusJson.writeBrief(status);
    MetricChunks.lastStep(store.metrics().chunks(item.lease().id(), progress.attempt))
        .ifPresent(
            step -> progress.history.attempt(progress.attempt).orElseThrow().lastStep = step);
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
      Progress progress = Progress.parse(item.row());
      String problem = Failures.describe(requireNonNullElse(e.getCause(), e));
      if (item.stop() != null) {
        progress.warn("Stopped before its run's result could be checked: " + problem);
        item.release(ItemState.STOPPED, progress, Duration.ZERO);
      } else {
        item.putOff(progress, problem);
      }
    }
  }

  private void conclude(Outcome result) {
    Progress progress =
        Progress.parse(
            item.row()
                .with(
                    result.state(),
                    result.progress())); // a copy, since this step may be taken again
    Duration delay = Duration.ZERO;
    if (result.state() == ItemState.WAITING) {
      boolean mayStillRun = result.status().pods().stream().anyMatch(PodSummary::isRunning);
      int failures =
          progress.attempt
              - (Attempts.onlyWaitedForQuota(result.status()) ? 0 : progress.history.uncounted);
      delay =
          Durations.max(
              Duration.ofMillis(settings.backoff().millis(failures)),
              mayStillRun ? settings.lostNodeWait() : Duration.ZERO);
      progress.nextAttempt(item.lease());
    }
    if (item.release(result.state(), progress, item.stop() == null ? delay : Duration.ZERO)
        && run != null) {
      Attempts.cleanUp(item.row(), result.progress(), run, result.state(), lane.deletions());
    }
  }
}
