package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import dev.launch.sweep.SearchSpace;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The validation losses of a scikit-learn model on a grid of settings, from {@code make_tables.py}.
 * A search may ask for any value in an axis's range, and gets the loss of the nearest setting.
 *
 * @param losses with the last axis changing fastest, and null where training diverged
 */
record SearchTable(List<Axis> axes, List<@Nullable Double> losses) {
  /** Those on which changes to the search are tried. */
  static final List<String> DEVELOPMENT =
      List.of(
          "svc_digits",
          "tree_digits",
          "boosting_diabetes",
          "mlp_digits",
          "knn_diabetes",
          "sgd_cancer");

  /** Those that show whether a finished change only suits the others. */
  static final List<String> HELD_OUT =
      List.of(
          "svr_diabetes",
          "forest_wine",
          "boosting_cancer",
          "mlp_diabetes",
          "knn_digits",
          "ridge_cancer");

  /** A parameter, and the values of it that were trained. */
  record Axis(String name, String type, List<Object> values) {
    void addTo(SearchSpace.Builder space) {
      int last = values.size() - 1;
      switch (type) {
        case "choice" -> space.choice(name, values.toArray());
        case "uniform" -> space.uniform(name, number(0), number(last));
        case "integer" -> space.integer(name, (int) number(0), (int) number(last));
        case "log" -> space.logUniform(name, number(0), number(last));
        case "log_integer" -> space.logUniform(name, number(0), number(last)).quantize(name, 1);
        default -> throw new IllegalArgumentException(name + " has the unknown type " + type);
      }
    }

    int indexOfNearest(Object value) {
      if (!(value instanceof Number asked)) {
        return values.indexOf(value);
      }
      IntToDoubleFunction offset =
          type.startsWith("log")
              ? i -> Math.log(asked.doubleValue() / number(i))
              : i -> asked.doubleValue() - number(i);
      return IntStream.range(0, values.size())
          .boxed()
          .min(Comparator.comparingDouble(i -> Math.abs(offset.applyAsDouble(i))))
          .orElseThrow();
    }

    private double number(int index) {
      return ((Number) values.get(index)).doubleValue();
    }
  }

  static SearchProblem problem(String name) {
    SearchTable table = read("tables/" + name + ".json", TypeToken.get(SearchTable.class));
    SearchSpace.Builder space = SearchSpace.builder();
    table.axes.forEach(axis -> axis.addTo(space));
    double minimum =
        table.losses.stream().filter(Objects::nonNull).min(Double::compare).orElseThrow();
    return new SearchProblem(name, space.build(), table::loss, minimum, 0, null);
  }

  /** Returns the mean regret that {@code measure_tpe.py} recorded for Optuna's TPE. */
  static double regretOfTpe(String name) {
    return requireNonNull(read("tpe.json", new TypeToken<Map<String, Double>>() {}).get(name));
  }

  private double loss(Map<String, Object> parameters) {
    int cell = 0;
    for (Axis axis : axes) {
      cell =
          cell * axis.values().size()
              + axis.indexOfNearest(requireNonNull(parameters.get(axis.name())));
    }
    return Objects.requireNonNullElse(losses.get(cell), Double.NaN);
  }

  private static <T> T read(String resource, TypeToken<T> type) {
    try (Reader in =
        new InputStreamReader(
            requireNonNull(SearchTable.class.getResourceAsStream(resource), resource), UTF_8)) {
      return new Gson().fromJson(in, type);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
