package dev.launch.internal.search;

import java.util.Arrays;
import java.util.stream.DoubleStream;

/**
 * Puts results on a scale that a Gaussian process can fit. The better half keeps its proportions.
 * The worse half counts only by rank, so that a diverged run's huge value does not flatten the
 * rest.
 */
final class Warping {
  /** How much wider the worse half is spread than the better. */
  private static final double WORSE_SPREAD = 1.5;

  /**
   * How many standard deviations the mean result lies below 0, which the process expects far from
   * all results. Most settings train worse than those that a search has chosen.
   */
  private static final double PESSIMISM = 1.5;

  private Warping() {}

  /** Takes values from the least to the greatest. Those at the end may be infinite. */
  static double[] apply(double[] sorted) {
    int count = sorted.length;
    double[] distinct = DoubleStream.of(sorted).filter(Double::isFinite).distinct().toArray();
    double median = distinct[Math.min(distinct.length - 1, Math.max(1, distinct.length / 2))];
    // Halved, so that no difference overflows.
    double range = Math.max(Double.MIN_NORMAL, median / 2 - sorted[0] / 2);
    double[] warped = new double[count];
    int better = 0;
    double squares = 0;
    for (; better < count && sorted[better] <= median; better++) {
      warped[better] = (sorted[better] / 2 - median / 2) / range;
      squares += warped[better] * warped[better];
    }
    double spread = WORSE_SPREAD * (squares == 0 ? 1 : Math.sqrt(squares / better));
    for (int first = better, end; first < count; first = end) {
      end = first + 1;
      while (end < count && sorted[end] == sorted[first]) {
        end++;
      }
      double rank = ((first + end) / 2.0 - better) / (count - better);
      Arrays.fill(warped, first, end, spread * Distributions.normalQuantile(0.5 + rank / 2));
    }

    return DoubleStream.of(standardized(warped)).map(value -> value - PESSIMISM).toArray();
  }

  private static double[] standardized(double[] values) {
    double mean = DoubleStream.of(values).average().orElseThrow();
    double deviation =
        Math.sqrt(
            DoubleStream.of(values)
                .map(value -> (value - mean) * (value - mean))
                .average()
                .orElseThrow());
    return DoubleStream.of(values).map(value -> (value - mean) / deviation).toArray();
  }
}
