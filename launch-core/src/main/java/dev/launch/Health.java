package dev.launch;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Whether what a {@link RunMonitor} reports is fresh. Immutable. */
public final class Health {
  private final @Nullable Instant staleSince;
  private final @Nullable String problem;
  private final Map<String, Long> counters;

  private Health(
      @Nullable Instant staleSince, @Nullable String problem, Map<String, Long> counters) {
    this.staleSince = staleSince;
    this.problem = problem;
    this.counters = Collections.unmodifiableMap(new TreeMap<>(counters));
  }

  /** Makes a fresh one, for tests and your own runners. */
  public static Health fresh(Map<String, Long> counters) {
    return new Health(null, null, counters);
  }

  /** Makes a stale one, for tests and your own runners. */
  public static Health stale(Instant since, String problem, Map<String, Long> counters) {
    return new Health(requireNonNull(since), requireNonNull(problem), counters);
  }

  public boolean isFresh() {
    return staleSince == null;
  }

  /** Returns since when changes may have been missed. They are caught up with later. */
  public Optional<Instant> staleSince() {
    return Optional.ofNullable(staleSince);
  }

  /** Returns why the statuses are stale. */
  public Optional<String> problem() {
    return Optional.ofNullable(problem);
  }

  /**
   * Returns counts that only rise. Watches give {@code events}, {@code lists}, {@code connections}
   * and {@code failures}.
   */
  public Map<String, Long> counters() {
    return counters;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Health that
        && Objects.equals(staleSince, that.staleSince)
        && Objects.equals(problem, that.problem)
        && counters.equals(that.counters);
  }

  @Override
  public int hashCode() {
    return Objects.hash(staleSince, problem, counters);
  }

  @Override
  public String toString() {
    return (isFresh() ? "fresh " : "stale since " + staleSince + ": " + problem + " ") + counters;
  }
}
