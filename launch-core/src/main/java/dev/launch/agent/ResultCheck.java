package dev.launch.agent;

import dev.launch.LaunchException;
import dev.launch.SubmittedRun;

/**
 * Decides whether a run that finished really did its work. Yours to implement; it may block, and is
 * called for several runs at once.
 */
@FunctionalInterface
public interface ResultCheck {
  /**
   * Returns if all is well. Any exception fails the item, except a {@link LaunchException} for
   * passing trouble, after which it is called again. It may also be called again after a crash.
   */
  void check(QueueItem item, SubmittedRun run) throws Exception;
}
