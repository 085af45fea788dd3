package dev.launch.testing;

import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;

/**
 * A run of a {@link FakeRunner}, which does what the test says. Thread-safe; not for you to
 * implement.
 */
public interface FakeRun extends SubmittedRun {
  RunSpec spec();

  /**
   * Gives the run this status, before returning.
   *
   * @throws IllegalStateException if the run has ended
   */
  FakeRun become(RunStatus status);

  /** Gives the run a status with only this state, or for {@code FINISHED}, with exit code 0. */
  default FakeRun become(RunState state) {
    return become(
        state == RunState.FINISHED
            ? RunStatus.builder(state).exitCode(0).build()
            : RunStatus.of(state));
  }

  /** Adds lines to the run's log. */
  FakeRun log(String... lines);
}
