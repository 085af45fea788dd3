package dev.launch.spi;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.internal.status.ExitCodes;

/** How a {@link RunBackend} tells Launch of one run. Thread-safe; not for you to implement. */
public interface RunReporter {
  /** Returns the spec's id, or the one that was made for it. */
  String id();

  /**
   * Returns the run as users get it. Use it only after {@code submit} or {@code find} has returned.
   */
  SubmittedRun run();

  /**
   * Makes this the run's status, unless a final one was reported before. It does not wait for
   * listeners.
   */
  void report(RunStatus status);

  /**
   * Returns text to store with a run that can outlive this JVM, for {@link #restore}. It holds the
   * run's reference, labels and fingerprint, and no secret value.
   */
  String receipt();

  /**
   * Gives back the receipt of the run that {@link RunBackend#find} has found.
   *
   * @throws IllegalArgumentException if the text is no receipt
   */
  void restore(String receipt);

  /** Starts the final status of a run that was cancelled. */
  static RunStatus.Builder cancelled(String reason) {
    return RunStatus.builder(RunState.STOPPED).cause(Cause.CANCELLED).message(reason);
  }

  /**
   * Starts the final status of a program that has exited. The subject names it in the message, such
   * as "The process".
   */
  static RunStatus.Builder exited(String subject, int exitCode) {
    if (exitCode == 0) {
      return RunStatus.builder(RunState.FINISHED).exitCode(0);
    }
    return RunStatus.builder(RunState.FAILED)
        .cause(Cause.EXIT_CODE)
        .exitCode(exitCode)
        .message(subject + " ended with " + ExitCodes.describe(exitCode));
  }
}
