package dev.launch.agent;

import dev.launch.RunState;
import dev.launch.internal.errors.Require;
import dev.launch.internal.item.AttemptRecord;
import dev.launch.internal.spec.SpecResources;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What some items asked for within a period, in resource-hours. It counts requests, and not what
 * the programs really used. Immutable.
 */
public final class ResourceHours {
  /**
   * What the hours were spent on. No hour is in two parts, and suspended time is in none. Later
   * releases may add parts.
   */
  public enum Part {
    /** In the queue, or in that of a system such as Kueue. Nothing was held. */
    WAITING,
    /** Submitted, and no main container ran yet. */
    STARTING,
    /** Running, in attempts that finished, were cancelled or still run. */
    RUNNING,
    /** Running, in attempts that were preempted, failed or lost. */
    INTERRUPTED
  }

  private static final double MILLIS_PER_HOUR = 3_600_000;
  private static final Set<String> ENDED_BADLY = Set.of("PREEMPTED", "FAILED", "LOST");

  private final Map<Part, Map<String, Double>> hours = new EnumMap<>(Part.class);
  private final long from;
  private final long to;

  ResourceHours(Instant from, Instant to) {
    Instant now = Instant.now();
    Require.that(!to.isBefore(from), "The period ends before it begins");
    this.from =
        (from.isBefore(Instant.EPOCH) ? Instant.EPOCH : from.isAfter(now) ? now : from)
            .toEpochMilli();
    this.to =
        (to.isBefore(Instant.EPOCH) ? Instant.EPOCH : to.isAfter(now) ? now : to).toEpochMilli();
  }

  /** Returns the hours of every resource whose name ends in {@code /gpu}. */
  public double gpuHours(Part part) {
    return hours.getOrDefault(part, Map.of()).entrySet().stream()
        .filter(entry -> entry.getKey().endsWith("/gpu"))
        .mapToDouble(Map.Entry::getValue)
        .sum();
  }

  public double coreHours(Part part) {
    return hours("cpu", part);
  }

  /** Returns the hours of any resource, such as byte-hours for {@code memory}. */
  public double hours(String resource, Part part) {
    return hours.getOrDefault(part, Map.of()).getOrDefault(resource, 0.0);
  }

  /** Adds an item, before this is handed out. */
  void add(QueueItem item) {
    List<AttemptRecord> attempts = item.item.progress().attempts();
    long end = item.endedAt().map(Instant::toEpochMilli).orElse(Long.MAX_VALUE);
    for (AttemptRecord attempt : attempts) {
      // An attempt that release 0.1.0 stored may have no end time.
      long latest =
          attempt.number() < item.attempt()
              ? attempt.spans().get(attempt.spans().size() - 1).from()
              : end;
      for (int i = 0; i < attempt.spans().size(); i++) {
        Part part =
            switch (attempt.spans().get(i).state()) {
              case AttemptRecord.WAITING, "QUEUED" -> Part.WAITING;
              case "STARTING" -> Part.STARTING;
              case "RUNNING", "STOPPING" ->
                  attempt.firstIn(RunState.RUNNING).isEmpty()
                      ? Part.STARTING
                      : ENDED_BADLY.contains(attempt.state()) ? Part.INTERRUPTED : Part.RUNNING;
              default -> null;
            };
        if (part != null) {
          add(
              part,
              attempt.resources(),
              attempt.spans().get(i).from(),
              i + 1 < attempt.spans().size() ? attempt.spans().get(i + 1).from() : latest);
        }
      }
    }
    if (item.item.progress().run() == null) {
      add(
          Part.WAITING,
          attempts.isEmpty()
              ? item.item.resources(SpecResources::total)
              : attempts.get(attempts.size() - 1).resources(),
          item.item.waitingSince(),
          end);
    }
  }

  private void add(Part part, Map<String, BigDecimal> resources, long start, long end) {
    long millis = Math.min(end, to) - Math.max(start, from);
    if (millis > 0) {
      resources.forEach(
          (name, amount) ->
              hours
                  .computeIfAbsent(part, key -> new TreeMap<>())
                  .merge(name, amount.doubleValue() * millis / MILLIS_PER_HOUR, Double::sum));
    }
  }

  @Override
  public String toString() {
    return "ResourceHours" + hours;
  }
}
