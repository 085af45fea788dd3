package dev.launch.internal.item;

import dev.launch.RunSpec;
import dev.launch.RunStatus;
import dev.launch.Timeline;
import dev.launch.agent.ItemGroup;
import dev.launch.agent.ItemState;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Something that has happened to an item while an agent holds it. */
public sealed interface Event {
  /**
   * The agent has claimed it.
   *
   * @param takenOver whether the last holder's lease ran out
   * @param group the state of its group, or {@code RUNNING}
   * @param pause null unless the runner is paused
   */
  record Claimed(boolean takenOver, ItemGroup.State group, @Nullable Pause pause)
      implements Event {}

  /** Why a runner is paused, and for how much longer. */
  record Pause(String problem, Duration left) {}

  /** The runner has answered a {@link Effect.Probe}. */
  record Answered(String runner) implements Event {}

  /** An {@link Effect.Store} is done. */
  record Stored() implements Event {}

  /**
   * The attempt's run was submitted or found.
   *
   * @param timeline null unless things may have happened to it that no agent saw
   */
  record Found(
      String run, Map<String, BigDecimal> resources, RunStatus status, @Nullable Timeline timeline)
      implements Event {}

  /** The runner has no such run. For an item that is only held back, the group's state says why. */
  record NotFound(ItemGroup.State group) implements Event {}

  /**
   * A submit, or a search for the run, has failed.
   *
   * @param leftNoRun whether it is certain that the attempt has no run
   * @param pause null unless the fault is the runner's
   */
  record Refused(Throwable failure, boolean leftNoRun, @Nullable Pause pause) implements Event {}

  record StatusChanged(RunStatus status) implements Event {}

  record StopRequested(StopRequest stop) implements Event {}

  record Warned(String warning) implements Event {}

  /**
   * All that can be had of an ended run's output is stored.
   *
   * @param advanced see {@link AttemptRecord#advanced}
   */
  record Collected(RunStatus status, @Nullable Long lastStep, boolean advanced) implements Event {}

  /**
   * A finished run was checked.
   *
   * @param failure what the result check threw, if anything
   */
  record Checked(@Nullable String objective, @Nullable Throwable failure, String logTail)
      implements Event {}

  /** The retry policy has decided on a run that did not finish. {@code WAITING} means again. */
  record Decided(
      RunStatus status,
      ItemState wanted,
      boolean renewsBudget,
      @Nullable RunSpec spec,
      String logTail)
      implements Event {}

  /** Any other effect has failed. */
  record Failed(Throwable failure) implements Event {}

  /** An effect is done, and what comes of it is told later. */
  record NoNews() implements Event {}

  /** The agent is being closed. */
  record Closing() implements Event {}
}
