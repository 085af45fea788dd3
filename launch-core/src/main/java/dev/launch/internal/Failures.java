package dev.launch.internal;

import dev.launch.LaunchException;
import dev.launch.LaunchException.Reason;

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
        "The id '" + id + "' is taken by another spec. Use a new id, or delete the old one first");
  }

  public static LaunchException closed() {
    return new LaunchException(Reason.CLOSED, "The runner is closed");
  }

  /** Restores the interrupt flag, for methods that cannot declare the exception. */
  public static LaunchException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new LaunchException(Reason.UNAVAILABLE, "The calling thread was interrupted", cause);
  }
}
