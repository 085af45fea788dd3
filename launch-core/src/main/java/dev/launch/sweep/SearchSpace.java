package dev.launch.sweep;

import dev.launch.internal.util.Require;
import java.util.ArrayList;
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

    /** Adds a parameter that is one of these strings, numbers or booleans. */
    public Builder choice(String name, Object... values) {
      List<Object> choices = List.of(values);
      Require.that(!choices.isEmpty(), name + " needs a value to choose");
      choices.forEach(value -> TrialSpecs.checkValue(name, value));
      return add(new Parameter(name, Parameter.Type.CHOICE, 0, choices.size() - 1, choices));
    }

    /** Adds a whole number from {@code min} to {@code max}, both included. */
    public Builder integer(String name, int min, int max) {
      Require.that(min <= max, name + " has its min above its max");
      return add(new Parameter(name, Parameter.Type.INTEGER, min, max, List.of()));
    }

    public Builder uniform(String name, double min, double max) {
      return continuous(name, min, max, Parameter.Type.UNIFORM);
    }

    /** Adds a number between two positive values, whose logarithm is uniform. */
    public Builder logUniform(String name, double min, double max) {
      Require.that(min > 0, name + " needs a positive min");
      return continuous(name, min, max, Parameter.Type.LOG_UNIFORM);
    }

    private Builder continuous(String name, double min, double max, Parameter.Type type) {
      Require.that(
          min < max && Double.isFinite(max - min), name + " needs a finite min below its max");
      return add(new Parameter(name, type, min, max, List.of()));
    }

    private Builder add(Parameter parameter) {
      String name = parameter.name();
      Require.that(
          parameters.putIfAbsent(Require.text(name, "name"), parameter) == null,
          name + " is given twice");
      return this;
    }

    public SearchSpace build() {
      return new SearchSpace(parameters);
    }
  }
}
