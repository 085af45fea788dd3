package dev.launch.internal.search;

import java.util.function.DoubleUnaryOperator;

/** The distribution functions that the JDK lacks. */
public final class Distributions {
  private static final double LOG_ROOT_TWO_PI = 0.5 * StrictMath.log(2 * Math.PI);

  /**
   * Beyond this many standard deviations, the continued fraction converges faster than the series.
   */
  private static final double TAIL = 3;

  private Distributions() {}

  /** Returns the share of a standard normal distribution that lies below {@code z}. */
  public static double normalCdf(double z) {
    double density = StrictMath.exp(-z * z / 2 - LOG_ROOT_TWO_PI);
    if (Math.abs(z) > TAIL) {
      double tail = density / (Math.abs(z) + millsRemainder(Math.abs(z)));
      return z < 0 ? tail : 1 - tail;
    }
    double sum = 0;
    double term = z;
    for (int divisor = 3; sum + term != sum; divisor += 2) {
      sum += term;
      term *= z * z / divisor;
    }
    return 0.5 + density * sum;
  }

  /** Laplace's continued fraction: the normal tail beyond x is its density over (x + this). */
  private static double millsRemainder(double x) {
    double rest = 0;
    for (int k = 40; k >= 1; k--) {
      rest = k / (x + rest);
    }
    return rest;
  }

  /** The inverse of {@link #normalCdf}, within 6 standard deviations. */
  public static double normalQuantile(double share) {
    return share == 0.5 ? 0 : invert(Distributions::normalCdf, share, -6, 6);
  }

  /**
   * Returns the logarithm of the mean of max(0, z + N) for a standard normal N. As a logarithm it
   * still orders points whose improvement is too unlikely for a double.
   */
  static double logExpectedImprovement(double z) {
    double logDensity = -z * z / 2 - LOG_ROOT_TWO_PI;
    if (z >= -TAIL) {
      return StrictMath.log(StrictMath.exp(logDensity) + z * normalCdf(z));
    }
    double remainder = millsRemainder(-z);
    return logDensity + StrictMath.log(remainder / (remainder - z));
  }

  /** Returns the share of a beta distribution that lies below {@code x}. */
  public static double betaCdf(double x, double a, double b) {
    if (x <= 0 || x >= 1) {
      return x <= 0 ? 0 : 1;
    }
    return x <= a / (a + b) ? betaSeries(x, a, b) : 1 - betaSeries(1 - x, b, a);
  }

  /** The hypergeometric series of https://dlmf.nist.gov/8.17.E8. */
  private static double betaSeries(double x, double a, double b) {
    double sum = 0;
    double term = 1;
    for (int n = 0; sum + term != sum; n++) {
      sum += term;
      term *= x * (a + b + n) / (a + 1 + n);
    }
    double logBeta = logGamma(a) + logGamma(b) - logGamma(a + b);
    return sum / a * StrictMath.exp(a * StrictMath.log(x) + b * StrictMath.log1p(-x) - logBeta);
  }

  /** The inverse of {@link #betaCdf}. */
  public static double betaQuantile(double share, double a, double b) {
    return invert(x -> betaCdf(x, a, b), share, 0, 1);
  }

  /** Stirling's series, at an argument that is large enough for it. */
  private static double logGamma(double x) {
    if (x < 20) {
      return logGamma(x + 1) - StrictMath.log(x);
    }
    double inverse = 1 / (x * x);
    return (x - 0.5) * StrictMath.log(x)
        - x
        + LOG_ROOT_TWO_PI
        + (1.0 / 12 - inverse * (1.0 / 360 - inverse / 1260)) / x;
  }

  private static double invert(DoubleUnaryOperator rising, double target, double min, double max) {
    double low = min;
    double high = max;
    for (int halving = 0; halving < 48; halving++) {
      double middle = (low + high) / 2;
      if (rising.applyAsDouble(middle) < target) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return (low + high) / 2;
  }
}
