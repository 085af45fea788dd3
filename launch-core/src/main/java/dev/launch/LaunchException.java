package dev.launch;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A call failed. A run that failed is a {@link RunStatus} instead. Immutable. */
public final class LaunchException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What went wrong. Later releases may add reasons, so give a switch a default. */
  public enum Reason {
    /** The input or the configuration is wrong. */
    INVALID,
    /** Credentials, RBAC or a policy do not allow it. */
    FORBIDDEN,
    /** A quota has no room now. */
    QUOTA,
    /** The id or name belongs to something else, or to several runs. */
    ID_CONFLICT,
    /** No answer came in time. */
    UNAVAILABLE,
    /** There is no such item, image, claim or file. */
    NOT_FOUND,
    /** The run has ended, so it can no longer be suspended or resumed. */
    ENDED,
    /**
     * The calling thread was interrupted, and its flag is set again. The call may have taken
     * effect.
     */
    INTERRUPTED,
    /** This runner or kind of workload cannot do it. */
    UNSUPPORTED,
    /** The runner, or whatever else was called, has been closed. */
    CLOSED
  }

  private final Reason reason;
  private final boolean retryable;
  private final boolean runnerFault;

  /** Makes one that is retryable if the reason is {@code UNAVAILABLE} or {@code QUOTA}. */
  public LaunchException(Reason reason, String message) {
    this(reason, message, null);
  }

  /** Makes one that is retryable if the reason is {@code UNAVAILABLE} or {@code QUOTA}. */
  public LaunchException(Reason reason, String message, @Nullable Throwable cause) {
    this(reason, message, cause, reason == Reason.UNAVAILABLE || reason == Reason.QUOTA);
  }

  /** Makes one that says for itself whether it is retryable. */
  public LaunchException(
      Reason reason, String message, @Nullable Throwable cause, boolean retryable) {
    this(
        reason, message, cause, retryable, reason == Reason.UNAVAILABLE || reason == Reason.CLOSED);
  }

  private LaunchException(
      Reason reason,
      String message,
      @Nullable Throwable cause,
      boolean retryable,
      boolean runnerFault) {
    super(message, cause);
    this.reason = requireNonNull(reason);
    this.retryable = retryable;
    this.runnerFault = runnerFault;
  }

  public Reason reason() {
    return reason;
  }

  /** Returns whether making the same call again later is both safe and useful. */
  public boolean isRetryable() {
    return retryable;
  }

  /**
   * Returns whether the trouble lies with the runner or its surroundings, so that any other spec
   * would meet it too: an outage, or credentials that are turned down. An agent then pauses the
   * runner, and fails no item. By default it is true for {@code UNAVAILABLE} and {@code CLOSED}:
   * see {@link #withRunnerFault}.
   */
  public boolean isRunnerFault() {
    return runnerFault;
  }

  /** Returns a copy for which {@link #isRunnerFault} gives this answer, for your own runners. */
  public LaunchException withRunnerFault(boolean isRunnerFault) {
    LaunchException copy =
        new LaunchException(
            reason, String.valueOf(getMessage()), getCause(), retryable, isRunnerFault);
    copy.setStackTrace(getStackTrace());
    return copy;
  }
}
