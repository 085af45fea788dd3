package dev.launch;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A call failed. A run that failed is a {@link RunStatus} instead. */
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
    /** No answer came in time, or the calling thread was interrupted. */
    UNAVAILABLE,
    /** This runner or kind of workload cannot do it. */
    UNSUPPORTED,
    /** The runner has been closed. */
    CLOSED
  }

  private final Reason reason;
  private final boolean retryable;

  /** Makes one that is retryable if the reason is {@code UNAVAILABLE} or {@code QUOTA}. */
  public LaunchException(Reason reason, String message) {
    this(reason, message, null);
  }

  /** Makes one that is retryable if the reason is {@code UNAVAILABLE} or {@code QUOTA}. */
  public LaunchException(Reason reason, String message, @Nullable Throwable cause) {
    this(reason, message, cause, reason == Reason.UNAVAILABLE || reason == Reason.QUOTA);
  }

  public LaunchException(
      Reason reason, String message, @Nullable Throwable cause, boolean retryable) {
    super(message, cause);
    this.reason = requireNonNull(reason);
    this.retryable = retryable;
  }

  public Reason reason() {
    return reason;
  }

  /** Returns whether making the same call again later is both safe and useful. */
  public boolean isRetryable() {
    return retryable;
  }
}
