package dev.launch.sweep;

import dev.launch.Metrics;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a trial has reported for its sweep's metric, in order of steps, with one value for each.
 * Immutable.
 */
public final class Curve {
  static final Curve EMPTY = new Curve(List.of());

  private final long[] steps;
  private final double[] values;
  private final long[] millis;

  private final OptionalDouble lastValue;
  private final boolean hasNaN;

  /** Takes points in order of time. Of several at one step, the latest counts. */
  Curve(List<Metrics.Point> points) {
    long[] all = points.stream().mapToLong(Metrics.Point::step).toArray();
    int[] byStep =
        IntStream.range(0, all.length)
            .boxed()
            .sorted(Comparator.comparingLong(i -> all[i]))
            .mapToInt(i -> i)
            .toArray();
    int[] kept =
        IntStream.range(0, all.length)
            .filter(i -> i == all.length - 1 || all[byStep[i]] != all[byStep[i + 1]])
            .map(i -> byStep[i])
            .toArray();
    steps = IntStream.of(kept).mapToLong(i -> all[i]).toArray();
    values = IntStream.of(kept).mapToDouble(i -> points.get(i).value()).toArray();
    millis = IntStream.of(kept).mapToLong(i -> points.get(i).time().toEpochMilli()).toArray();
    lastValue =
        points.isEmpty()
            ? OptionalDouble.empty()
            : OptionalDouble.of(points.get(all.length - 1).value());
    hasNaN = points.stream().anyMatch(point -> Double.isNaN(point.value()));
  }

  /** Returns the number of reports. */
  public int size() {
    return steps.length;
  }

  /** Returns the step of a report, counted from 0. */
  public long step(int report) {
    return steps[report];
  }

  /** Returns the value of a report, which may be infinite or NaN. */
  public double value(int report) {
    return values[report];
  }

  /** Returns when a report was printed. */
  public Instant time(int report) {
    return Instant.ofEpochMilli(millis[report]);
  }

  /**
   * Returns the first report at this step or after it, or nothing if the trial has not come so far.
   */
  public OptionalInt reportAt(long step) {
    int found = Arrays.binarySearch(steps, step);
    int report = found < 0 ? -found - 1 : found;
    return report < size() ? OptionalInt.of(report) : OptionalInt.empty();
  }

  public OptionalLong lastStep() {
    return size() == 0 ? OptionalLong.empty() : OptionalLong.of(steps[size() - 1]);
  }

  /** Returns the value that was reported last in time, whatever its step. */
  public OptionalDouble lastValue() {
    return lastValue;
  }

  /** Returns whether any report was NaN, even one that a later report of its step has replaced. */
  boolean hasNaN() {
    return hasNaN;
  }

  DoubleStream values() {
    return DoubleStream.of(values);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Curve that
        && Arrays.equals(steps, that.steps)
        && Arrays.equals(values, that.values)
        && Arrays.equals(millis, that.millis)
        && lastValue.equals(that.lastValue)
        && hasNaN == that.hasNaN;
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(values);
  }

  @Override
  public String toString() {
    return size() == 0
        ? "No reports"
        : size() + " reports, the last " + values[size() - 1] + " at step " + steps[size() - 1];
  }
}
