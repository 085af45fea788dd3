package dev.launch.internal.run;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.Metrics;
import dev.launch.RunMonitor;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import dev.launch.internal.logs.LineMask;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.logs.Secrets;
import dev.launch.internal.metrics.Curves;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds a run's status, lets callers wait for its end, and tells listeners. Locks on itself. */
public abstract class AbstractRun implements SubmittedRun {
  private static final int MAX_REASON = 4096;

  private final RunRegistry registry;
  private volatile @Nullable RunStatus status;

  @GuardedBy("this")
  private @Nullable CompletableFuture<RunStatus> end;

  @GuardedBy("this")
  private List<Subscriber> subscribers = List.of();

  protected AbstractRun(RunRegistry registry) {
    this.registry = registry;
  }

  /** Makes {@code next} the status, unless it is no change or the run has ended. */
  protected final synchronized void publish(RunStatus next) {
    RunStatus previous = status;
    if (previous != null && (previous.state().isFinal() || previous.equals(next))) {
      return;
    }
    status = next;
    registry.published(this, next, previous == null);
    for (Subscriber subscriber : subscribers) {
      subscriber.offer(this, next);
    }
    if (next.state().isFinal()) {
      subscribers = List.of();
      if (end != null) {
        // Only our own dependents hang on this future, and they hand over to another thread.
        end.complete(next);
      }
    }
  }

  /** Takes the run out of {@link RunMonitor#runs()}. */
  protected final synchronized void unlist() {
    registry.remove(this, hasEnded());
  }

  protected final @Nullable RunStatus published() {
    return status;
  }

  public final boolean hasEnded() {
    RunStatus current = status;
    return current != null && current.state().isFinal();
  }

  @Override
  public final RunStatus status() {
    return requireNonNull(status);
  }

  @Override
  public final RunStatus await() throws InterruptedException {
    try {
      return end().get();
    } catch (ExecutionException e) {
      throw Failures.closed();
    }
  }

  @Override
  public final RunStatus await(Duration timeout) throws InterruptedException, TimeoutException {
    try {
      return end().get(NANOSECONDS.convert(timeout), NANOSECONDS);
    } catch (ExecutionException e) {
      throw Failures.closed();
    } catch (TimeoutException e) {
      throw new TimeoutException(
          "Run '" + id() + "' has not ended after " + timeout + ". It is " + status());
    }
  }

  @Override
  public final CompletableFuture<RunStatus> completion() {
    CompletableFuture<RunStatus> own = end();
    return own.isDone()
        ? own.copy()
        : own.whenCompleteAsync((result, failure) -> {}, this::runCallback);
  }

  @Override
  public final void cancel(String reason) {
    checkedCancel(reason, null);
  }

  @Override
  public final void cancel(String reason, Duration gracePeriod) {
    checkedCancel(reason, Require.notNegative(gracePeriod, "gracePeriod"));
  }

  private void checkedCancel(String reason, @Nullable Duration gracePeriod) {
    if (mayStop(reason)) {
      requestCancel(reason, gracePeriod);
    }
  }

  @Override
  public final void fail(Cause cause, String message) {
    requireNonNull(cause);
    if (mayStop(message)) {
      requestFail(cause, message);
    }
  }

  private boolean mayStop(String reason) {
    Require.that(
        reason.length() <= MAX_REASON, "A reason may have " + MAX_REASON + " characters at most");
    registry.checkOpen();
    return !hasEnded();
  }

  protected abstract void requestFail(Cause cause, String message);

  protected abstract LogSettings logSettings();

  /** Returns the run's secret values. It may block. */
  protected abstract Secrets secrets();

  /** Opens the log as the program wrote it. */
  protected abstract Stream<LogLine> openLogs(LogOptions options, boolean follow);

  @Override
  public final Stream<LogLine> logs(LogOptions options) {
    return readLogs(options, false);
  }

  @Override
  public final Stream<LogLine> followLogs(LogOptions options) {
    return readLogs(options, true);
  }

  private Stream<LogLine> readLogs(LogOptions options, boolean follow) {
    Stream<LogLine> lines = openLogs(requireNonNull(options), follow);
    return options.isMasked() ? lines.map(new LineMask(this::secrets)) : lines;
  }

  @Override
  public final Metrics metrics() {
    return new Curves()
        .withoutOutputsOf(Curves.failedBesideOthers(status()))
        .addAll(logs(LogOptions.all().masked()), logSettings().metrics())
        .toMetrics();
  }

  @Override
  public final Stream<Metrics.Report> followMetrics() {
    return Metrics.reports(followLogs(LogOptions.all().masked()), logSettings().metrics());
  }

  /** A null grace period stands for the run's own. */
  protected abstract void requestCancel(String reason, @Nullable Duration gracePeriod);

  @Override
  public final void suspend() {
    checkedSuspend(true);
  }

  @Override
  public final void resume() {
    checkedSuspend(false);
  }

  private void checkedSuspend(boolean suspended) {
    registry.checkOpen();
    if (hasEnded()) {
      throw Failures.ended(id());
    }
    setSuspended(suspended);
  }

  protected abstract void setSuspended(boolean suspended);

  private void runCallback(Runnable callback) {
    if (registry.isClosed() && status().state().isFinal()) {
      callback.run();
    } else {
      registry.callbacks().execute(callback);
    }
  }

  private synchronized CompletableFuture<RunStatus> end() {
    if (end == null) {
      end = new CompletableFuture<>();
      if (hasEnded()) {
        end.complete(status());
      } else if (registry.isClosed()) {
        end.completeExceptionally(Failures.closed());
      }
    }
    return end;
  }

  final synchronized void release() {
    if (end != null) {
      end.completeExceptionally(Failures.closed());
    }
  }

  final boolean belongsTo(RunRegistry owner) {
    return registry == owner;
  }

  final synchronized void replayTo(Subscriber subscriber) {
    subscriber.replay(this, status());
  }

  final synchronized void subscribe(Subscriber subscriber) {
    if (!hasEnded()) {
      subscribers = Stream.concat(subscribers.stream(), Stream.of(subscriber)).toList();
    }
    subscriber.offer(this, status());
  }

  final synchronized void unsubscribe(Subscriber subscriber) {
    subscribers = subscribers.stream().filter(other -> other != subscriber).toList();
  }

  @Override
  public final String toString() {
    return "Run '" + id() + "' " + status().state();
  }
}
