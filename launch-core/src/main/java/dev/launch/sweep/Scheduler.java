package dev.launch.sweep;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.agent.QueueItem;
import dev.launch.internal.errors.Failures;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds, prunes and ends one sweep's trials, on a thread of its {@link Sweeps}. Any number of
 * replicas may do so at once.
 */
final class Scheduler {
  private static final Logger log = LoggerFactory.getLogger(Sweep.class);

  /**
   * A pruned trial has nothing to save, and a shell that ignores TERM would run on for the usual
   * minute.
   */
  private static final Duration PRUNED_GRACE = Duration.ofSeconds(2);

  private final SweepSpec spec;
  private final StoredSweep sweep;
  private final Consumer<Scheduler> starter;

  /** The curve with which each running trial was last judged. */
  private final Map<Integer, Curve> judged = new HashMap<>();

  private volatile CompletableFuture<Sweep.State> end = new CompletableFuture<>();
  private volatile @Nullable Throwable failure;

  /** Whether the failure is not yet stored. */
  private boolean failing;

  private boolean warnedOfNoResult;

  @GuardedBy("this")
  private boolean resumed;

  /** Takes what gives {@link #run} a thread, once the sweep is resumed after it had ended. */
  Scheduler(SweepSpec spec, StoredSweep sweep, Consumer<Scheduler> starter) {
    this.spec = spec;
    this.sweep = sweep;
    this.starter = starter;
  }

  CompletableFuture<Sweep.State> end() {
    return end;
  }

  Optional<Throwable> failure() {
    return Optional.ofNullable(failure);
  }

  /** Takes steps until the sweep has ended. Trouble with the queue only delays it. */
  void run() {
    CompletableFuture<Sweep.State> ofThisRun = end;
    String problem = "";
    try {
      while (!ofThisRun.isDone()) {
        long seen = sweep.queue.localChangeCount();
        try {
          step();
          problem = "";
        } catch (RuntimeException | Error e) {
          if (!problem.equals(e.toString()) && !ofThisRun.isDone()) {
            log.warn("Sweep '{}' waits, and will keep trying", sweep.id, e);
          }
          problem = e.toString();
        }
        if (!ofThisRun.isDone()) {
          sweep.queue.awaitLocalChange(seen, StoredSweep.POLL);
        }
      }
    } catch (InterruptedException e) {
      abandon();
    }
  }

  void abandon() {
    end.completeExceptionally(Sweeps.closed());
  }

  /** Goes on with a sweep whose state has just been set to running. */
  void resume() {
    synchronized (this) {
      failure = null;
      resumed = !end.isDone();
      if (resumed || end.isCompletedExceptionally()) {
        return;
      }
      end = new CompletableFuture<>();
    }
    starter.accept(this);
  }

  /** A state that was read before {@link #resume} must not end the sweep after it. */
  private synchronized void endUnlessResumed(Sweep.State state) {
    if (!resumed) {
      end.complete(state);
    }
  }

  private void step() {
    synchronized (this) {
      resumed = false;
    }
    storeFailure();
    sweep.readState();
    sweep.reopenIfRaised();
    Sweep.State state = sweep.state();
    sweep.readTrials(false);
    warnOfNoResult();
    if (StoredSweep.OPEN.contains(state) || state == Sweep.State.STOPPED) {
      spec.earlyStopping().ifPresent(this::prune);
    }
    if (state == Sweep.State.RUNNING && sweep.state() == state) {
      failure = null;
      advance();
    } else if (!StoredSweep.OPEN.contains(state)) {
      sweep.stopTrials();
      if (sweep.going() == 0) {
        endUnlessResumed(state);
      }
    }
  }

  /** Says so once, since a sweep whose trials report nothing still finishes. */
  private void warnOfNoResult() {
    for (Trial trial : warnedOfNoResult ? List.<Trial>of() : sweep.trials()) {
      if (trial.state() == Trial.State.FINISHED && trial.objective().isEmpty()) {
        log.warn(
            "Sweep '{}': trial {} finished with no result. {}",
            sweep.id,
            trial.index(),
            String.join(". ", trial.item().warnings()));
        warnedOfNoResult = true;
        return;
      }
    }
  }

