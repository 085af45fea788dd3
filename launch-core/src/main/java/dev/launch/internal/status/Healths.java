package dev.launch.internal.status;

import dev.launch.Health;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The health of several watches as one. */
public final class Healths {
  private Healths() {}

  /** Sums the counters of {@code all}, and is stale since the earliest of {@code deciding}. */
  public static Health combine(List<Health> all, List<Health> deciding) {
    Map<String, Long> counters =
        new HashMap<>(Map.of("events", 0L, "lists", 0L, "connections", 0L, "failures", 0L));
    all.forEach(
        health ->
            health.counters().forEach((name, count) -> counters.merge(name, count, Long::sum)));
    return deciding.stream()
        .filter(health -> !health.isFresh())
        .min(Comparator.comparing(health -> health.staleSince().orElseThrow()))
        .map(
            health ->
                Health.stale(
                    health.staleSince().orElseThrow(), health.problem().orElseThrow(), counters))
        .orElseGet(() -> Health.fresh(counters));
  }
}
