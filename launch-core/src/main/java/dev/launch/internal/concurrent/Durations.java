package dev.launch.internal.concurrent;

import java.time.Duration;

/** Keeps arithmetic on users' durations from overflowing. */
public final class Durations {
  /**
   * 68 years: the most seconds that Kubernetes' fields hold. Twice this still fits a long as
   * nanoseconds.
   */
  private static final Duration LONGEST = Duration.ofSeconds(Integer.MAX_VALUE - 1);

  private Durations() {}

  /** Cuts a duration such as {@code ChronoUnit.FOREVER} down to one that nobody outlasts either. */
  public static Duration bounded(Duration duration) {
    return duration.isNegative() ? Duration.ZERO : min(duration, LONGEST);
  }

  public static Duration min(Duration one, Duration other) {
    return one.compareTo(other) <= 0 ? one : other;
  }

  public static Duration max(Duration one, Duration other) {
    return one.compareTo(other) >= 0 ? one : other;
  }
}
