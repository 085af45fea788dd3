package dev.launch.internal.sweepfile;

import dev.launch.internal.errors.Require;
import dev.launch.sweep.SearchSpace;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;

/** Reads the {@code parameters} of a W&amp;B sweep file. */
final class SweepFileParameters {
  private static final int MAX_GRID_STEPS = 100_000;

  private static final String[] DISTRIBUTIONS = {
    "constant", "categorical", "categorical_w_probabilities", "int_uniform", "uniform", "q_uniform",
    "log_uniform_values", "q_log_uniform_values", "inv_log_uniform_values", "log_uniform",
        "q_log_uniform", "inv_log_uniform",
    "normal", "q_normal", "log_normal", "q_log_normal", "beta", "q_beta"
  };

  private final SearchSpace.Builder space;
  private final String name;
  private final Mapping settings;

  private SweepFileParameters(SearchSpace.Builder space, String name, Mapping settings) {
    this.space = space;
    this.name = name;
    this.settings = settings;
  }

  static SearchSpace read(Mapping parameters, boolean grid) {
    Require.that(!parameters.keys().isEmpty(), parameters.path + " is empty");
    SearchSpace.Builder space = SearchSpace.builder();
    for (String name : parameters.keys()) {
      Mapping settings =
          parameters.mapping(name).orElseThrow(() -> parameters.missing(name + ".value"));
      if (settings.has("parameters")) {
        settings.allowOnly("parameters");
        space.nested(name, read(settings.mapping("parameters").orElseThrow(), grid));
      } else {
        new SweepFileParameters(space, name, settings).add(grid);
      }
    }
    return space.build();
  }

  private void add(boolean grid) {
    String distribution = settings.oneOf("distribution", DISTRIBUTIONS).orElseGet(this::inferred);
    boolean quantized = distribution.startsWith("q_");
    String base = quantized ? distribution.substring(2) : distribution;
    Stream<String> keys =
        switch (base) {
          case "constant" -> Stream.of("value");
          case "categorical", "categorical_w_probabilities" -> Stream.of("values", "probabilities");
          case "normal", "log_normal" -> Stream.of("mu", "sigma");
          case "beta" -> Stream.of("a", "b");
          default -> Stream.of("min", "max");
        };
    settings.allowOnly(
        Stream.concat(keys, quantized ? Stream.of("distribution", "q") : Stream.of("distribution"))
            .toArray(String[]::new));
    switch (base) {
      case "constant" ->
          space.choice(name, settings.value("value").orElseThrow(() -> settings.missing("value")));
      case "categorical", "categorical_w_probabilities" -> addChoice();
      case "normal" -> space.normal(name, number("mu", 0), number("sigma", 1));
      case "log_normal" -> space.logNormal(name, number("mu", 0), number("sigma", 1));
      case "beta" -> space.beta(name, number("a", 1), number("b", 1));
      default -> {
        addRange(distribution, grid);
        return;
      }
    }
    if (quantized) {
      space.quantize(name, number("q", 1));
    }
  }

  private String inferred() {
    if (settings.keys().contains("value") || settings.has("values")) {
      return settings.has("values") ? "categorical" : "constant";
    }
    Require.that(
        settings.has("min") || settings.has("max"),
        settings.path
            + " needs a value, values, min and max, or a distribution, and has "
            + settings.keys());
    return settings.isInteger("min") && settings.isInteger("max") ? "int_uniform" : "uniform";
  }

  private void addChoice() {
    List<Object> values = settings.list("values").orElseThrow(() -> settings.missing("values"));
    settings
        .list("probabilities")
        .ifPresentOrElse(
            weights -> {
              Require.that(
                  weights.stream().allMatch(Number.class::isInstance),
                  settings.path + ".probabilities must be numbers");
              space.weightedChoice(name, values, weights.stream().map(Number.class::cast).toList());
            },
            () -> space.choice(name, values.toArray()));
  }

  private void addRange(String distribution, boolean grid) {
    double from = settings.number("min").orElseThrow(() -> settings.missing("min"));
    double to = settings.number("max").orElseThrow(() -> settings.missing("max"));
    Require.that(from <= to, settings.path + " has its min above its max");
    // The bounds of these are exponents.
    double min =
        switch (distribution) {
          case "log_uniform", "q_log_uniform" -> StrictMath.exp(from);
          case "inv_log_uniform" -> StrictMath.exp(-to);
          default -> from;
        };
    double max =
        switch (distribution) {
          case "log_uniform", "q_log_uniform" -> StrictMath.exp(to);
          case "inv_log_uniform" -> StrictMath.exp(-from);
          default -> to;
        };
    boolean quantized = distribution.startsWith("q_");
    double step = number("q", 1);
    if (distribution.equals("int_uniform")) {
      Require.that(
          min == Math.rint(min) && max == Math.rint(max),
          settings.path + " needs whole numbers for min and max");
      space.integer(name, (long) min, (long) max);
    } else if (min == max) {
      space.choice(name, quantized && min == Math.rint(min) ? (Object) (long) min : (Object) min);
    } else if (grid && distribution.equals("q_uniform")) {
      addGridSteps(min, max, step);
    } else {
      if (distribution.contains("log_")) {
        space.logUniform(name, min, max);
      } else {
        space.uniform(name, min, max);
      }
      if (quantized) {
        space.quantize(name, step);
      }
    }
  }

  /** W&amp;B's grid counts up from min, and leaves out max. */
  private void addGridSteps(double min, double max, double step) {
    Require.that(
        step > 0 && (max - min) / step <= MAX_GRID_STEPS,
        settings.path + " needs a positive q that gives " + MAX_GRID_STEPS + " values at most");
    boolean whole = min == Math.rint(min) && step == Math.rint(step);
    space.choice(
        name,
        Stream.iterate(
                BigDecimal.valueOf(min),
                value -> value.doubleValue() < max,
                value -> value.add(BigDecimal.valueOf(step)))
            .map(value -> whole ? (Object) value.longValue() : (Object) value.doubleValue())
            .toArray());
  }

  private double number(String key, double otherwise) {
    return settings.number(key).orElse(otherwise);
  }
}
