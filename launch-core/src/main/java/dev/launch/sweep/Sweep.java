package dev.launch.sweep;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.LaunchException;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.results.ResultsPage;
import dev.launch.internal.results.ResultsTable;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A sweep that is under way or has ended. Its state lives in the queue, so every replica that
 * started it sees the same. Thread-safe; the methods that change its state block on the queue,
 * throw {@link LaunchException} if it fails, and do nothing once the sweep has finished.
 */
public final class Sweep {
  /** Where a sweep is in its life. Later releases may add states. */
  public enum State {
    RUNNING,
    /** No trial starts until it is resumed. */
    PAUSED,
    /** The strategy or a budget allows no more trials, and all have ended. */
    FINISHED,
    /** No trial starts; those under way go on. */
    STOPPED,
    /** No trial starts, and those under way are cancelled. */
    CANCELLED,
    /**
     * Its strategy or stopping rule threw or its template is unusable, and its trials are
     * cancelled. Or too many trials failed, and the others have ended. It can be resumed.
     */
    FAILED
  }

  /** What ends a sweep besides its strategy. Later releases may add budgets. */
  public enum Budget {
    TRIALS,
    TIME,
    TARGET,
    FAILURES
  }

  private final StoredSweep stored;

  /** Null if it was only opened. */
  private final @Nullable Scheduler scheduler;

  Sweep(StoredSweep stored, @Nullable Scheduler scheduler) {
    this.stored = stored;
    this.scheduler = scheduler;
  }

  public String id() {
    return stored.id;
  }

  /** Returns the state as last read. Does no I/O. */
  public State state() {
    return stored.state();
  }

  /** Returns whether the sweep and all its trials have ended. Does no I/O. */
  public boolean hasEnded() {
    return scheduler == null
        ? stored.hasEnded()
        : scheduler.end().isDone() && !scheduler.end().isCompletedExceptionally();
  }

  /** Returns every trial so far, in order, as last read. Does no I/O. */
  public List<Trial> trials() {
    return stored.trials();
  }

  /** Returns the finished trial with the best objective so far. Does no I/O. */
  public Optional<Trial> best() {
    return trials().stream()
        .filter(trial -> trial.objective().isPresent())
        .min(
            Comparator.comparingDouble(
                trial -> trial.direction().loss(trial.objective().getAsDouble())));
  }

  /** Returns the budget that allows no more trials, if there is one. Does no I/O. */
  public Optional<Budget> spentBudget() {
    return stored.spentBudget();
  }

  /** Returns the exception that made the sweep fail, if that was in this JVM. */
  public Optional<Throwable> failure() {
    return scheduler == null ? Optional.empty() : scheduler.failure();
  }

  /**
   * Returns a row for each trial. A text that a spreadsheet would take for a formula, a number or a
   * date starts with an apostrophe. Does no I/O.
   */
  public String toCsv() {
    return ResultsTable.csv(trials());
  }

  /** Returns a page of charts and trials, which needs no other file and no script. Does no I/O. */
  public String toHtml() {
    Description description = stored.description();
    return ResultsPage.of(
        this, description.strategy(), description.metric(), description::isLogScaled);
  }

  /**
   * Blocks until the sweep and all its trials have ended. A timeout or interrupt leaves it going.
   *
   * @throws LaunchException if it was started, and its {@link Sweeps} is closed first
   */
  public State await(Duration timeout) throws InterruptedException, TimeoutException {
    if (scheduler == null) {
      return stored.awaitEnd(timeout);
    }
    try {
      return scheduler.end().get(NANOSECONDS.convert(timeout), NANOSECONDS);
    } catch (ExecutionException e) {
      throw Sweeps.closed();
    }
  }

  /**
   * Returns a future of what {@link #await} gives. Cancelling the future leaves the sweep going. A
   * sweep that was only opened is read by a thread, until the future is done.
   */
  public CompletableFuture<State> completion() {
    if (scheduler != null) {
      return scheduler.end().whenCompleteAsync((state, failure) -> {});
    }
    CompletableFuture<State> end = new CompletableFuture<>();
    Threads.start("sweep-completion", () -> awaitInto(end));
    return end;
  }

  private void awaitInto(CompletableFuture<State> end) {
    while (!end.isDone()) {
      try {
        end.complete(stored.awaitEnd(Duration.ofSeconds(5)));
      } catch (TimeoutException notYet) {
        // Look again, unless the future has been cancelled.
      } catch (InterruptedException | RuntimeException e) {
        end.completeExceptionally(e);
      }
    }
  }

  /** Starts no more trials until {@link #resume}. Those under way go on. */
  public void pause() {
    stored.change(Set.of(State.RUNNING), State.PAUSED);
  }

  /**
   * Lets a paused or failed sweep start trials again. The trials that its failure cancelled run
   * again, with their next attempt.
   */
  public void resume() {
    stored.change(Set.of(State.PAUSED, State.FAILED), State.RUNNING);
    if (scheduler != null && state() == State.RUNNING) {
      scheduler.resume();
    }
  }

  /** Ends the sweep, and lets the trials that are under way finish. */
  public void stop() {
    stored.change(StoredSweep.OPEN, State.STOPPED);
    if (scheduler == null) {
      stopTrials();
    }
  }

  /** Ends the sweep, and cancels its trials. */
  public void cancel() {
    stored.change(Set.of(State.RUNNING, State.PAUSED, State.STOPPED), State.CANCELLED);
    // The scheduler would too, but the caller may close it next.
    stopTrials();
  }

  private void stopTrials() {
    stored.readTrials(false);
    stored.stopTrials();
  }
}
