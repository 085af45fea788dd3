package dev.launch.sweep;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.launch.internal.macros.Values;
import dev.launch.internal.metrics.ReportParser;
import dev.launch.internal.text.Hashes;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What is stored with a sweep, so that every replica works to the same budgets, and none joins with
 * another search. The field names are a stored format.
 *
 * @param key tells the sweep from an earlier or later one of its id
 * @param space the definitions of the parameters as JSON, or empty if the strategy does not say
 * @param metric the metric whose curves are read, or empty
 * @param raised whether a budget was raised since the sweep last finished
 */
record Description(
    String key,
    String strategy,
    String space,
    Direction direction,
    String metric,
    Budgets budgets,
    boolean raised) {
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();

  /** Stands for a sweep of release 0.1.0, which stored none. */
  static final Description UNKNOWN =
      new Description("", "", "", Direction.MINIMIZE, "", Budgets.NONE, false);

  record Budgets(
      @Nullable Integer trials,
      @Nullable Long millis,
      @Nullable Double target,
      @Nullable Integer failures) {
    static final Budgets NONE = new Budgets(null, null, null, null);
  }

  static Description of(SweepSpec spec) {
    return new Description(
        Hashes.random(12),
        spec.strategy().declaredName(),
        spec.strategy()
            .declaredSpace()
            .map(
                space ->
                    Values.toJson(space.parameters().stream().map(Parameter::definition).toList()))
            .orElse(""),
        spec.direction(),
        spec.metric().orElse(spec.earlyStopping().isPresent() ? ReportParser.OBJECTIVE : ""),
        spec.budgets,
        false);
  }

  static Description parse(String json) {
    return json.isEmpty() ? UNKNOWN : GSON.fromJson(json, Description.class);
  }

  String toJson() {
    return GSON.toJson(this);
  }

  Description withRaised(boolean value) {
    return new Description(key, strategy, space, direction, metric, budgets, value);
  }

  /** Returns what a stored sweep becomes when one with this description joins it. */
  Description joining(Description stored) {
    return stored.key.isEmpty()
        ? this
        : new Description(
            stored.key,
            strategy,
            space,
            direction,
            metric.isEmpty() ? stored.metric : metric,
            budgets,
            stored.raised);
  }

  /** Names what makes a stored sweep another search than this one. */
  Optional<String> differenceFrom(Description stored) {
    if (!strategy.equals(stored.strategy)) {
      return Optional.of("another strategy, " + stored.strategy);
    }
    if (direction != stored.direction) {
      return Optional.of("another direction, " + stored.direction);
    }
    if (!metric.isEmpty() && !stored.metric.isEmpty() && !metric.equals(stored.metric)) {
      return Optional.of("another metric, " + stored.metric);
    }
    // As values, since a map among the choices may have its keys in any order.
    boolean same =
        Values.fromJson(JsonParser.parseString(space))
            .equals(Values.fromJson(JsonParser.parseString(stored.space)));
    return same ? Optional.empty() : Optional.of("another search space");
  }

  /**
   * Returns the budget that allows no more trials. That of the trials counts only if no other is
   * spent.
   */
  Optional<Sweep.Budget> spentBudget(List<Trial> trials, Instant now) {
    Double target = budgets.target();
    if (target != null
        && trials.stream()
            .flatMapToDouble(trial -> trial.objective().stream())
            .anyMatch(value -> direction.loss(value) <= direction.loss(target))) {
      return Optional.of(Sweep.Budget.TARGET);
    }
    if (budgets.failures() != null
        && trials.stream().filter(trial -> trial.state() == Trial.State.FAILED).count()
            >= budgets.failures()) {
      return Optional.of(Sweep.Budget.FAILURES);
    }
    boolean allAdded = budgets.trials() != null && trials.size() >= budgets.trials();
    if (budgets.millis() != null
        && !trials.isEmpty()
        && !(allAdded
            && trials.stream()
                .allMatch(
                    trial -> trial.item().state().isFinal() && !StoredSweep.wasWithdrawn(trial)))
        && Duration.between(trials.get(0).item().enqueuedAt(), now).toMillis()
            >= budgets.millis()) {
      return Optional.of(Sweep.Budget.TIME);
    }
    return Optional.of(Sweep.Budget.TRIALS).filter(any -> allAdded);
  }

  /**
   * Returns whether the space has this parameter on a log scale. See {@link Parameter#definition}.
   */
  boolean isLogScaled(String name) {
    return !space.isEmpty()
        && JsonParser.parseString(space).getAsJsonArray().asList().stream()
            .map(JsonElement::getAsJsonArray)
            .anyMatch(
                definition ->
                    definition.get(1).getAsString().startsWith("LOG_")
                        && definition.get(0).getAsJsonArray().asList().stream()
                            .map(JsonElement::getAsString)
                            .collect(Collectors.joining("."))
                            .equals(name));
  }
}
