package dev.launch;

import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.TimeoutException;

/**
 * All runs of one runner, and how fresh the knowledge of them is.
 *
 * <p>Thread-safe. Implement it only as part of a {@link Runner}; methods added later will have
 * defaults.
 */
public interface RunMonitor {
  /** Returns a snapshot of the runs, complete once {@link #awaitSynced} has returned. No I/O. */
  Collection<SubmittedRun> runs();

  /**
   * Blocks until every existing run has been found.
   *
   * @throws LaunchException if watching is forbidden, or the runner is closed
   */
  void awaitSynced(Duration timeout) throws InterruptedException, TimeoutException;

  /**
   * Tells {@code listener} the current status of every run, and then each change. Does not block.
   *
   * @throws LaunchException if the runner is closed
   */
  Subscription subscribe(RunListener listener);

  /**
   * Tells {@code listener} the current status of one run, and then each change. Does not block.
   *
   * @throws IllegalArgumentException if the run is another runner's
   * @throws LaunchException if the runner is closed
   */
  Subscription subscribe(SubmittedRun run, RunListener listener);

  /** Returns whether statuses are fresh, and if not, since when and why. No I/O. */
  Health health();
}
