package dev.launch.spi;

import dev.launch.CleanUp;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.internal.errors.Failures;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One run of a {@link RunBackend}. Yours to implement, and thread-safe; methods added later will
 * have defaults.
 */
public interface RunHandle {
  /**
   * Asks a run that has not ended to stop, without waiting for that. Report {@link
   * RunReporter#cancelled} once it has. A further call may shorten the grace period.
   *
   * @param gracePeriod the time between TERM and KILL
   */
  void cancel(String reason, Duration gracePeriod);

  /**
   * Removes the run and its log. If it had not ended, it has just been cancelled, and its end must
   * still be reported.
   */
  void delete();

  /**
   * Returns the run's lines. A {@link RunLog} can keep them for you.
   *
   * @param follow whether the stream waits for further lines until the run has ended
   */
  Stream<LogLine> logs(LogOptions options, boolean follow);

  /**
   * Returns the latest output that has no newline yet, as a progress bar's, with the time at which
   * it came. It counts for the stall timeout. By default there is none.
   */
  default Optional<LogLine> unfinishedLine() {
    return Optional.empty();
  }

  /**
   * Carries out the spec's {@link CleanUp} policy, on the thread that reported the run's end. By
   * default it is {@link #delete}.
   */
  default void cleanUp() {
    delete();
  }

  /** Suspends or resumes a run that has not ended. By default that is refused. */
  default void setSuspended(boolean suspended) {
    throw Failures.unsupported("This run cannot be suspended or resumed");
  }
}
