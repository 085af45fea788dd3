package dev.launch.internal.queue;

import dev.launch.agent.ItemState;
import dev.launch.agent.Placement;
import dev.launch.internal.util.Failures;

/** What users may change in an item that no agent holds. */
public final class Edits {
  private Edits() {}

  /** Opens an ended item again, with a whole budget of retries. */
  public static Row retried(Row row) {
    if (!row.state().isFinal()) {
      throw Failures.invalid(
          "Item '"
              + row.id()
              + "' is "
              + row.state()
              + ". Only one that has ended can be run again");
    }
    Progress progress = Progress.parse(row);
    if (progress.mayRun(row)) {
      progress.nextAttempt(row.lease());
    }
    progress.history.waitingSince = System.currentTimeMillis();
    progress.history.uncounted = progress.attempt - 1;
    progress.history.retriedAfter = progress.attempt - 1;
    progress.refusals = 0;
    progress.failedStage = null;
    progress.failureMessage = "";
    progress.stackTrace = "";
    progress.logTail = "";
    progress.objective = null;
    return row.with(ItemState.WAITING, progress);
  }

  public static Row moved(Row row, Placement to) {
    if (row.state() != ItemState.WAITING) {
      throw Failures.invalid(
          "Item '" + row.id() + "' is " + row.state() + ". Only one that waits can be moved");
    }
    Progress progress = Progress.parse(row);
    if (!progress.mayRun(row)) {
      progress.unsent(row.lease());
    } else if (!to.equals(row.placement().priority(to.priority()))) {
      throw Failures.invalid(
          "Item '"
              + row.id()
              + "' may already have a run on runner '"
              + row.saved().runner()
              + "'. Until that answers, only its priority can be changed");
    }
    return row.withPlacement(to).with(ItemState.WAITING, progress);
  }
}
