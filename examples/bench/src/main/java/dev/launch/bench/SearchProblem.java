package dev.launch.bench;

import static java.lang.Math.PI;
import static java.lang.Math.cos;
import static java.lang.Math.exp;
import static java.lang.Math.log10;
import static java.util.Objects.requireNonNull;

import dev.launch.sweep.SearchSpace;
import java.util.List;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToDoubleBiFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A function to minimize, whose minimum is known.
 *
 * @param noise the deviation of what a trial reports
 * @param curve the value at each epoch, if it has a learning curve
 */
record SearchProblem(
    String name,
    SearchSpace space,
    ToDoubleFunction<Map<String, Object>> function,
    double minimum,
    double noise,
    @Nullable ToDoubleBiFunction<Map<String, Object>, Integer> curve) {
  static final int EPOCHS = 27;

  private static final double[] HARTMANN_WEIGHTS = {1, 1.2, 3, 3.2};
  private static final double[][] SCALES_3 = {
    {3, 10, 30}, {0.1, 10, 35}, {3, 10, 30}, {0.1, 10, 35}
  };
  private static final double[][] CENTRES_3 = {
    {0.3689, 0.117, 0.2673},
    {0.4699, 0.4387, 0.747},
    {0.1091, 0.8732, 0.5547},
    {0.0381, 0.5743, 0.8828}
  };
  private static final double[][] SCALES_6 = {
    {10, 3, 17, 3.5, 1.7, 8},
    {0.05, 10, 17, 0.1, 8, 14},
    {3, 3.5, 1.7, 10, 17, 8},
    {17, 8, 0.05, 10, 0.1, 14}
  };
  private static final double[][] CENTRES_6 = {
    {0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886},
    {0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991},
    {0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.665},
    {0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381}
  };

  static final SearchProblem CURVES =
      new SearchProblem(
          "curves",
          SearchSpace.builder()
              .logUniform("lr", 1e-5, 1)
              .logUniform("wd", 1e-7, 0.1)
              .uniform("dropout", 0, 0.6)
              .integer("layers", 1, 8)
              .build(),
          SearchProblem::finalLoss,
          0.2,
          0.01,
          SearchProblem::lossAt);

  /** Those on which Optuna was measured too. */
  static final List<SearchProblem> COMPARED =
      List.of(
          exact(
              "branin",
              SearchSpace.builder().uniform("x0", -5, 10).uniform("x1", 0, 15).build(),
              of(SearchProblem::branin),
              5 / (4 * PI)),
          exact(
              "hartmann6",
              box(6, 0, 1),
              of(x -> hartmann(x, SCALES_6, CENTRES_6)),
              -3.322368011415515),
          exact(
              "rosenbrock4",
              box(4, -2.048, 2.048),
              of(x -> sum(3, i -> 100 * square(x[i + 1] - x[i] * x[i]) + square(1 - x[i]))),
              0),
          exact("ackley5", box(5, -10, 30), of(SearchProblem::ackley), 0),
          exact(
              "log_cliff",
              SearchSpace.builder()
                  .logUniform("lr", 1e-6, 1)
                  .logUniform("wd", 1e-8, 0.1)
                  .logUniform("eps", 1e-10, 1e-4)
                  .build(),
              SearchProblem::logCliff,
              0),
          exact(
              "mixed",
              SearchSpace.builder()
                  .choice("optimizer", "sgd", "adam", "rmsprop", "adagrad")
                  .choice("activation", "relu", "gelu", "tanh")
                  .logUniform("lr", 1e-5, 1)
                  .integer("layers", 1, 12)
                  .logUniform("width", 16, 1024)
                  .quantize("width", 1)
                  .build(),
              SearchProblem::mixed,
              0),
          new SearchProblem(
              "noisy_hartmann3",
              box(3, 0, 1),
              of(x -> hartmann(x, SCALES_3, CENTRES_3)),
              -3.862779787332663,
              0.2,
              null),
          CURVES);

  /**
   * Others, which show whether the search only suits the first eight. A NaN is a trial that fails.
   */
  static final List<SearchProblem> FURTHER =
      List.of(
          exact(
              "styblinski4",
              box(4, -5, 5),
              of(x -> sum(4, i -> (square(x[i] * x[i]) - 16 * x[i] * x[i] + 5 * x[i]) / 2)),
              -39.16616570377142 * 4),
          exact(
              "rastrigin3",
              box(3, -3, 7),
              of(x -> sum(3, i -> 10 + x[i] * x[i] - 10 * cos(2 * PI * x[i]))),
              0),
          exact(
              "three_of_twelve",
              box(12, 0, 1),
              of(x -> sum(3, i -> Math.abs(x[4 * i] - 0.15 - 0.3 * i))),
              0),
          exact(
              "bowl10", box(10, -3, 7), of(x -> sum(10, i -> (i + 1) * square(x[i] - i * 0.4))), 0),
          exact(
              "beside_failures",
              box(4, 0, 1),
              of(
                  x ->
                      x[0] + x[1] > 1.1
                          ? Double.NaN
                          : sum(4, i -> square(x[i] - (i < 2 ? 0.3 + 0.45 * i : 0.2)))),
              0),
          new SearchProblem(
              "noisy_plateau",
              box(4, 0, 1),
              of(x -> 1 - exp(-12 * sum(4, i -> square(x[i] - 0.2 - 0.2 * i) / (i + 1)))),
              0,
              0.05,
              null));

  private static SearchProblem exact(
      String name,
      SearchSpace space,
      ToDoubleFunction<Map<String, Object>> function,
      double minimum) {
    return new SearchProblem(name, space, function, minimum, 0, null);
  }

  private static SearchSpace box(int size, double min, double max) {
    SearchSpace.Builder space = SearchSpace.builder();
    IntStream.range(0, size).forEach(i -> space.uniform("x" + i, min, max));
    return space.build();
  }

  private static ToDoubleFunction<Map<String, Object>> of(ToDoubleFunction<double[]> function) {
    return values ->
        function.applyAsDouble(
            IntStream.range(0, values.size()).mapToDouble(i -> number(values, "x" + i)).toArray());
  }

  private static double number(Map<String, Object> values, String name) {
    return ((Number) requireNonNull(values.get(name))).doubleValue();
  }

  private static double sum(int count, IntToDoubleFunction term) {
    return IntStream.range(0, count).mapToDouble(term).sum();
  }

  private static double square(double value) {
    return value * value;
  }

  private static double branin(double[] x) {
    return square(x[1] - 5.1 * square(x[0] / (2 * PI)) + 5 * x[0] / PI - 6)
        + (10 - 10 / (8 * PI)) * cos(x[0])
        + 10;
  }

  private static double hartmann(double[] x, double[][] scales, double[][] centres) {
    return -sum(
        4,
        i ->
            HARTMANN_WEIGHTS[i]
                * exp(-sum(x.length, j -> scales[i][j] * square(x[j] - centres[i][j]))));
  }

  private static double ackley(double[] x) {
    return 20
        + Math.E
        - 20 * exp(-0.2 * Math.sqrt(sum(5, i -> x[i] * x[i]) / 5))
        - exp(sum(5, i -> cos(2 * PI * x[i])) / 5);
  }

  /** The best rate lies just below those that diverge, and {@code eps} does nothing. */
  private static double logCliff(Map<String, Object> values) {
    double rate = log10(number(values, "lr")) + 2;
    return number(values, "lr") > 0.05
        ? 20
        : (rate > 0 ? 2 : 0.3) * rate * rate + 0.1 * square(rate + log10(number(values, "wd")) + 3);
  }

  /** Each optimizer has a best rate of its own. */
  private static double mixed(Map<String, Object> values) {
    int optimizer = List.of("sgd", "adam", "rmsprop", "adagrad").indexOf(values.get("optimizer"));
    int activation = List.of("relu", "gelu", "tanh").indexOf(values.get("activation"));
    return List.of(0.15, 0.0, 0.1, 0.4).get(optimizer)
        + List.of(0.05, 0.0, 0.3).get(activation)
        + 0.2 * square(log10(number(values, "lr")) + List.of(1.0, 3.5, 3.0, 2.0).get(optimizer))
        + 0.02 * square(number(values, "layers") - 9)
        + 0.05 * square(log10(number(values, "width")) / log10(2) - 8);
  }

  private static double finalLoss(Map<String, Object> values) {
    double rate = log10(number(values, "lr")) + 3;
    return 2.2
        - 2
            * exp(
                -0.25 * rate * rate
                    - 0.05 * square(rate + log10(number(values, "wd")) + 3)
                    - 2 * square(number(values, "dropout") - 0.15)
                    - 0.01 * square(number(values, "layers") - 6));
  }

  /** The trials that learn fastest are not the best in the end, so curves cross. */
  private static double lossAt(Map<String, Object> values, int epoch) {
    double speed =
        0.25 * Math.pow(1000 * number(values, "lr"), 0.2) * (1 - number(values, "dropout"));
    double rest = exp(-speed * EPOCHS);
    return finalLoss(values)
        + (2.3 - finalLoss(values)) * (exp(-speed * epoch) - rest) / (1 - rest);
  }
}
