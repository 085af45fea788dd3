package dev.launch.internal.chart;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/** A chart's scale. It places a value at a share of its length, from 0 to 1. */
public final class Axis {
  /** Values further than this many interquartile ranges from the middle half are outliers. */
  private static final double FENCE = 8;

  private final double low;
  private final double high;
  private final boolean log;

  /** The label at each value that has one. */
  final SortedMap<Double, String> ticks = new TreeMap<>();

  private Axis(double low, double high, boolean log) {
    double margin = high > low ? high / 25 - low / 25 : Math.max(0.5, Math.abs(low) / 10);
    this.low = low - margin;
    this.high = high + margin;
    this.log = log;
  }

  /** Returns a scale on which the categories lie at 0, 1 and so on. Of many it labels a few. */
  public static Axis ofCategories(List<String> names) {
    Axis axis = new Axis(-0.4, names.size() - 0.6, false);
    int every = (names.size() + 5) / 6;
    int room = 52 * every / Math.max(1, names.size());
    for (int i = 0; i < names.size(); i += every) {
      int[] letters = names.get(i).codePoints().toArray();
      axis.ticks.put(
          (double) i,
          letters.length <= room
              ? names.get(i)
              : "…" + new String(letters, letters.length - room + 1, room - 1));
    }
    return axis;
  }

  /** Returns a linear scale over these values. */
  public static Axis linear(DoubleStream values) {
    DoubleSummaryStatistics range = values.filter(Double::isFinite).summaryStatistics();
    return range.getCount() == 0 ? over(0, 1, false) : over(range.getMin(), range.getMax(), false);
  }

  /**
   * Returns a logarithmic scale over these positive values, unless they are too close together for
   * one.
   */
  public static Axis logarithmic(DoubleStream values) {
    DoubleSummaryStatistics range = values.summaryStatistics();
    return over(
        range.getMin(), range.getMax(), range.getMin() > 0 && range.getMax() / range.getMin() > 10);
  }

  /**
   * Returns a scale over these values, which is logarithmic if they are spread more evenly on that.
   *
   * @param withoutOutliers whether a few far values are left beyond its ends, so that they do not
   *     squeeze the rest
   */
  public static Axis fitting(DoubleStream values, boolean withoutOutliers) {
    double[] sorted = values.filter(Double::isFinite).sorted().toArray();
    if (sorted.length == 0) {
      return over(0, 1, false);
    }
    int last = sorted.length - 1;
    boolean positive = sorted[0] > 0;
    DoubleUnaryOperator scale = positive ? Math::log : value -> value;
    double lower = scale.applyAsDouble(sorted[last / 4]);
    double upper = scale.applyAsDouble(sorted[last - (last + 2) / 4]);
    double reach =
        withoutOutliers && upper > lower
            ? Math.max(positive ? Math.log(100) : 0, FENCE * (upper - lower))
            : Double.POSITIVE_INFINITY;
    double[] kept =
        DoubleStream.of(sorted)
            .filter(
                value ->
                    scale.applyAsDouble(value) >= lower - reach
                        && scale.applyAsDouble(value) <= upper + reach)
            .toArray();
    double min = kept[0];
    double max = kept[kept.length - 1];
    return over(
        min, max, positive && max / min > 20 && kept[kept.length / 2] < min + (max - min) / 4);
  }

  private static Axis over(double min, double max, boolean log) {
    Axis axis = log ? new Axis(Math.log10(min), Math.log10(max), true) : new Axis(min, max, false);
    double rough = axis.high / 6 - axis.low / 6;
    double power = Math.pow(10, Math.floor(Math.log10(rough)));
    double round =
        DoubleStream.of(1, 2, 5, 10)
            .map(factor -> factor * power)
            .filter(size -> size >= rough)
            .findFirst()
            .orElse(rough);
    double step = log ? Math.max(1, round) : round;
    LongStream.range(0, 8)
        .mapToDouble(i -> (Math.ceil(axis.low / step) + i) * step)
        .map(at -> log ? Math.pow(10, at) : at + 0.0)
        .flatMap(
            value ->
                log && axis.high - axis.low < 2.5
                    ? DoubleStream.of(0.3 * value, value, 3 * value)
                    : DoubleStream.of(value))
        .filter(value -> Double.isFinite(value) && axis.holds(value))
        .forEach(value -> axis.ticks.put(value, text(value, 6)));
    return axis;
  }

  /** Writes a number with no more than so many digits. */
  public static String text(double value, int digits) {
    if (!Double.isFinite(value)) {
      return String.valueOf(value);
    }
    BigDecimal rounded =
        BigDecimal.valueOf(value).round(new MathContext(digits)).stripTrailingZeros();
    int exponent = rounded.precision() - rounded.scale() - 1;
    return exponent >= -4 && exponent < 7
        ? rounded.toPlainString()
        : rounded.movePointLeft(exponent).stripTrailingZeros().toPlainString() + "e" + exponent;
  }

  /** Is below 0 or above 1 for a value beyond the ends. */
  double share(double value) {
    double scaled = log ? Math.log10(Math.max(Double.MIN_VALUE, value)) : value;
    return (scaled / 2 - low / 2) / (high / 2 - low / 2);
  }

  public boolean holds(double value) {
    return share(value) >= 0 && share(value) <= 1;
  }

  boolean isLog() {
    return log;
  }
}
