package dev.launch;

import dev.launch.internal.errors.Failures;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * One run. A failed run is a {@link RunStatus}; a failed call is a {@link LaunchException}, which
 * every method that does I/O may throw, as when the runner is closed.
 *
 * <p>Thread-safe. Implement it only as part of a {@link Runner}; methods added later will have
 * defaults.
 */
public interface SubmittedRun {
  /** Returns the spec's id, or the one that was made for it. */
  String id();

  /** Returns a reference to store, by which {@link Runner#attach(RunRef)} finds this run. */
  RunRef ref();

  /** Returns the run's labels, without those that Launch adds. */
  Map<String, String> labels();

  /** Returns the latest known status. Does no I/O. */
  RunStatus status();

  /**
   * Blocks until the run has ended, successfully or not. An interrupt leaves the run going.
   *
   * @throws LaunchException if the runner is closed first
   */
  RunStatus await() throws InterruptedException;

  /**
   * Blocks until the run has ended, successfully or not. A timeout or interrupt leaves it going.
   *
   * @throws LaunchException if the runner is closed first
   */
  RunStatus await(Duration timeout) throws InterruptedException, TimeoutException;

  /**
   * Returns a future of the final status. Each call gives a new one, and cancelling it does nothing
   * to the run. It fails with a {@link LaunchException} if the runner is closed first.
   */
  CompletableFuture<RunStatus> completion();

  /** Returns all lines written so far. See {@link #logs(LogOptions)}. */
  default Stream<LogLine> logs() {
    return logs(LogOptions.all());
  }

  /**
   * Returns the lines written so far. Reading blocks on I/O and may throw {@link LaunchException}.
   * Close the stream unless you read it to its end.
   */
  Stream<LogLine> logs(LogOptions options);

  /** Returns all lines, from the first to the last. See {@link #followLogs(LogOptions)}. */
  default Stream<LogLine> followLogs() {
    return followLogs(LogOptions.all());
  }

  /**
   * Returns lines as they are written, and ends after the last line of the ended run. Reading
   * blocks and may throw {@link LaunchException}. Closing the stream, from any thread, ends it.
   */
  Stream<LogLine> followLogs(LogOptions options);

  /**
   * Returns what the program has reported so far. It reads the whole log, and so blocks on I/O and
   * finds nothing of a pod that has gone.
   */
  default Metrics metrics() {
    return Metrics.read(logs(), List.of());
  }

  /**
   * Returns each report, from the first, as it is printed. The stream is like that of {@link
   * #followLogs(LogOptions)}.
   */
  default Stream<Metrics.Report> followMetrics() {
    return Metrics.reports(followLogs(), List.of());
  }

  /**
   * Returns the files of its output folder, as {@link Runner#files} does. Does no I/O.
   *
   * @throws LaunchException if its spec has no output folder
   */
  default RunFiles files() {
    throw Failures.unsupported("This runner keeps no files");
  }

  /** Runs a command in a pod, for up to a minute. See {@link #exec(String, Duration, List)}. */
  default ExecResult exec(String pod, String... command) {
    return exec(pod, Duration.ofMinutes(1), List.of(command));
  }

  /**
   * Runs a command in the main container of one of {@link RunStatus#pods()}, with no shell and no
   * input, and blocks until it has ended.
   *
   * @throws LaunchException if the pod is not running, or the command takes longer than the timeout
   *     or prints more than 1 MiB. It may then go on in the pod
   */
  default ExecResult exec(String pod, Duration timeout, List<String> command) {
    throw Failures.unsupported("This runner cannot run a command in a run");
  }

  /** Cancels the run. See {@link #cancel(String)}. */
  default void cancel() {
    cancel("Cancelled");
  }

  /**
   * Cancels the run, with its own termination grace period. Blocks until the request is recorded.
   * The run is {@code STOPPING} until its containers have ended, then {@code STOPPED} with {@code
   * reason} as its message. A run that has already ended keeps its status.
   *
   * @throws IllegalArgumentException if the reason is longer than 4,096 characters
   */
  void cancel(String reason);

  /**
   * As {@link #cancel(String)}, with {@code gracePeriod} between TERM and KILL. It can shorten the
   * period of a run that is stopping already, though a kubelet that has signalled a pod keeps to
   * the first.
   */
  void cancel(String reason, Duration gracePeriod);

  /**
   * As {@link #cancel(String)}, but the run ends as {@code FAILED} with this cause and message, and
   * keeps its last log lines. Use it for a fault that only you can see, such as a loss that is NaN.
   *
   * @throws IllegalArgumentException if the message is longer than 4,096 characters
   */
  default void fail(Cause cause, String message) {
    throw Failures.unsupported("This run can only be cancelled");
  }

  /**
   * Returns the time between TERM and KILL that {@link #cancel(String)} gives, where it is known.
   * May block on I/O.
   */
  default Optional<Duration> terminationGracePeriod() {
    return Optional.empty();
  }

  /**
   * Cancels the run if it is going, removes it with its logs, and frees its id. Its {@link #files}
   * stay. Blocks on I/O.
   */
  void delete();

  /**
   * Stops the run's containers until {@link #resume}. Blocks until the request is recorded. The run
   * is then soon {@code SUSPENDED}, and {@link RunStatus#pods()} tells when its containers have
   * ended.
   *
   * @throws LaunchException if this kind of run cannot be suspended, or the run has ended
   */
  void suspend();

  /**
   * Lets a suspended run start again. Blocks until the request is recorded; the status follows
   * later.
   *
   * @throws LaunchException if this kind of run cannot be suspended, or the run has ended
   */
  void resume();

  /** Returns when the run reached each milestone. Blocks on I/O. */
  Timeline timeline();
}
