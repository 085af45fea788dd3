package dev.launch.sweep;

import static java.util.Objects.requireNonNull;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.agent.Placement;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.errors.Require;
import dev.launch.internal.sweepfile.SweepFile;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What to sweep over. Immutable. */
public final class SweepSpec {
  private final String id;
  private final RunSpec template;
  private final SearchStrategy strategy;
  private final Direction direction;
  private final @Nullable String metric;
  private final @Nullable EarlyStopping earlyStopping;
  final int workers;
  final Description.Budgets budgets;
  final Placement placement;

  private SweepSpec(Builder builder) {
    id = builder.id;
    template = builder.template;
    strategy = builder.strategy;
    direction = builder.direction;
    metric = builder.metric;
    earlyStopping = builder.earlyStopping;
    workers = builder.workers;
    budgets =
        new Description.Budgets(
            builder.maxTrials, builder.maxMillis, builder.target, builder.maxFailures);
    placement = builder.placement;
  }

  /**
   * Starts a spec.
   *
   * @param id names the sweep in its queue: starting the same id again goes on with that sweep
   * @param template each trial's spec, which may hold macros such as <code>${args}</code> and
   *     <code>${param:lr}</code>
   */
  public static Builder builder(String id, RunSpec template, SearchStrategy strategy) {
    return new Builder(Require.text(id, "id"), requireNonNull(template), requireNonNull(strategy));
  }

  /**
   * Starts a spec from the text of a W&amp;B sweep file, in YAML or JSON. Its {@code program} or
   * {@code command} replaces the template's command and args. The seed of its search is taken from
   * the id. It needs SnakeYAML, which {@code launch-k8s} brings.
   *
   * @throws LaunchException if the file has a mistake or a key that is not supported, or is larger
   *     than 1 MiB
   */
  public static Builder fromYaml(String id, RunSpec template, String text) {
    try {
      return SweepFile.read(
          Require.text(id, "id"), requireNonNull(template), text, StoppingRules::guarded);
    } catch (NoClassDefFoundError e) {
      throw new LaunchException(
          LaunchException.Reason.UNSUPPORTED,
          "To read a sweep file, add org.yaml:snakeyaml to the class path",
          e);
    }
  }

  public String id() {
    return id;
  }

  public RunSpec template() {
    return template;
  }

  public SearchStrategy strategy() {
    return strategy;
  }

  public Direction direction() {
    return direction;
  }

  public Optional<String> metric() {
    return Optional.ofNullable(metric);
  }

  public Optional<EarlyStopping> earlyStopping() {
    return Optional.ofNullable(earlyStopping);
  }

  public OptionalInt maxTrials() {
    return budgets.trials() == null ? OptionalInt.empty() : OptionalInt.of(budgets.trials());
  }

  /**
   * Builds a {@link SweepSpec}. Not thread-safe.
   *
   * <p>Once a budget is spent, no more trials start, and those under way go on.
   */
  public static final class Builder {
    private final String id;
    private final RunSpec template;
    private final SearchStrategy strategy;
    private int workers = 8;
    private Direction direction = Direction.MINIMIZE;
    private @Nullable String metric;
    private @Nullable EarlyStopping earlyStopping;
    private @Nullable Integer maxTrials;
    private @Nullable Long maxMillis;
    private @Nullable Double target;
    private @Nullable Integer maxFailures;
    private Placement placement = Placement.defaults();

    private Builder(String id, RunSpec template, SearchStrategy strategy) {
      this.id = id;
      this.template = template;
      this.strategy = strategy;
    }

    /** Caps the trials at once. The default is 8. */
    public Builder workers(int trials) {
      workers = Require.atLeast(1, trials, "workers");
      return this;
    }

    /** Caps the trials in all. By default the strategy decides. */
    public Builder maxTrials(int trials) {
      maxTrials = Require.atLeast(1, trials, "maxTrials");
      return this;
    }

    /**
     * Caps the time in which trials start. It counts from when the first was added, through pauses
     * and restarts.
     */
    public Builder maxDuration(Duration time) {
      maxMillis = Durations.bounded(Require.positive(time, "maxDuration")).toMillis();
      return this;
    }

    /**
     * Starts no more trials once one has finished with an objective that is at least as good as
     * this.
     */
    public Builder target(double objective) {
      Require.that(Double.isFinite(objective), "target must be finite, not " + objective);
      target = objective;
      return this;
    }

    /** Starts no more trials once this many have failed. The sweep then ends as {@code FAILED}. */
    public Builder maxFailures(int trials) {
      maxFailures = Require.atLeast(1, trials, "maxFailures");
      return this;
    }

    /** Makes the highest objective the best, in place of the lowest. */
    public Builder maximize() {
      direction = Direction.MAXIMIZE;
      return this;
    }

    /**
     * Names the metric that trials report with steps, by {@code launch-report:} or the template's
     * metric patterns. Its last value is the objective. By default that is the number after {@code
     * launch-objective:}.
     */
    public Builder metric(String name) {
      metric = Require.text(name, "metric");
      return this;
    }

    /**
     * Stops the trials that this rule gives up on, and those that report NaN. They get the
     * template's grace period, or 2 s if it has none.
     */
    public Builder earlyStopping(EarlyStopping rule) {
      earlyStopping = requireNonNull(rule);
      return this;
    }

    public Builder placement(Placement where) {
      placement = requireNonNull(where);
      return this;
    }

    /**
     * Builds it.
     *
     * @throws IllegalArgumentException if the template has a <code>${param:name}</code> that the
     *     strategy's space lacks
     */
    public SweepSpec build() {
      strategy
          .declaredSpace()
          .ifPresent(
              space ->
                  TrialSpecs.checkNames(
                      template,
                      space.parameters().stream()
                          .map(Parameter::name)
                          .collect(Collectors.toCollection(TreeSet::new))));
      return new SweepSpec(this);
    }
  }
}
