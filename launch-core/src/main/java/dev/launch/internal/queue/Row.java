package dev.launch.internal.queue;

import dev.launch.agent.ItemState;
import org.jspecify.annotations.Nullable;

/**
 * One item as it is stored.
 *
 * @param group the name of its group, or empty
 * @param progress JSON that only the agent writes
 * @param runnerProblem why an agent has paused the item's runner, or empty
 */
public record Row(
    Lease lease,
    String queue,
    int priority,
    String runner,
    String group,
    String spec,
    ItemState state,
    @Nullable StopRequest stop,
    String progress,
    String runnerProblem) {
  public String id() {
    return lease.id();
  }

  public Row with(ItemState newState, String newProgress) {
    return new Row(
        lease, queue, priority, runner, group, spec, newState, stop, newProgress, runnerProblem);
  }

  public Row withLease(Lease newLease) {
    return new Row(
        newLease, queue, priority, runner, group, spec, state, stop, progress, runnerProblem);
  }

  public Row withStop(@Nullable StopRequest newStop) {
    return new Row(
        lease, queue, priority, runner, group, spec, state, newStop, progress, runnerProblem);
  }

  Row withRunnerProblem(String problem) {
    return new Row(lease, queue, priority, runner, group, spec, state, stop, progress, problem);
  }
}