  private void prune(EarlyStopping rule) {
    List<Trial> all = sweep.trials();
    judged
        .keySet()
        .removeIf(index -> index >= all.size() || all.get(index).state() != Trial.State.RUNNING);
    for (Trial trial : all) {
      if (trial.state() != Trial.State.RUNNING
          || trial.item().isCancelRequested()
          || trial.curve().equals(judged.getOrDefault(trial.index(), Curve.EMPTY))) {
        continue;
      }
      boolean diverged = StoppingRules.reportedNaN(trial);
      Optional<Boolean> stop =
          diverged ? Optional.of(true) : callUser(() -> Optional.of(rule.shouldStop(trial, all)));
      if (stop.isEmpty()) {
        return;
      }
      if (stop.get()) {
        sweep
            .queue
            .group(sweep.id)
            .cancel(
                trial.item().id(),
                Trial.PRUNED_CAUSE,
                "Pruned at step "
                    + trial.curve().lastStep().orElseThrow()
                    + (diverged ? ", since it reported NaN" : ""),
                spec.template().terminationGracePeriod().orElse(PRUNED_GRACE));
      }
      judged.put(trial.index(), trial.curve());
    }
  }

  private void advance() {

    if (hasEndedEarly()) {
      sweep
          .trials()
          .forEach(trial -> sweep.withdrawIfNotStarted(trial.item(), "whose budget was spent"));
    } else {
      retryWithdrawnTrials();
      addTrials();
    }
    if (sweep.going() == 0 && failure == null && !end.isDone()) {
      List<Trial.State> before = sweep.trials().stream().map(Trial::state).toList();
      sweep.readTrials(true);
      if (before.equals(sweep.trials().stream().map(Trial::state).toList())) {
        sweep.finish(
            spentBudget().equals(Optional.of(Sweep.Budget.FAILURES))
                ? Sweep.State.FAILED
                : Sweep.State.FINISHED);
      }
    }
  }

  private Optional<Sweep.Budget> spentBudget() {
    return sweep.description().spentBudget(sweep.trials(), Instant.now());
  }

  private boolean hasEndedEarly() {
    return spentBudget().filter(budget -> budget != Sweep.Budget.TRIALS).isPresent();
  }

  private void retryWithdrawnTrials() {
    List<Trial> withdrawn =
        sweep.trials().stream()
            .filter(StoredSweep::wasWithdrawn)
            .limit(Math.max(0, spec.workers - sweep.going()))
            .toList();
    for (Trial trial : withdrawn) {
      try {
        sweep.queue.retry(trial.item().id());
      } catch (LaunchException e) {
        if (e.reason() != LaunchException.Reason.INVALID) {
          throw e;
        }
        log.debug("Another replica has retried {}", trial, e);
      }
    }
    if (!withdrawn.isEmpty()) {
      sweep.readTrials(false);
    }
  }

  private void addTrials() {
    while (sweep.going() < spec.workers && spentBudget().isEmpty()) {
      List<Trial> earlier = sweep.trials();
      Optional<QueueItem> item =
          callUser(
                  () ->
                      spec.strategy()
                          .next(earlier)
                          .map(parameters -> TrialSpecs.of(spec, earlier.size(), parameters)))
              .flatMap(trial -> add(trial, earlier.isEmpty()));
      if (item.isEmpty()) {
        return;
      }
      sweep.add(earlier.size(), item.get());
    }
  }

  /**
   * Returns the stored trial, which is another replica's if that was first, or nothing if the queue
   * refuses the template.
   */
  private Optional<QueueItem> add(RunSpec trial, boolean first) {
    List<String> warnings = TrialSpecs.warnings(trial);
    if (first) {
      warnings.forEach(warning -> log.warn("Sweep '{}': {}", sweep.id, warning));
    }
    try {
      return Optional.of(sweep.group.add(trial, spec.placement, warnings));
    } catch (LaunchException e) {
      if (e.reason() != LaunchException.Reason.INVALID) {
        throw e;
      }
      fail(e);
      return Optional.empty();
    }
  }

  /** Calls the strategy or the stopping rule, and returns nothing if that has failed the sweep. */
  private <T> Optional<T> callUser(Supplier<Optional<T>> call) {
    try {
      return call.get();
    } catch (RuntimeException | Error e) {
      if (Failures.isInconclusive(e)) {
        throw e;
      }
      fail(e);
      return Optional.empty();
    }
  }

  private void fail(Throwable cause) {
    // Closing interrupts the strategy, and what it throws then is no fault of its own.
    if (!end.isDone() && !(sweep.state() == Sweep.State.STOPPED && failure != null)) {
      log.warn("Sweep '{}' failed", sweep.id, cause);
      failure = cause;
      failing = true;
      storeFailure();
    }
  }

  private void storeFailure() {
    if (failing) {
      sweep.change(StoredSweep.OPEN, Sweep.State.FAILED);
      failing = false;
    }
  }
}
