package dev.launch.internal.collect;

import static java.util.Objects.requireNonNull;

import dev.launch.LaunchException;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.Timeline;
import dev.launch.internal.queue.History;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.Row;

/** Notes in an item's history how its present attempt is doing. */
public final class AttemptRecorder {
  private AttemptRecorder() {}

  /** Returns the entry of the present attempt, which it adds if there is none. */
  public static History.Entry entry(Row row, Progress progress, String runnerName, Runner runner) {
    return progress
        .history
        .attempt(progress.attempt)
        .orElseGet(
            () -> {
              History.Entry entry = progress.history.begin(row, progress.attempt);
              entry.run = requireNonNull(progress.run);
              entry.runner = runnerName;
              entry.resources = row.resources(runner::totalResources);
              return entry;
            });
  }

  /**
   * Adds what happened while no agent watched, with the run's own times. So an outage of the agents
   * does not count as GPU-hours.
   */
  public static void catchUp(History.Entry entry, SubmittedRun run, RunStatus status) {
    if (entry.state().equals(status.state().name())) {
      return;
    }
    Timeline timeline;
    try {
      timeline = run.timeline();
    } catch (LaunchException e) {
      return;
    } // the times are then those at which we saw it
    if (entry.state().equals(History.WAITING)) {
      timeline
          .at(Timeline.Milestone.SUBMITTED)
          .filter(any -> status.state() != RunState.QUEUED)
          .ifPresent(time -> entry.enter(RunState.STARTING, time));
    }
    if (entry.firstIn(RunState.RUNNING).isEmpty()) {
      timeline
          .at(Timeline.Milestone.STARTED)
          .ifPresent(time -> entry.enter(RunState.RUNNING, time));
    }
    if (status.state().isFinal()) {
      timeline.at(Timeline.Milestone.ENDED).ifPresent(time -> entry.note(status, time));
    }
  }
}
