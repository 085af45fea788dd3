package dev.launch.internal.metrics;

import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.DoublePredicate;
import org.jspecify.annotations.Nullable;

/**
 * Joins an item's attempts into one curve for each metric. Not thread-safe.
 *
 * <p>An attempt resumes from a checkpoint, so it replaces what the earlier ones reported after
 * that. Its first step tells where that is. For reports with no step its first {@code epoch} does,
 * and they are counted on from there. Where neither tells, nothing is replaced.
 */
public final class JoinedCurves {
  /** How a metric began in an attempt, and the most points that any such attempt had. */
  private record Start(double value, long count) {}

  private final Curves joined;
  private final Map<String, Long> highestCounts = new HashMap<>();
  private final Map<String, Start> starts = new HashMap<>();
  private double highestEpoch = Double.NEGATIVE_INFINITY;

  /** See {@link Curves#keepWhole}. */
  public JoinedCurves(@Nullable String whole) {
    joined = new Curves().keepWhole(whole);
  }

  public Curves curves() {
    return joined;
  }

  /**
   * Adds the next attempt, and empties it. Returns whether it came further than the earlier ones,
   * in a way that its highest step does not show.
   */
  public boolean add(Curves later) {
    Series epochs = joined.series(Curves.EPOCH);
    Series laterEpochs = later.series(Curves.EPOCH);
    Resumption resumption = Resumption.of(epochs, laterEpochs);
    double epoch = laterEpochs.indexes().mapToDouble(laterEpochs::value).max().orElse(Double.NaN);
    boolean advanced = epoch > highestEpoch;
    highestEpoch = advanced ? epoch : highestEpoch;

    for (String name : joined.names()) {
      cut(joined.series(name), later.series(name), resumption);
    }
    for (String name : later.names()) {
      Series next = later.remove(name);
      Series points = joined.seriesFor(name);
      if (points != null) {
        boolean stepsTellNothing =
            laterEpochs.size() == 0 && (stepsRestart(points) || stepsRestart(next));
        points.addAll(next, points.indexes().mapToLong(points::step).max().orElse(0));
        boolean countsFurther = countsFurther(name, points);
        boolean isNew = isNew(name, next);
        advanced |= isNew && (countsFurther || stepsTellNothing);
      }
    }
    later.outputs.forEach(
        (name, output) -> {
          joined.outputs.remove(name); // whatever the nodes' clocks say
          joined.addOutput(name, output);
        });
    later.warnings().forEach(joined::warn);
    return advanced;
  }

  /**
   * Where in time the earlier attempts were at the later one's first epoch.
   *
   * @param reached when they reached that epoch
   * @param passed when they went beyond it
   * @param laterPassed when the later attempt went beyond it
   * @param isBeyond whether they never reached it
   */
  private record Resumption(long reached, long passed, long laterPassed, boolean isBeyond) {
    static Resumption of(Series earlier, Series later) {
      if (earlier.size() == 0 || later.size() == 0) {
        return new Resumption(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE, false);
      }
      double epoch = later.value(0);
      long reached = sinceWhen(earlier, value -> value >= epoch);
      return new Resumption(
          reached,
          sinceWhen(earlier, value -> value > epoch),
          later
              .indexes()
              .filter(i -> later.value(i) > epoch)
              .mapToLong(later::nanos)
              .findFirst()
              .orElse(Long.MAX_VALUE),
          reached == Long.MAX_VALUE);
    }

    /** Returns the time from which every point meets the condition. */
    private static long sinceWhen(Series points, DoublePredicate condition) {
      int from = points.size();
      while (from > 0 && condition.test(points.value(from - 1))) {
        from--;
      }
      return from == points.size() ? Long.MAX_VALUE : points.nanos(from);
    }

    /**
     * Returns from when a metric's counted points are replaced. A point at the very epoch is, if it
     * is the only one there and comes again. Of several, we cannot tell which.
     */
    long replacedFrom(Series earlier, Series later) {
      boolean comesAgain = later.size() > 0 && later.nanos(0) < laterPassed;
      long atEpoch =
          earlier
              .indexes()
              .filter(i -> earlier.nanos(i) >= reached && earlier.nanos(i) < passed)
              .count();
      return comesAgain && atEpoch == 1 ? reached : passed;
    }
  }

  private static void cut(Series earlier, Series later, Resumption resumption) {
    long fromTime = resumption.replacedFrom(earlier, later);
    OptionalLong fromStep =
        resumption.isBeyond() || stepsRestart(earlier) || stepsRestart(later)
            ? OptionalLong.empty()
            : later.indexes().filter(i -> !later.source(i).counted()).mapToLong(later::step).min();
    earlier.removeIf(
        i ->
            earlier.source(i).counted()
                ? earlier.nanos(i) >= fromTime
                : fromStep.isPresent() && earlier.step(i) >= fromStep.getAsLong());
  }

  /** Returns whether a program's steps go back, as when they start again in each epoch. */
  private static boolean stepsRestart(Series points) {
    Map<Series.Source, Long> last = new HashMap<>();
    for (int i = 0; i < points.size(); i++) {
      Long before = last.put(points.source(i), points.step(i));
      if (before != null && before > points.step(i) && !points.source(i).counted()) {
        return true;
      }
    }
    return false;
  }

  private boolean countsFurther(String name, Series points) {
    long count =
        points
            .indexes()
            .filter(i -> points.source(i).counted())
            .mapToLong(points::step)
            .max()
            .orElse(0);
    long before = highestCounts.getOrDefault(name, 0L);
    highestCounts.put(name, Math.max(before, count));
    return count > before;
  }

  /** An attempt that began as the last one did, and got no further, has only started over. */
  private boolean isNew(String name, Series next) {
    Start before = starts.get(name);
    boolean repeats =
        before != null
            && Double.compare(before.value(), next.value(0)) == 0
            && next.count() <= before.count();
    if (!repeats) {
      starts.put(name, new Start(next.value(0), next.count()));
    }
    return !repeats;
  }
}
