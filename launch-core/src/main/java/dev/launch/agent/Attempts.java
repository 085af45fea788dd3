package dev.launch.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.internal.collect.Objectives;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.queue.History;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.Row;
import dev.launch.internal.run.CleanUps;
import dev.launch.internal.run.RunIdEnv;
import dev.launch.internal.util.Causes;
import dev.launch.internal.util.Failures;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an attempt is given, and what its end means for its item. */
final class Attempts {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  private Attempts() {}

  /**
   * Returns an attempt's spec. Its id is a stored format: by it another agent finds a submit that
   * was not recorded.
   */
  static RunSpec spec(Row row, History history, int attempt) {
    RunSpec item = itemSpec(row, history, attempt);
    String id = row.id();
    int generation = row.lease().generation();
    RunSpec.Builder spec =
        item.toBuilder()
            .id(id + "/" + attempt + (generation == 0 ? "" : "-again-" + generation))
            .env(RunIdEnv.RUN_ID, id)
            .env(RunIdEnv.ATTEMPT, Integer.toString(attempt));
    item.outputFolder().ifPresent(path -> spec.outputFolder(path, item.outputId().orElse(id)));
    // The agent cleans up itself, once the outcome is stored.
    return (item.cleanUp().isEmpty() ? spec : spec.cleanUp(CleanUp.KEEP)).build();
  }

  private static RunSpec itemSpec(Row row, History history, int attempt) {
    try {
      return history.spec(row, attempt);
    } catch (RuntimeException e) {
      throw new LaunchException(
          LaunchException.Reason.INVALID, "The item's stored spec cannot be read: " + e, e);
    }
  }

  /**
   * Deletes the run if its spec says so. One that only waited for quota goes unless it is to be
   * kept, since it may count against that quota. One that may be submitted again stays, since only
   * its name keeps that submit from making a second run.
   */
  static void cleanUp(
      Row row, Progress progress, SubmittedRun run, ItemState outcome, Deletions deletions) {
    try {
      CleanUp policy = itemSpec(row, progress.history, progress.attempt).cleanUp().orElse(null);
      boolean byPolicy = CleanUps.deletes(policy, outcome == ItemState.FINISHED);
      if (policy != CleanUp.KEEP
          && (outcome == ItemState.WAITING || byPolicy)
          && onlyWaitedForQuota(run.status())) {
        deletions.delete(run);
      } else if (byPolicy && progress.lateSubmitPossible) {
        log.warn("Run '{}' is left behind. An agent that lost it may still submit it", run.id());
      } else if (byPolicy) {
        deletions.delete(run);
      }
    } catch (LaunchException e) {
      log.warn("Run '{}' is left behind. {}", run.id(), e.getMessage());
    }
  }

  static boolean onlyWaitedForQuota(RunStatus status) {
    return status.state() == RunState.FAILED && status.cause().equals(Optional.of(Cause.QUOTA));
  }

  /**
   * Notes the details in {@code progress}, and returns {@code WAITING} for another attempt. It
   * calls the user's code, which may block.
   */
  static ItemState outcome(
      Row row,
      Progress progress,
      RunStatus status,
      @Nullable SubmittedRun run,
      AgentSettings settings,
      boolean stopRequested) {
    if (status.state() == RunState.FINISHED && run != null) {
      if (!row.group().isEmpty()) {
        Objectives.read(run, row.toSpec(), progress);
      }
      return check(row, progress, run, settings.check());
    }
    if (status.state() == RunState.STOPPED
        || (stopRequested && status.state() == RunState.PREEMPTED)) {
      return ItemState.STOPPED;
    }
    if (onlyWaitedForQuota(status)) {
      progress.history.uncounted++;
      return stopRequested ? ItemState.STOPPED : ItemState.WAITING;
    }
    ItemState decided = stopRequested ? ItemState.FAILED : askPolicy(row, progress, settings);
    if (decided == ItemState.WAITING) {
      return decided;
    }
    progress.failedStage =
        (status.cause().filter(Causes.NEVER_STARTED::contains).isPresent()
                ? QueueItem.Stage.START
                : QueueItem.Stage.RUN)
            .name();
    progress.failureMessage = status.message();
    progress.logTail =
        status.logTail().isEmpty() && run != null
            ? LogTails.read(run::logs, List.of())
            : status.logTail();
    return decided == ItemState.FAILED && status.state() == RunState.LOST
        ? ItemState.LOST
        : decided;
  }

  private static ItemState askPolicy(Row row, Progress progress, AgentSettings settings) {
    RetryPolicy.Decision decision;
    try {
      QueueItem item = new QueueItem(row.with(row.state(), progress));
      decision =
          requireNonNull(
              settings.retryPolicy().decide(item, item.attempts().get(progress.attempt - 1)),
              "it returned null");
    } catch (RuntimeException | Error e) {
      progress.warn("The retry policy failed: " + e);
      return ItemState.FAILED;
    }
    History history = progress.history;
    history.uncounted = decision.renewsBudget ? progress.attempt : history.uncounted;
    if (decision.isRetry() && progress.attempt - history.uncounted > settings.maxRetries()) {
      return ItemState.RETRIES_EXHAUSTED;
    }
    if (decision.spec != null) {
      history.attempt(progress.attempt).orElseThrow().nextSpec =
          decision.spec.withoutCode().toJson();
    }
    return decision.state;
  }

  private static ItemState check(Row row, Progress progress, SubmittedRun run, ResultCheck check) {
    try {
      check.check(new QueueItem(row.with(row.state(), progress)), run);
      return ItemState.FINISHED;
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    } catch (Exception | Error e) {
      if (e instanceof LaunchException passing && Failures.isInconclusive(passing)) {
        throw passing;
      }
      fail(progress, QueueItem.Stage.RUN, e);
      progress.logTail = LogTails.read(run::logs, List.of());
      return ItemState.FAILED;
    }
  }

  static void fail(Progress progress, QueueItem.Stage stage, Throwable failure) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    progress.failedStage = stage.name();
    progress.failureMessage = requireNonNullElse(failure.getMessage(), failure.toString());
    progress.stackTrace = trace.toString();
  }
}
