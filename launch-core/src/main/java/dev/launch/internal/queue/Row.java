package dev.launch.internal.queue;

import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.agent.ItemState;
import org.jspecify.annotations.Nullable;

/**
 * One item as it is stored.
 *
 * @param group the name of its group, or empty
 * @param spec its JSON without the code, which many items may share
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
    @Nullable Code code,
    ItemState state,
    @Nullable StopRequest stop,
    String progress,
    String runnerProblem) {
  public String id() {
    return lease.id();
  }

  /** Returns the spec with its code. */
  public RunSpec toSpec() {
    RunSpec bare = RunSpec.fromJson(spec);
    return code == null ? bare : bare.toBuilder().code(code).build();
  }

  public Row with(ItemState newState, String newProgress) {
    return new Row(
        lease,
        queue,
        priority,
        runner,
        group,
        spec,
        code,
        newState,
        stop,
        newProgress,
        runnerProblem);
  }

  public Row withLease(Lease newLease) {
    return new Row(
        newLease, queue, priority, runner, group, spec, code, state, stop, progress, runnerProblem);
  }

  public Row withStop(@Nullable StopRequest newStop) {
    return new Row(
        lease, queue, priority, runner, group, spec, code, state, newStop, progress, runnerProblem);
  }

  Row withRunnerProblem(String problem) {
    return new Row(
        lease, queue, priority, runner, group, spec, code, state, stop, progress, problem);
  }

  Row withCode(Code newCode) {
    return new Row(
        lease, queue, priority, runner, group, spec, newCode, state, stop, progress, runnerProblem);
  }
}
