package dev.launch.internal.item;

import dev.launch.Cause;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Someone has cancelled an item. The names are a stored format.
 *
 * @param isMinimum whether the caller named no grace period, so that the run's own counts if it is
 *     longer
 * @param reason for people, or empty
 * @param cause for programs: the name of a {@link Cause}
 */
public record StopRequest(long graceMillis, boolean isMinimum, String reason, String cause) {
  /** A null grace period means the run's own, and 60 s at least. */
  public static StopRequest of(@Nullable Duration grace, String reason, Cause cause) {
    return new StopRequest(
        grace == null ? 60_000 : grace.toMillis(), grace == null, reason, cause.name());
  }

  /** Returns this request after an earlier one, whose reason stands. */
  StopRequest after(@Nullable StopRequest earlier) {
    return earlier == null || earlier.reason.isEmpty()
        ? this
        : new StopRequest(graceMillis, isMinimum, earlier.reason, earlier.cause);
  }
}
