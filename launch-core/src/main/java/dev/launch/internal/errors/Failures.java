package dev.launch.internal.errors;

import dev.launch.LaunchException;
import dev.launch.LaunchException.Reason;
import java.util.concurrent.TimeoutException;

/** The exceptions that many places throw. */
public final class Failures {
  private Failures() {}

  public static LaunchException invalid(String message) {
    return new LaunchException(Reason.INVALID, message);
  }

  public static LaunchException unsupported(String message) {
    return new LaunchException(Reason.UNSUPPORTED, message);
  }

  public static LaunchException conflict(String message) {
    return new LaunchException(Reason.ID_CONFLICT, message);
  }

  public static LaunchException idTaken(String id) {
    return conflict(
        "The id '"
            + id
            + "' is taken by another spec: the code or a setting differs. To run the new spec, leave the id out, or use a new one, such as one that ends in code.hash(). To keep the id, first delete the run or item that has it");
  }

  public static LaunchException ended(String id) {
    return new LaunchException(Reason.ENDED, "Run '" + id + "' has ended");
  }

  public static LaunchException closed() {
    return new LaunchException(Reason.CLOSED, "The runner is closed");
  }

  /** Restores the interrupt flag, for methods that cannot declare the exception. */
  public static LaunchException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new LaunchException(Reason.INTERRUPTED, "The calling thread was interrupted", cause);
  }

  public static LaunchException timedOut(TimeoutException cause) {
    return new LaunchException(Reason.UNAVAILABLE, String.valueOf(cause.getMessage()), cause);
  }

  /** Repeats another thread's failure, with this thread's stack. */
  public static LaunchException again(LaunchException failure) {
    LaunchException copy =
        new LaunchException(failure.reason(), describe(failure), failure, failure.isRetryable());
    return copy.withRunnerFault(failure.isRunnerFault());
  }

  /**
   * Returns our own exceptions' message, and of any other also the class, without which it may say
   * little.
   */
  public static String describe(Throwable failure) {
    return failure instanceof LaunchException
        ? String.valueOf(failure.getMessage())
        : failure.toString();
  }

  /** Returns whether the failure says nothing about what was asked, so that it decides nothing. */
  public static boolean isInconclusive(Throwable failure) {
    return failure instanceof LaunchException known
        && (known.isRetryable() || known.isRunnerFault() || known.reason() == Reason.INTERRUPTED);
  }
}
