package dev.launch.k8s.internal.rules;

/**
 * When, and with how good a view, the rules are asked.
 *
 * @param freshSince since when every watch that matters has been connected, or 0 if one is not
 * @param afterOutage whether the view was lost before that
 * @param graceMillis how long something that may heal is given
 */
public record View(long now, long freshSince, boolean afterOutage, long graceMillis) {
  public boolean isFresh() {
    return freshSince != 0;
  }

  /**
   * Returns the time that lies {@code wait} after both {@code from} and the start of a good view.
   */
  long watchedFor(long wait, long from) {
    return isFresh() ? Math.max(from, freshSince) + wait : now + 1000;
  }
}
