package dev.launch.internal.search;

import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** What some results say about the values elsewhere. Far from all of them, it expects 0. */
final class GaussianProcess {
  record Prediction(double mean, double deviation) {}

  private final Kernel kernel;
  private final List<double[]> points;
  private final double[] values;
  private final Cholesky factor;
  private final double[] whitened;

  GaussianProcess(Kernel kernel, List<double[]> points, double[] values) {
    this.kernel = kernel;
    this.points = points;
    this.values = values;
    factor = kernel.factor(points);
    whitened = factor.solve(values, 0);
  }

  Prediction predict(double[] point) {
    double[] solved = factor.solve(kernel.covariances(point, points), 0);
    double variance = kernel.variance - Cholesky.dot(solved, solved, 0, solved.length);
    return new Prediction(
        Cholesky.dot(solved, whitened, 0, solved.length), Math.sqrt(Math.max(1e-12, variance)));
  }

  /**
   * Takes these points to have the values that it expects, so that there is no more to gain near
   * them.
   */
  GaussianProcess assuming(List<double[]> pending) {
    return new GaussianProcess(
        kernel,
        Stream.concat(points.stream(), pending.stream()).toList(),
        DoubleStream.concat(
                DoubleStream.of(values),
                pending.stream().mapToDouble(point -> predict(point).mean()))
            .toArray());
  }

  /**
   * Returns the share of the uncertainty about a trial's result that is not noise, from 0 to 1. It
   * is near 0 where earlier trials have shown all that another could, as on a plateau.
   */
  double shareToLearn(Prediction prediction) {
    return 1 - Math.sqrt(kernel.noise) / deviationOfAResult(prediction);
  }

  /** Returns the deviation of a trial's result, which has noise on top of the prediction's. */
  double deviationOfAResult(Prediction prediction) {
    return Math.sqrt(prediction.deviation() * prediction.deviation() + kernel.noise);
  }

  /** Returns the least value that it expects at any of its points, which noise does not flatter. */
  double best() {
    return points.stream().mapToDouble(point -> predict(point).mean()).min().orElseThrow();
  }
}
