package dev.launch.internal.item;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.agent.ItemGroup.State;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.spec.SpecResources;
import dev.launch.internal.status.StatusJson;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.function.IntToLongFunction;

/**
 * An item's life while an agent holds it, as a pure function. The cases are in {@code
 * item-rules.yaml}.
 *
 * @param backoffMillis the delay after so many failures
 */
public record ItemRules(
    int maxRetries,
    IntToLongFunction backoffMillis,
    Duration lostNodeWait,
    Duration pollInterval,
    Duration lease) {
  /** The next item, and the one thing to do. */
  public record Step(Item item, Effect effect) {}

  /** Passes over an event that comes too late for the item's phase. {@code now} is epoch millis. */
  public Step apply(Item item, Event event, long now) {
    if (event instanceof Event.Claimed claimed) {
      return claimed(item, claimed);
    }
    if (item.phase() == Phase.ENDED) {
      return nothing(item);
    }
    if (event instanceof Event.Closing) {
      return release(
          item.phase() == Phase.SUBMITTING ? withLateSubmit(item) : item,
          restingState(item),
          Duration.ZERO);
    }
    if (event instanceof Event.StopRequested request) {
      boolean isNews = item.phase() == Phase.RUNNING && !request.stop().equals(item.stop());
      return new Step(
          item.withStop(request.stop()),
          isNews ? new Effect.Cancel(request.stop(), false) : Effect.NOTHING);
    }
    if (event instanceof Event.Warned warned) {
      return nothing(item.warned(warned.warning()));
    }
    if (event instanceof Event.Failed failed) {
      return failed(item, failed.failure());
    }
    return switch (item.phase()) {
      case CHOOSING, SUBMITTING -> starting(item, event, now);
      case RUNNING ->
          event instanceof Event.StatusChanged changed
              ? observed(item, changed.status(), now)
              : nothing(item);
      case WAITING -> nothing(item);
      default -> new OutcomeRules(this).apply(item, event, now);
    };
  }

  private Step claimed(Item stored, Event.Claimed claim) {
    Item item = (claim.takenOver() ? withLateSubmit(stored) : stored).in(Phase.SUBMITTING);
    String unreadable = item.whyUnreadable();
    if (unreadable != null) {
      if (item.stop() != null
          && item.sent() == Sent.NOT_SENT
          && item.progress().unreadable == null) {
        return notStarted(item, claim.group());
      }
      return item.stop() != null && claim.pause() == null
          ? new Step(item, new Effect.CancelAll(item.stop()))
          : release(
              item.warned(unreadable),
              ItemState.WAITING,
              atLeastAPoll(backoffMillis.applyAsLong(Integer.MAX_VALUE)));
    }
    // A group that is paused or has ended lets the items that have had a run go on.
    boolean mayStart =
        item.stop() == null && (claim.group() == State.RUNNING || item.progress().attempt > 1);
    if (!mayStart && item.sent() == Sent.NOT_SENT) {
      return notStarted(item, claim.group());
    }
    if (claim.pause() != null) {
      return release(
          item.warned(claim.pause().problem()),
          restingState(item),
          item.hasChoiceOfRunners() ? Duration.ZERO : claim.pause().left());
    }
    if (item.progress().run != null) {
      return new Step(item, new Effect.Attach(item.progress().run));
    }
    if (!mayStart) {
      return new Step(item, new Effect.Find(claim.group()));
    }
    return item.hasChoiceOfRunners()
        ? new Step(item.in(Phase.CHOOSING), new Effect.Probe())
        : new Step(
            item.with(Sent.MAYBE_SENT, item.runner()),
            new Effect.Submit(item.sent() == Sent.NOT_SENT));
  }

  private static Item withLateSubmit(Item item) {
    return item.sent() == Sent.MAYBE_SENT
        ? item.with(item.progress().with(next -> next.lateSubmitPossible = true))
        : item;
  }

  private Step notStarted(Item item, State group) {
    return item.stop() == null && group == State.PAUSED
        ? release(item, ItemState.WAITING, pollInterval)
        : release(item, ItemState.STOPPED, Duration.ZERO);
  }

  private Step starting(Item item, Event event, long now) {
    if (event instanceof Event.Answered answered) {
      return new Step(item.with(Sent.MAYBE_SENT, answered.runner()), new Effect.Store());
    }
    if (event instanceof Event.Stored && item.phase() == Phase.CHOOSING) {
      return item.stop() == null
          ? new Step(item.in(Phase.SUBMITTING), new Effect.Submit(true))
          : notStarted(item.with(Sent.NOT_SENT, ""), State.RUNNING);
    }
    if (event instanceof Event.Found found) {
      return found(item, found, now);
    }
    if (event instanceof Event.NotFound absent) {
      return item.progress().run == null || item.whyUnreadable() != null
          ? notStarted(item, absent.group())
          : lost(item, now);
    }
    return event instanceof Event.Refused refused ? refused(item, refused) : nothing(item);
  }

  private Step found(Item item, Event.Found found, long now) {
    AttemptRecord attempt = attemptOf(item, found.run(), found.resources());
    if (found.timeline() != null) {
      attempt = attempt.caughtUp(found.timeline(), found.status());
    }
    Progress progress = item.progress().recording(attempt).with(next -> next.run = found.run());
    Step step =
        observed(
            item.with(Sent.SENT, item.runner()).with(progress).in(Phase.RUNNING),
            found.status(),
            now);
    return step.item().phase() == Phase.RUNNING && item.stop() != null
        ? new Step(step.item(), new Effect.Cancel(item.stop(), false))
        : step;
  }

  private static AttemptRecord attemptOf(Item item, String run, Map<String, BigDecimal> resources) {
    int number = item.progress().attempt;
    return item.progress()
        .recordOf(number)
        .orElseGet(
            () -> AttemptRecord.begin(number, run, item.runner(), resources, item.waitingSince()));
  }

  private static Step observed(Item item, RunStatus status, long now) {
    Progress progress = item.progress();
    progress =
        progress.recording(
            progress.recordOf(progress.attempt).orElseThrow().withStatus(status, now));
    for (String warning : status.warnings()) {
      progress = progress.warned(warning);
    }
    return status.state().isFinal()
        ? new Step(item.with(progress).in(Phase.COLLECTING), new Effect.Collect(status))
        : nothing(item.with(progress));
  }

  /** Ends an attempt whose run has gone. An agent may have seen how it ended, and died. */
  private static Step lost(Item item, long now) {
    String run = requireNonNull(item.progress().run);
    AttemptRecord attempt = attemptOf(item, run, item.resources(SpecResources::total));
    RunStatus status =
        RunStatus.builder(RunState.LOST)
            .cause(Cause.UNKNOWN)
            .message("The run can no longer be found: " + run)
            .build();
    // A run that finished cannot pass the result check any more.
    if (attempt.hasEnded() && !attempt.state().equals(RunState.FINISHED.name())) {
      status = StatusJson.read(requireNonNull(attempt.status()));
    }
    return observed(item.with(item.progress().recording(attempt)), status, now);
  }

  /** Only a fault of the item itself fails it, and only while it has no run. */
  private Step refused(Item before, Event.Refused refusal) {
    Item item = refusal.leftNoRun() ? before.with(Sent.NOT_SENT, "") : before;
    Throwable failure = refusal.failure();
    Event.Pause pause = refusal.pause();
    if (pause != null) {
      // The next try is another item's, in case the trouble is only this one's after all.
      return item.hasChoiceOfRunners()
          ? release(item.warned(pause.problem()), ItemState.WAITING, Duration.ZERO)
          : putOff(item.warned(pause.problem()), pause.left().plus(pollInterval));
    }
    if (Failures.isInconclusive(failure) || item.sent() == Sent.SENT) {
      return putOff(item.warned(willTryAgain(failure)), Duration.ZERO);
    }
    if (item.stop() != null) {
      return release(
          item.warned(
              "Its run, if there is one, cannot be found to cancel it: "
                  + Failures.describe(failure)),
          ItemState.STOPPED,
          Duration.ZERO);
    }
    boolean isBadSpec =
        failure instanceof LaunchException known
            && (known.reason() == LaunchException.Reason.INVALID
                || known.reason() == LaunchException.Reason.UNSUPPORTED);
    return release(
        failedBy(
            item, isBadSpec ? QueueItem.Stage.VALIDATION : QueueItem.Stage.SUBMIT, failure, ""),
        ItemState.FAILED,
        Duration.ZERO);
  }

  static Item failedBy(Item item, QueueItem.Stage stage, Throwable failure, String logTail) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    String message = requireNonNullElse(failure.getMessage(), failure.toString());
    return item.with(item.progress().failed(stage, message, trace.toString(), logTail));
  }

  private Step failed(Item item, Throwable failure) {
    StopRequest stop = item.stop();
    if (stop != null && item.phase() == Phase.JUDGING) {
      return release(
          item.warned(
              "Stopped before its run's result could be checked: " + Failures.describe(failure)),
          ItemState.STOPPED,
          Duration.ZERO);
    }
    Item warned = item.warned(willTryAgain(failure));
    // After any other failure it goes back to the queue, and so frees its place among maxRuns.
    return stop != null && item.phase() == Phase.RUNNING && Failures.isInconclusive(failure)
        ? new Step(warned, new Effect.Cancel(stop, true))
        : putOff(warned, Duration.ZERO);
  }

  private static String willTryAgain(Throwable failure) {
    return "Will try again: " + Failures.describe(failure);
  }

  /** Releases an item whose effect was refused, each time for longer. */
  private Step putOff(Item item, Duration atLeast) {
    Progress progress = item.progress().with(next -> next.refusals++);
    Duration backoff = Duration.ofMillis(backoffMillis.applyAsLong(progress.refusals));
    return release(
        item.with(progress),
        restingState(item),
        Durations.max(backoff, atLeast.plus(pollInterval)));
  }

  private Duration atLeastAPoll(long millis) {
    return Durations.max(pollInterval, Duration.ofMillis(millis));
  }

  private static ItemState restingState(Item item) {
    return item.sent() == Sent.SENT ? ItemState.RUNNING : ItemState.WAITING;
  }

  static Step release(Item item, ItemState state, Duration delay) {
    return new Step(item.with(state), new Effect.Release(delay, null));
  }

  static Step nothing(Item item) {
    return new Step(item, Effect.NOTHING);
  }
}
