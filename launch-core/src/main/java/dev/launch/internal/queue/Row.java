package dev.launch.internal.queue;

import static java.util.Objects.requireNonNullElse;

import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.agent.ItemState;
import dev.launch.agent.Placement;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One item as it is stored.
 *
 * @param group the name of its group, or empty
 * @param spec its JSON without the code, which many items may share
 * @param runnerProblem why an agent has paused the item's runner, or empty
 */
public record Row(
    Lease lease,
    Placement placement,
    String group,
    String spec,
    @Nullable Code code,
    ItemState state,
    @Nullable StopRequest stop,
    Saved saved,
    Times times,
    String runnerProblem) {
  /**
   * What agents write.
   *
   * @param progress the JSON of a {@link Progress}
   * @param history the JSON of a {@link History}, kept apart since agents of release 0.1.0 would
   *     drop it from the progress
   * @param runner the runner of the present attempt, or else the placement's first
   * @param mayRun whether the present attempt may have been submitted, so that it counts against a
   *     limit and stays with its runner
   */
  public record Saved(String progress, String history, String runner, boolean mayRun) {}

  /**
   * What the store notes by itself.
   *
   * @param position orders the items that were enqueued at one time
   * @param dueIn what is left of a back-off
   */
  public record Times(Instant enqueued, long position, @Nullable Instant ended, Duration dueIn) {
    public static final Times UNSTORED = new Times(Instant.EPOCH, 0, null, Duration.ZERO);
  }

  public String id() {
    return lease.id();
  }

  public String queue() {
    return placement.queue();
  }

  public String progress() {
    return saved.progress();
  }

  /** Returns the spec as it was enqueued, with its code. */
  public RunSpec toSpec() {
    return toSpec(spec);
  }

  /** Returns another spec of this item, with the item's code. */
  public RunSpec toSpec(String json) {
    RunSpec bare = RunSpec.fromJson(json);
    return code == null ? bare : bare.toBuilder().code(code).build();
  }

  /**
   * Returns what its present attempt needs. A spec that cannot be read or rendered needs nothing,
   * since its submit will fail.
   */
  public Map<String, BigDecimal> resources(Function<RunSpec, Map<String, BigDecimal>> ofSpec) {
    try {
      Progress progress = Progress.parseOrWarn(this);
      return ofSpec.apply(progress.history.spec(this, progress.attempt));
    } catch (RuntimeException e) {
      return Map.of();
    }
  }

  /** Returns whether it has no run, and may get one on any of several runners. */
  public boolean hasChoiceOfRunners() {
    return placement.runners().size() > 1 && !saved.mayRun();
  }

  public Row with(ItemState newState, Progress progress) {
    return with(
        newState,
        new Saved(
            progress.toJson(),
            progress.history.toJson(),
            requireNonNullElse(progress.runner, placement.runner()),
            !newState.isFinal() && progress.mayRun(this)));
  }

  public Row with(ItemState newState, Saved newSaved) {
    return new Row(
        lease, placement, group, spec, code, newState, stop, newSaved, times, runnerProblem);
  }

  public Row withLease(Lease newLease) {
    return new Row(
        newLease, placement, group, spec, code, state, stop, saved, times, runnerProblem);
  }

  public Row withStop(@Nullable StopRequest newStop) {
    return new Row(
        lease, placement, group, spec, code, state, newStop, saved, times, runnerProblem);
  }

  Row withPlacement(Placement where) {
    return new Row(lease, where, group, spec, code, state, stop, saved, times, runnerProblem);
  }

  Row withTimes(Times newTimes, String problem) {
    return new Row(lease, placement, group, spec, code, state, stop, saved, newTimes, problem);
  }

  Row withCode(Code newCode) {
    return new Row(
        lease, placement, group, spec, newCode, state, stop, saved, times, runnerProblem);
  }
}
