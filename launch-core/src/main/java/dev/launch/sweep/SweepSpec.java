package dev.launch.sweep;

import static java.util.Objects.requireNonNull;

import dev.launch.RunSpec;
import dev.launch.agent.Placement;
import dev.launch.internal.util.Require;

/** What to sweep over. Immutable. */
public final class SweepSpec {
  final String id;
  final RunSpec template;
  final SearchStrategy strategy;
  final int workers;
  final int maxTrials;
  final boolean maximize;
  final Placement placement;

  private SweepSpec(Builder builder) {
    id = builder.id;
    template = builder.template;
    strategy = builder.strategy;
    workers = builder.workers;
    maxTrials = builder.maxTrials;
    maximize = builder.maximize;
    placement = builder.placement;
  }

  /**
   * Starts a spec.
   *
   * @param id names the sweep in its queue: starting the same id again goes on with that sweep
   * @param template each trial's spec, whose command may hold macros such as <code>${args}</code>
   */
  public static Builder builder(String id, RunSpec template, SearchStrategy strategy) {
    return new Builder(Require.text(id, "id"), requireNonNull(template), requireNonNull(strategy));
  }

  /** Builds a {@link SweepSpec}. Not thread-safe. */
  public static final class Builder {
    private final String id;
    private final RunSpec template;
    private final SearchStrategy strategy;
    private int workers = 8;
    private int maxTrials = Integer.MAX_VALUE;
    private boolean maximize;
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

    /** Makes the highest objective the best, in place of the lowest. */
    public Builder maximize() {
      maximize = true;
      return this;
    }

    public Builder placement(Placement where) {
      placement = requireNonNull(where);
      return this;
    }

    public SweepSpec build() {
      return new SweepSpec(this);
    }
  }
}
