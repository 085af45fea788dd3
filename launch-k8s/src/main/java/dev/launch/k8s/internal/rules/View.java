package dev.launch.k8s.internal.rules;

/**
 * When the rules are asked, and how far the watches can be trusted.
 *
 * @param freshSince since when every watch that matters has been connected, or 0 if one is not
 * @param afterOutage whether a watch had been down before that
 * @param graceMillis how long something that may heal is given
 * @param missingImageMillis the same for an image that its registry says does not exist
 */
public record View(
    long now, long freshSince, boolean afterOutage, long graceMillis, long missingImageMillis) {
  /** After an outage, the scheduler and the kubelets need time to reconnect as well. */
  private static final long RECOVERY_MILLIS = 30_000;

  public boolean isFresh() {
    return freshSince != 0;
  }

  /**
   * Returns the time that lies {@code wait} after both {@code from} and {@link #freshSince}. While
   * a watch is down it is always a second away.
   */
  long watchedFor(long wait, long from) {
    return isFresh() ? Math.max(from, freshSince) + wait : now + 1000;
  }

  /**
   * Returns when a limit that began at {@code since} has passed, and we have watched for long
   * enough to be sure that nothing came in time.
   */
  long overdueAt(long since, long limit) {
    return Math.max(
        since + limit, watchedFor(afterOutage ? Math.min(limit, RECOVERY_MILLIS) : 1000, 0));
  }
}
