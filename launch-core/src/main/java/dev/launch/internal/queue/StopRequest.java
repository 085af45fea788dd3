package dev.launch.internal.queue;

import dev.launch.SubmittedRun;
import dev.launch.internal.util.Durations;
import java.time.Duration;

/**
 * Someone has cancelled an item.
 *
 * @param isMinimum whether the caller named no grace period, so that the run's own counts if it is
 *     longer
 * @param reason empty if the caller gave none
 */
public record StopRequest(Duration grace, boolean isMinimum, String reason) {
  private static final Duration DEFAULT_GRACE = Duration.ofSeconds(60);

  /** Returns the request of a caller who names no grace period. */
  public static StopRequest byDefault(Row row, String reason) {
    try {
      // Agents of release 0.1.0 know only the duration, so it takes in the spec's period already.
      Duration own = row.toSpec().terminationGracePeriod().orElse(Duration.ZERO);
      return new StopRequest(Durations.max(DEFAULT_GRACE, Durations.bounded(own)), true, reason);
    } catch (RuntimeException unreadableSpec) {
      return new StopRequest(DEFAULT_GRACE, true, reason);
    }
  }

  public void cancel(SubmittedRun run) {
    run.cancel(
        reason.isBlank() ? "Cancelled through the queue" : reason,
        isMinimum ? Durations.max(grace, run.terminationGracePeriod().orElse(grace)) : grace);
  }
}
