package dev.launch.agent;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonParseException;
import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.PodSummary;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.Subscription;
import dev.launch.agent.internal.Progress;
import dev.launch.agent.internal.Row;
import dev.launch.agent.internal.Store;
import dev.launch.internal.Failures;
import dev.launch.internal.Settings;
import dev.launch.internal.StatusJson;
import java.time.Duration;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An item while an agent holds its lease. Each step starts from what is stored, so it can be taken
 * again after a fault, here or by another agent.
 */
final class HeldItem {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  private final Row claimed;
  private final Store store;
  private final AgentSettings settings;
  private final Executor workers;
  private final Consumer<HeldItem> onDropped;
  private final long claimedAt = System.nanoTime();
  private final AtomicInteger wakes = new AtomicInteger();
  private volatile Row stored;
  private volatile long stopGraceMillis;
  private volatile boolean tryAgain;
  private volatile boolean dropped;
  private volatile @Nullable Subscription subscription;
  private @Nullable SubmittedRun run;
  private boolean cancelled;

  HeldItem(
      Row claimed,
      Store store,
      AgentSettings settings,
      Executor workers,
      Consumer<HeldItem> onDropped) {
    this.claimed = claimed;
    this.store = store;
    this.settings = settings;
    this.workers = workers;
    this.onDropped = onDropped;
    stored = claimed;
    stopGraceMillis = claimed.stopGraceMillis();
  }

  Row claimed() {
    return claimed;
  }

  /** Takes the result of a heartbeat: null if the lease has passed to another agent. */
  void renewed(@Nullable Row row) {
    if (row == null) {
      drop();
    } else if (tryAgain || row.stopGraceMillis() != stopGraceMillis) {
      stopGraceMillis = row.stopGraceMillis();
      wake();
    }
  }

  /** Has a worker take the next step. Steps of one item never overlap. */
  void wake() {
    if (wakes.getAndIncrement() == 0) {
      workers.execute(
          () -> {
            for (int seen = wakes.get(); seen > 0 && !dropped; seen = wakes.addAndGet(-seen)) {
              tryAgain = false;
              try {
                step(Progress.parse(stored.progress()));
              } catch (RuntimeException | Error e) {
                log.debug("A step of item '{}' failed, and will be taken again", claimed.id(), e);
                tryAgain = true;
              }
            }
          });
    }
  }

  private void step(Progress progress) {
    if (run == null && !obtainRun(progress)) {
      return;
    }
    SubmittedRun current = requireNonNull(run);
    RunStatus status = current.status();
    boolean changed = progress.run == null;
    progress.run = current.ref().toString();
    for (String warning : status.warnings()) {
      changed |= progress.warn(warning);
    }
    if (status.state().isFinal()) {
      conclude(progress, status, current);
      return;
    }
    if (changed && !save(ItemState.RUNNING, progress, null)) {
      cancelIfDisowned(current, progress);
      return;
    }
    if (stopGraceMillis >= 0 && !cancelled) {
      current.cancel("Cancelled through the queue", Duration.ofMillis(stopGraceMillis));
      cancelled = true;
    }
    if (subscription == null) {
      subscription =
          requireNonNull(settings.runners().get(claimed.runner()))
              .monitor()
              .subscribe(current, (changedRun, latest) -> wake());
    }
  }

  /** An agent that stalled may submit an attempt with which its successor is long done. */
  private void cancelIfDisowned(SubmittedRun submitted, Progress own) {
    for (Row row : store.get(List.of(claimed.id()))) {
      if (row.state().isFinal() || Progress.parse(row.progress()).attempt != own.attempt) {
        submitted.cancel("Its item went on without it");
      }
    }
  }

  /** Whether a trial whose first submit was put off may still start. */
  private String groupState(Progress progress) {
    boolean putOff = !claimed.group().isEmpty() && claimed.lease() > 1 && progress.attempt == 1;
    return putOff ? store.groupState(claimed.group()) : Store.GROUP_RUNNING;
  }

