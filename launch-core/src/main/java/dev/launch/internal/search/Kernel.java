package dev.launch.internal.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * A covariance with a length scale for each dimension. It is the sum of a Matérn 5/2 over all
 * dimensions jointly, a term for each dimension alone, and noise. The separate terms carry what a
 * result says about one parameter to points where the others differ.
 *
 * <p>Its hyperparameters are those that are likeliest for some results, under log-normal priors.
 */
final class Kernel {
  private static final int FIT_STEPS = 20;
  private static final double ROOT_FIVE = Math.sqrt(5);

  /** A normal prior on the logarithm of a hyperparameter, and the range that it is kept in. */
  private record Prior(double median, double spread, double min, double max) {}

  private static final Prior JOINT = new Prior(1, 1, 0.01, 100);
  private static final Prior SEPARATE = new Prior(0.3, 1, 1e-6, 100);

  /**
   * Expects some noise until the results show otherwise. Validation losses move in small steps even
   * with a fixed seed, and a fit that follows each step loses the trend.
   */
  private static final Prior NOISE = new Prior(0.03, 2, 1e-6, 2);

  private final boolean[] ordered;

  /** For each dimension, one over the square of its length scale. */
  private final double[] weights;

  private final double joint;

  /** The variance of each dimension's own term. */
  private final double separate;

  final double variance;
  final double noise;

  /** Takes the logarithms of the length scales, the two variances and the noise, in that order. */
  private Kernel(boolean[] ordered, double[] logs) {
    this.ordered = ordered;
    weights =
        DoubleStream.of(logs).limit(ordered.length).map(log -> StrictMath.exp(-2 * log)).toArray();
    joint = StrictMath.exp(logs[ordered.length]);
    separate = StrictMath.exp(logs[ordered.length + 1]) / ordered.length;
    variance = joint + separate * ordered.length;
    noise = StrictMath.exp(logs[ordered.length + 2]);
  }

  /**
   * Climbs the posterior by Rprop, which needs only the gradient's signs, and so no line search.
   */
  static Kernel fit(List<Dimension> dimensions, List<double[]> points, double[] values) {
    boolean[] ordered = new boolean[dimensions.size()];
    List<Prior> priors = new ArrayList<>();
    for (int k = 0; k < ordered.length; k++) {
      ordered[k] = dimensions.get(k).ordered();
      // Points lie further apart in more dimensions, so the length scales grow with them.
      priors.add(
          new Prior(0.38 * Math.sqrt(ordered.length) * (ordered[k] ? 1 : 1.3), 1, 0.01, 100));
    }
    priors.addAll(List.of(JOINT, SEPARATE, NOISE));
    double[] logs = priors.stream().mapToDouble(prior -> StrictMath.log(prior.median())).toArray();
    double[] steps = new double[logs.length];
    Arrays.fill(steps, 0.3);
    double[] before = new double[logs.length];
    for (int round = 0; round < FIT_STEPS; round++) {
      double[] gradient = new Kernel(ordered, logs).likelihoodGradient(points, values);
      for (int k = 0; k < logs.length; k++) {
        Prior prior = priors.get(k);
        double slope =
            gradient[k]
                - (logs[k] - StrictMath.log(prior.median())) / (prior.spread() * prior.spread());
        boolean overshot = slope * before[k] < 0;
        steps[k] = Math.min(1, steps[k] * (overshot ? 0.5 : before[k] == 0 ? 1 : 1.2));
        before[k] = overshot ? 0 : slope;
        logs[k] =
            Math.max(
                StrictMath.log(prior.min()),
                Math.min(StrictMath.log(prior.max()), logs[k] + steps[k] * Math.signum(before[k])));
      }
    }
    return new Kernel(ordered, logs);
  }

  /** Equation 5.9 of Rasmussen and Williams, Gaussian Processes for Machine Learning. */
  private double[] likelihoodGradient(List<double[]> points, double[] values) {
    double[][] inverse = factor(points).inverse();
    double[] alpha =
        Stream.of(inverse)
            .mapToDouble(row -> Cholesky.dot(row, values, 0, values.length))
            .toArray();
    int size = weights.length;
    double[] gradient = new double[size + 3];
    for (int i = 0; i < values.length; i++) {
      double[] point = points.get(i);
      for (int j = 0; j < i; j++) {
        double[] other = points.get(j);
        double r = distance(point, other);
        double pair = alpha[i] * alpha[j] - inverse[i][j];
        double shared = pair * joint * StrictMath.exp(-r);
        gradient[size] += shared * (1 + r + r * r / 3);
        double slope = shared * (1 + r) * 5 / 3;
        for (int k = 0; k < size; k++) {
          double square = square(k, point, other);
          double alone = correlationAlone(square);
          gradient[k] += (slope + 4 * pair * separate * alone * alone) * square;
          gradient[size + 1] += pair * separate * alone;
        }
      }
      double diagonal = (alpha[i] * alpha[i] - inverse[i][i]) / 2;
      gradient[size] += diagonal * joint;
      gradient[size + 1] += diagonal * separate * size;
      gradient[size + 2] += diagonal * noise;
    }
    return gradient;
  }

  /** Factors the covariance of noisy results at these points. */
  Cholesky factor(List<double[]> points) {
    double[][] rows = new double[points.size()][];
    for (int i = 0; i < rows.length; i++) {
      rows[i] = covariances(points.get(i), points.subList(0, i + 1));
      rows[i][i] += noise;
    }
    return new Cholesky(rows);
  }

  double[] covariances(double[] point, List<double[]> others) {
    double[] covariances = new double[others.size()];
    for (int i = 0; i < covariances.length; i++) {
      double[] other = others.get(i);
      double squares = 0;
      double alone = 0;
      for (int k = 0; k < weights.length; k++) {
        double square = square(k, point, other);
        squares += square;
        alone += correlationAlone(square);
      }
      double r = ROOT_FIVE * Math.sqrt(squares);
      covariances[i] = joint * (1 + r + r * r / 3) * StrictMath.exp(-r) + separate * alone;
    }
    return covariances;
  }

  /** A rational quadratic, which saves an exponential for each dimension. */
  private static double correlationAlone(double square) {
    return 1 / (1 + 2 * square);
  }

  private double distance(double[] one, double[] other) {
    double sum = 0;
    for (int k = 0; k < weights.length; k++) {
      sum += square(k, one, other);
    }
    return ROOT_FIVE * Math.sqrt(sum);
  }

  private double square(int k, double[] one, double[] other) {
    double difference = one[k] - other[k];
    return weights[k] * (ordered[k] || difference == 0 ? difference * difference : 1);
  }
}
