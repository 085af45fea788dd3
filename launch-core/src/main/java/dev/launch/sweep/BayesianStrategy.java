package dev.launch.sweep;

import dev.launch.internal.macros.Values;
import dev.launch.internal.search.BayesianSearch;
import dev.launch.internal.search.Dimension;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.DoubleFunction;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/**
 * Turns trials into the points and results of a {@link BayesianSearch}, and its choice into
 * parameters.
 */
final class BayesianStrategy implements SearchStrategy {
  /** The share that is left out at each end of a distribution with no bounds. */
  private static final double TAIL = 0.002;

  private static final int FURTHEST = 10;
  private static final double VERY_WORST = 0.15;

  /** One parameter, with the way from its coordinate to its value and back. */
  private record Axis(
      Parameter parameter,
      boolean ordered,
      DoubleFunction<Object> value,
      ToDoubleFunction<Object> coordinate) {
    static Axis of(Parameter parameter) {
      if (parameter.type() != Parameter.Type.CHOICE) {
        return new Axis(parameter, true, parameter::at, parameter::shareOf);
      }
      // Numbers to choose from, such as batch sizes, are more alike the closer they are.
      boolean numbers = parameter.choices().stream().allMatch(Number.class::isInstance);
      List<Object> choices =
          parameter.choices().stream()
              .map(choice -> Values.normalize(parameter.name(), choice))
              .distinct()
              .sorted(
                  Comparator.comparingDouble(
                      choice -> numbers ? ((Number) choice).doubleValue() : 0))
              .toList();
      Map<Object, Double> coordinates = new HashMap<>();
      choices.forEach(
          choice -> coordinates.put(choice, (coordinates.size() + 0.5) / choices.size()));
      return new Axis(
          parameter,
          numbers,
          share -> choices.get(Math.min(choices.size() - 1, (int) (share * choices.size()))),
          choice -> {
            Double coordinate = coordinates.get(choice);
            if (coordinate == null) {
              throw new IllegalArgumentException(
                  parameter.name() + " must be one of " + choices + ", not " + choice);
            }
            return coordinate;
          });
    }

    Dimension dimension() {
      boolean continuous = parameter.count() == 0 && parameter.quantum().isEmpty();
      double margin = parameter.isBounded() ? 0 : TAIL;
      return new Dimension(
          ordered,
          share -> {
            double within = Math.max(margin, Math.min(1 - margin, share));
            return continuous ? within : coordinate.applyAsDouble(value.apply(within));
          });
    }
  }

  private final SearchSpace space;
  private final long seed;

  /** Those of the parameters that have more than one value. */
  private final List<Axis> axes;

  BayesianStrategy(SearchSpace space, long seed) {
    this.space = space;
    this.seed = seed;
    axes =
        space.parameters().stream()
            .filter(parameter -> parameter.count() != 1)
            .map(Axis::of)
            .toList();
  }

  @Override
  public Optional<Map<String, Object>> next(List<Trial> earlier) {
    List<BayesianSearch.Result> results = new ArrayList<>();
    List<double[]> unknown = new ArrayList<>();
    List<double[]> running = new ArrayList<>();
    Set<String> tried = new HashSet<>();
    long far = stepOfTheFurthest(earlier);
    for (Trial trial : earlier) {
      double[] point = point(trial.parameters());
      tried.add(key(point));
      if (trial.state() == Trial.State.RUNNING) {
        running.add(point);
      } else if (trial.state() == Trial.State.PRUNED && isUndecided(trial, far, earlier)) {
        unknown.add(point);
      } else if (trial.state() != Trial.State.STOPPED) {
        OptionalDouble value =
            trial.state() == Trial.State.PRUNED ? trial.lastValue() : trial.objective();
        double loss = trial.direction().loss(value.orElse(Double.NaN));
        results.add(
            new BayesianSearch.Result(
                point, Double.isFinite(loss) ? loss : Double.POSITIVE_INFINITY));
      }
    }
    unknown.addAll(running);
    Predicate<double[]> isNew = point -> !tried.contains(key(point));
    return new BayesianSearch(
            axes.stream().map(Axis::dimension).toList(), seed, earlier.size(), isNew)
        .next(results, unknown)
        .map(this::parameters)
        .or(() -> anyUntried(isNew));
  }

  /** Returns the step that the ten furthest of the ended trials have all reached. */
  private static long stepOfTheFurthest(List<Trial> trials) {
    long[] steps =
        trials.stream()
            .filter(trial -> trial.state() != Trial.State.RUNNING)
            .flatMapToLong(trial -> trial.curve().lastStep().stream())
            .sorted()
            .toArray();
    return steps.length == 0 ? 0 : steps[Math.max(0, steps.length - FURTHEST)];
  }

  /**
   * Returns whether a trial was pruned too early to say how it would have ended, and was not among
   * the very worst. If its early value counted, the search would favour fast starts over good ends.
   */
  private static boolean isUndecided(Trial pruned, long far, List<Trial> all) {
    long step = pruned.curve().lastStep().orElse(far);
    if (step >= far || StoppingRules.reportedNaN(pruned)) {
      return false;
    }
    double[] losses =
        all.stream()
            .flatMapToDouble(
                trial ->
                    trial.curve().reportAt(step).stream()
                        .mapToDouble(report -> trial.direction().loss(trial.curve().value(report))))
            .sorted()
            .toArray();
    return pruned.direction().loss(pruned.lastValue().orElseThrow())
        <= losses[(int) ((losses.length - 1) * (1 - VERY_WORST))];
  }

  /** Goes through the grid, since a search by chance misses the last few combinations. */
  private Optional<Map<String, Object>> anyUntried(Predicate<double[]> isNew) {
    if (axes.stream().anyMatch(axis -> axis.parameter().count() == 0)) {
      return Optional.empty();
    }
    return LongStream.iterate(0, index -> index + 1)
        .mapToObj(space::combination)
        .takeWhile(Optional::isPresent)
        .map(values -> Values.normalize(values.orElseThrow()))
        .filter(values -> isNew.test(point(values)))
        .findFirst();
  }

  private double[] point(Map<String, Object> parameters) {
    return axes.stream()
        .mapToDouble(
            axis -> {
              Object value = parameters.get(axis.parameter().name());
              if (value == null) {
                throw new IllegalArgumentException(
                    "An earlier trial lacks the parameter " + axis.parameter().name());
              }
              return axis.coordinate().applyAsDouble(value);
            })
        .toArray();
  }

  private Map<String, Object> parameters(double[] point) {
    Map<String, Object> values = new LinkedHashMap<>();
    space.parameters().forEach(parameter -> values.put(parameter.name(), parameter.at(0)));
    for (int k = 0; k < point.length; k++) {
      values.put(axes.get(k).parameter().name(), axes.get(k).value().apply(point[k]));
    }
    return values;
  }

  /** Rounded, since a coordinate comes back from its value with a small error. */
  private static String key(double[] point) {
    return Arrays.toString(
        DoubleStream.of(point).mapToLong(share -> Math.round(share * 1e9)).toArray());
  }
}
