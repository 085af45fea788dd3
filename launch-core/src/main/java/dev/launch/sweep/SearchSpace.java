package dev.launch.sweep;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.internal.errors.Require;
import dev.launch.internal.macros.Values;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** The parameters of a sweep, and the values that each can take. Immutable. */
public final class SearchSpace {

  private final Map<String, Parameter> parameters;

  private SearchSpace(Map<String, Parameter> parameters) {
    this.parameters = new LinkedHashMap<>(parameters);
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Returns its parameters, in the order in which they were added. */
  public List<Parameter> parameters() {
    return List.copyOf(parameters.values());
  }

  /** Returns the values, with those of nested parameters in maps of their own. */
  Map<String, Object> nest(Map<String, Object> values) {
    JsonObject nested = new JsonObject();
    values.forEach(
        (name, value) -> {
          Parameter parameter = parameters.get(name);
          List<String> path = parameter == null ? List.of(name) : parameter.path;
          JsonObject parent = nested;
          for (String key : path.subList(0, path.size() - 1)) {
            parent =
                parent.asMap().computeIfAbsent(key, absent -> new JsonObject()).getAsJsonObject();
          }
          parent.add(path.get(path.size() - 1), JsonParser.parseString(Values.toJson(value)));
        });
    return Values.parse(nested.toString());
  }

  void checkCountable() {
    parameters.forEach(
        (name, parameter) ->
            Require.that(
                parameter.count() > 0, "A grid cannot cover the continuous parameter " + name));
  }

  Optional<Map<String, Object>> combination(long index) {
    Map<String, Object> values = new LinkedHashMap<>(parameters);
    List<Map.Entry<String, Parameter>> lastFirst = new ArrayList<>(parameters.entrySet());
    Collections.reverse(lastFirst);
    long rest = index;
    for (Map.Entry<String, Parameter> entry : lastFirst) {
      values.put(entry.getKey(), entry.getValue().nth(rest % entry.getValue().count()));
      rest /= entry.getValue().count();
    }
    return rest == 0 ? Optional.of(values) : Optional.empty();
  }

  Map<String, Object> draw(Random random) {
    Map<String, Object> values = new LinkedHashMap<>();
    parameters.forEach((name, parameter) -> values.put(name, parameter.at(random.nextDouble())));
    return values;
  }

  /** Builds a {@link SearchSpace}. Not thread-safe. */
  public static final class Builder {
    private final Map<String, Parameter> parameters = new LinkedHashMap<>();

    private Builder() {}

    /**
     * Adds a parameter that is one of these values: strings, numbers, booleans, {@link
     * Parameter#NONE}, or lists or maps of those. One list is one value: see {@link #choiceOf}.
     */
    public Builder choice(String name, Object... values) {
      return choiceOf(name, List.of(values));
    }

    /** As {@link #choice}, where each element of the collection is a value. */
    public Builder choiceOf(String name, Collection<?> values) {
      return add(new Parameter(name, checked(name, List.copyOf(values)), List.of()));
    }

    /** As {@link #choice}, where random search draws each value in proportion to its weight. */
    public Builder weightedChoice(String name, List<?> values, List<? extends Number> weights) {
      Require.that(weights.size() == values.size(), name + " needs one weight for each value");
      Require.that(
          weights.stream()
              .allMatch(
                  weight -> weight.doubleValue() >= 0 && Double.isFinite(weight.doubleValue())),
          name + " needs weights from 0 up");
      List<Object> possible = new ArrayList<>();
      List<Double> sums = new ArrayList<>();
      double sum = 0;
      for (int i = 0; i < values.size(); i++) {
        if (weights.get(i).doubleValue() > 0) {
          sum += weights.get(i).doubleValue();
          possible.add(values.get(i));
          sums.add(sum);
        }
      }
      double total = sum;
      return add(
          new Parameter(
              name, checked(name, possible), sums.stream().map(end -> end / total).toList()));
    }

    private static List<Object> checked(String name, List<Object> choices) {
      Require.that(!choices.isEmpty(), name + " needs a value to choose");
      return choices.stream()
          .map(
              value -> {
                Object copy = Values.normalize(name, value);
                return value instanceof Number ? value : copy;
              })
          .toList();
    }

    /** Adds a whole number from {@code min} to {@code max}, both included. */
    public Builder integer(String name, int min, int max) {
      return integer(name, (long) min, (long) max);
    }

    /** As {@link #integer(String, int, int)}, for bounds of up to 15 digits. */
    public Builder integer(String name, long min, long max) {
      Require.that(min <= max, name + " has its min above its max");
      Require.that(min > -1e15 && max < 1e15, name + " may have bounds of 15 digits at most");
      return add(new Parameter(name, Parameter.Type.INTEGER, (double) min, (double) max));
    }

    public Builder uniform(String name, double min, double max) {
      return continuous(name, min, max, Parameter.Type.UNIFORM);
    }

    /** Adds a number between two positive values, whose logarithm is uniform. */
    public Builder logUniform(String name, double min, double max) {
      Require.that(min > 0, name + " needs a positive min");
      return continuous(name, min, max, Parameter.Type.LOG_UNIFORM);
    }

    /** Adds a number with a normal distribution. */
    public Builder normal(String name, double mean, double deviation) {
      Require.that(
          deviation > 0 && Double.isFinite(Math.abs(mean) + 6 * deviation),
          name + " needs a finite mean and a positive deviation");
      return add(new Parameter(name, Parameter.Type.NORMAL, mean, deviation));
    }

    /** Adds a number whose natural logarithm has this normal distribution. */
    public Builder logNormal(String name, double mean, double deviation) {
      Require.that(
          deviation > 0 && Math.abs(mean) + 6 * deviation < 700,
          name + " needs a positive deviation, and a logarithm that stays below 700");
      return add(new Parameter(name, Parameter.Type.LOG_NORMAL, mean, deviation));
    }

    /** Adds a number from 0 to 1 with a beta distribution. */
    public Builder beta(String name, double a, double b) {
      Require.that(
          Math.min(a, b) >= 0.01 && Math.max(a, b) <= 1000,
          name + " needs an a and a b from 0.01 to 1000");
      return add(new Parameter(name, Parameter.Type.BETA, a, b));
    }

    /**
     * Rounds a number that was added before to the nearest multiple of {@code quantum} within its
     * range. A whole quantum gives whole numbers, so {@code logUniform("width", 16,
     * 1024).quantize("width", 1)} is an integer on a log scale.
     */
    public Builder quantize(String name, double quantum) {
      Require.that(
          parameters.computeIfPresent(name, (key, parameter) -> parameter.quantized(quantum))
              != null,
          "Add " + name + " before you quantize it");
      return this;
    }

    /**
     * Adds the parameters of another space as {@code name.parameter}. In <code>${args_json}</code>
     * they are an object of their own.
     */
    public Builder nested(String name, SearchSpace inner) {
      inner.parameters().forEach(parameter -> add(parameter.nestedIn(Require.text(name, "name"))));
      return this;
    }

    private Builder continuous(String name, double min, double max, Parameter.Type type) {
      Require.that(
          min < max && Double.isFinite(type == Parameter.Type.UNIFORM ? max - min : max / min),
          name + " needs a finite min below its max");
      return add(new Parameter(name, type, min, max));
    }

    private Builder add(Parameter parameter) {
      String name = parameter.name();
      Require.that(
          parameters.putIfAbsent(Require.text(name, "name"), parameter) == null,
          name + " is given twice");
      return this;
    }

    public SearchSpace build() {
      for (Parameter parameter : parameters.values()) {
        for (int length = 1; length < parameter.path.size(); length++) {
          String parent = String.join(".", parameter.path.subList(0, length));
          Require.that(
              !parameters.containsKey(parent), parent + " is both a parameter and a nested space");
        }
      }
      return new SearchSpace(parameters);
    }
  }
}
