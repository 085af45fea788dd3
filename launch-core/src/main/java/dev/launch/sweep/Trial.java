package dev.launch.sweep;

import static java.util.Objects.requireNonNull;

import dev.launch.Cause;
import dev.launch.Metrics;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.internal.errors.Require;
import dev.launch.internal.macros.Values;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** One run of a sweep, as it was when it was read. Immutable. */
public final class Trial {
  /** Why a pruned trial was cancelled. A stored format. */
  static final Cause PRUNED_CAUSE = Cause.of("PRUNED");

  /** How far a trial has come. Later releases may add states. */
  public enum State {
    /** It waits or runs. */
    RUNNING,
    FINISHED,
    /** Early stopping has ended it, or is ending it. */
    PRUNED,
    /** It failed, which may be due to its parameters. */
    FAILED,
    /** It was cancelled, lost, or preempted too often, which says nothing about its parameters. */
    STOPPED
  }

  private final int index;
  private final @Nullable QueueItem item;
  private final Map<String, Object> parameters;
  private final State state;
  private final OptionalDouble objective;
  final KeptCurve curve;
  private final Direction direction;

  Trial(int index, QueueItem item, KeptCurve curve, Direction direction) {
    this.index = index;
    this.item = item;
    this.curve = curve;
    this.direction = direction;
    parameters = TrialSpecs.parameters(item.spec());
    state = stateOf(item);
    objective = item.objective();
  }

  private Trial(Builder builder) {
    index = builder.index;
    item = null;
    curve = KeptCurve.of(new Curve(builder.reports.build().series("")));
    direction = builder.direction;
    parameters = builder.parameters;
    state = builder.state;
    objective = resultOf(state, builder.objective);
  }

  private static OptionalDouble resultOf(State state, OptionalDouble value) {
    return value.stream()
        .filter(number -> state == State.FINISHED && Double.isFinite(number))
        .findAny();
  }

  private static State stateOf(QueueItem item) {
    if (item.state() != ItemState.FINISHED
        && item.cancelCause().equals(Optional.of(PRUNED_CAUSE))) {
      return State.PRUNED;
    }
    return switch (item.state()) {
      case WAITING, RUNNING -> State.RUNNING;
      case FINISHED -> State.FINISHED;
      case FAILED -> State.FAILED;
      default -> State.STOPPED;
    };
  }

  /**
   * Starts a trial that is made by hand, to test a {@link SearchStrategy} or an {@link
   * EarlyStopping}.
   */
  public static Builder builder(int index, Map<String, ?> parameters) {
    return new Builder(Require.atLeast(0, index, "index"), Values.normalize(parameters));
  }

  /** Returns its place in the sweep, from 0. */
  public int index() {
    return index;
  }

  /** Returns its parameters, with numbers as {@code Long} or {@code Double}. */
  public Map<String, Object> parameters() {
    return parameters;
  }

  public State state() {
    return state;
  }

  /**
   * Returns its item, which tells its attempts and any failure.
   *
   * @throws IllegalStateException if it was made by hand
   */
  public QueueItem item() {
    if (item == null) {
      throw new IllegalStateException("A trial that was made by hand has no item. Use state()");
    }
    return item;
  }

  /**
   * Returns its result, if it finished with a finite one. That is the last value of the sweep's
   * metric, or if the sweep names none, the number after the latest {@code launch-objective:}. Pods
   * that failed do not count.
   */
  public OptionalDouble objective() {
    return objective;
  }

  /** Returns its objective, or else the last value that it reported, as a pruned trial has. */
  public OptionalDouble lastValue() {
    return objective.isPresent() ? objective : curve.lastValue;
  }

  /**
   * Returns its reports. It is empty unless the sweep names a metric or stops trials early. A long
   * curve may have to be read from the queue again.
   */
  public Curve curve() {
    return curve.get();
  }

  /** Returns its sweep's direction. */
  public Direction direction() {
    return direction;
  }

  @Override
  public String toString() {
    return "Trial "
        + index
        + " "
        + parameters
        + " "
        + (item == null || state == State.PRUNED ? state : item.state())
        + lastValue().stream().mapToObj(value -> " " + value).findAny().orElse("");
  }

  /**
   * Builds a {@link Trial}. By default it is running, in a sweep that minimizes. Not thread-safe.
   */
  public static final class Builder {
    private final int index;
    private final Map<String, Object> parameters;
    private final Metrics.Builder reports = Metrics.builder().keepWhole("");
    private State state = State.RUNNING;
    private OptionalDouble objective = OptionalDouble.empty();
    private Direction direction = Direction.MINIMIZE;

    private Builder(int index, Map<String, Object> parameters) {
      this.index = index;
      this.parameters = parameters;
    }

    public Builder state(State value) {
      state = requireNonNull(value);
      return this;
    }

    /** Makes it {@code FINISHED}, with this objective. */
    public Builder finished(double value) {
      objective = OptionalDouble.of(value);
      return state(State.FINISHED);
    }

    /** Adds a report to its curve. All such reports count as made at the same time. */
    public Builder report(long step, double value) {
      return report(step, value, Instant.EPOCH);
    }

    public Builder report(long step, double value, Instant time) {
      reports.add("", step, value, time, "");
      return this;
    }

    public Builder direction(Direction value) {
      direction = requireNonNull(value);
      return this;
    }

    public Trial build() {
      return new Trial(this);
    }
  }
}