  /** Submits the attempt or attaches to it. Returns false if the item was settled without a run. */
  private boolean obtainRun(Progress progress) {
    boolean mayHaveStalled = System.nanoTime() - claimedAt > settings.lease().toNanos() / 2;
    if (mayHaveStalled && store.renew(List.of(claimed), settings.lease()).isEmpty()) {
      drop();
      return false;
    }
    String group = groupState(progress);
    Runner runner = settings.runners().get(claimed.runner());
    try {
      if (runner == null) {
        throw Failures.invalid(
            "The agent has no runner '"
                + claimed.runner()
                + "', only "
                + new TreeSet<>(settings.runners().keySet()));
      }
      RunSpec spec = Attempts.spec(Settings.parse(claimed.spec()), progress.attempt);
      if (progress.run != null) {
        run = runner.attach(RunRef.parse(progress.run)).orElse(null);
      } else if (stopGraceMillis >= 0 || !group.equals(Store.GROUP_RUNNING)) {
        run =
            runner
                .attach(spec.id().orElseThrow())
                .orElse(null); // a submit may have gone unrecorded
      } else {
        if (progress.earlierRun != null && spec.manifest().isPresent()) {
          runner
              .attach(RunRef.parse(progress.earlierRun))
              .ifPresent(
                  SubmittedRun::delete); // it holds the names of the manifest's other documents
        }
        run = runner.submit(spec);
      }
    } catch (RuntimeException e) {
      refused(progress, e);
      return false;
    }
    if (run == null && progress.run != null) {
      conclude(
          progress,
          RunStatus.builder(RunState.LOST)
              .cause(Cause.UNKNOWN)
              .message("The run can no longer be found: " + progress.run)
              .build(),
          null);
    } else if (run == null) {
      boolean paused = stopGraceMillis < 0 && group.equals(Store.GROUP_PAUSED);
      save(paused ? ItemState.WAITING : ItemState.STOPPED, progress, settings.pollInterval());
    }
    return run != null;
  }

  private void refused(Progress progress, RuntimeException failure) {

    // A run that exists is never given up for want of a look at it.
    if (Failures.isInconclusive(failure) || progress.run != null) {
      progress.warn("Will try again: " + failure.getMessage());
      save(
          progress.run == null ? ItemState.WAITING : ItemState.RUNNING,
          progress,
          Duration.ofMillis(
              Math.max(
                  settings.pollInterval().toMillis(),
                  settings.backoff().millis(++progress.refusals))));
      return;
    }
    LaunchException.Reason reason =
        failure instanceof LaunchException known ? known.reason() : null;
    boolean badSpec =
        reason == LaunchException.Reason.INVALID
            || reason == LaunchException.Reason.UNSUPPORTED
            || failure instanceof JsonParseException;
    Attempts.fail(progress, badSpec ? QueueItem.Stage.VALIDATION : QueueItem.Stage.SUBMIT, failure);
    save(ItemState.FAILED, progress, Duration.ZERO);
  }

  private void conclude(Progress progress, RunStatus status, @Nullable SubmittedRun ended) {
    progress.status = StatusJson.write(status);
    ItemState outcome =
        Attempts.outcome(stored, progress, status, ended, settings, stopGraceMillis >= 0);
    long delay = 0;
    if (outcome == ItemState.WAITING) {
      boolean mayStillRun = status.pods().stream().anyMatch(PodSummary::isRunning);
      delay =
          Math.max(
              settings.backoff().millis(progress.attempt),
              mayStillRun ? settings.lostNodeWait().toMillis() : 0);
      progress.earlierRun = progress.run;
      progress.run = null;
      progress.refusals = 0;
      progress.attempt++;
    }
    if (save(outcome, progress, Duration.ofMillis(delay)) && ended != null) {
      Attempts.cleanUp(Settings.parse(claimed.spec()), ended, outcome);
    }
  }

  private synchronized boolean save(
      ItemState state, Progress progress, @Nullable Duration dueAfter) {
    Row next = stored.with(state, stored.lease(), stopGraceMillis, progress.toJson());
    boolean saved = !dropped && store.save(next, dueAfter);
    stored = next;
    if (!saved || dueAfter != null) {
      drop();
    }
    return saved;
  }

  synchronized void handBack() {
    try {
      save(ItemState.RUNNING, Progress.parse(stored.progress()), Duration.ZERO);
    } catch (LaunchException e) {
      log.warn(
          "Item '{}' passes to another agent only when its lease ends. {}",
          claimed.id(),
          e.getMessage());
      drop();
    }
  }

  private void drop() {
    dropped = true;
    Subscription listening = subscription;
    if (listening != null) {
      listening.close();
    }
    onDropped.accept(this);
  }
}
