package dev.launch.spi;

import static java.util.Objects.requireNonNull;

import dev.launch.Cause;
import dev.launch.ExecResult;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.Metrics;
import dev.launch.RunFiles;
import dev.launch.RunRef;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.Timeline;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Passes every call on to another run. Extend it for {@link ForwardingRunner#wrap}. Two that wrap
 * the same run are equal.
 */
public abstract class ForwardingRun implements SubmittedRun {
  final SubmittedRun delegate;

  protected ForwardingRun(SubmittedRun delegate) {
    this.delegate = requireNonNull(delegate);
  }

  @Override
  public String id() {
    return delegate.id();
  }

  @Override
  public RunRef ref() {
    return delegate.ref();
  }

  @Override
  public Map<String, String> labels() {
    return delegate.labels();
  }

  @Override
  public RunStatus status() {
    return delegate.status();
  }

  @Override
  public RunStatus await() throws InterruptedException {
    return delegate.await();
  }

  @Override
  public RunStatus await(Duration timeout) throws InterruptedException, TimeoutException {
    return delegate.await(timeout);
  }

  @Override
  public CompletableFuture<RunStatus> completion() {
    return delegate.completion();
  }

  @Override
  public Stream<LogLine> logs(LogOptions options) {
    return delegate.logs(options);
  }

  @Override
  public Stream<LogLine> followLogs(LogOptions options) {
    return delegate.followLogs(options);
  }

  @Override
  public Metrics metrics() {
    return delegate.metrics();
  }

  @Override
  public Stream<Metrics.Report> followMetrics() {
    return delegate.followMetrics();
  }

  @Override
  public RunFiles files() {
    return delegate.files();
  }

  @Override
  public ExecResult exec(String pod, Duration timeout, List<String> command) {
    return delegate.exec(pod, timeout, command);
  }

  @Override
  public void fail(Cause cause, String message) {
    delegate.fail(cause, message);
  }

  @Override
  public void cancel(String reason) {
    delegate.cancel(reason);
  }

  @Override
  public void cancel(String reason, Duration gracePeriod) {
    delegate.cancel(reason, gracePeriod);
  }

  @Override
  public Optional<Duration> terminationGracePeriod() {
    return delegate.terminationGracePeriod();
  }

  @Override
  public void delete() {
    delegate.delete();
  }

  @Override
  public void suspend() {
    delegate.suspend();
  }

  @Override
  public void resume() {
    delegate.resume();
  }

  @Override
  public Timeline timeline() {
    return delegate.timeline();
  }

  @Override
  public String toString() {
    return delegate.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ForwardingRun that && delegate.equals(that.delegate);
  }

  @Override
  public int hashCode() {
    return delegate.hashCode();
  }
}
