package dev.launch.internal.item;

import static java.util.Objects.requireNonNull;

import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.internal.format.StatusJson;
import dev.launch.internal.item.ItemRules.Step;
import dev.launch.internal.run.CleanUps;
import dev.launch.internal.util.Causes;
import dev.launch.internal.util.Durations;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the end of an attempt means for its item. Part of {@link ItemRules}. */
public record OutcomeRules(ItemRules rules) {
  /**
   * An agent that froze in a submit is taken to have sent it, or to be dead, after so many leases.
   */
  private static final int LEASES_FOR_A_LATE_SUBMIT = 10;

  /**
   * The scheduler's words for nodes that have too little left. From Kubernetes 1.33 on, it adds
   * that preemption is not helpful on each node that is too small even when it is empty.
   */
  private static final Pattern LACKS_ROOM = Pattern.compile("Insufficient |Too many pods");

  private static final Pattern NO_NODE_COULD =
      Pattern.compile("preemption: 0/(\\d+) nodes are available: \\1 Preemption is not helpful");

  /** Returns whether a run never started only because a quota or the cluster was full. */
  public static boolean onlyWaitedForRoom(RunStatus status) {
    Cause cause = status.cause().orElse(Cause.UNKNOWN);
    boolean clusterIsFull =
        cause.equals(Cause.UNSCHEDULABLE)
            && LACKS_ROOM.matcher(status.message()).find()
            && !NO_NODE_COULD.matcher(status.message()).find();
    return status.state() == RunState.FAILED && (cause.equals(Cause.QUOTA) || clusterIsFull);
  }

  Step apply(Item item, Event event, long now) {
    if (event instanceof Event.Collected collected && item.phase() == Phase.COLLECTING) {
      return collected(item, collected, now);
    }
    if (item.phase() != Phase.JUDGING) {
      return ItemRules.nothing(item);
    }
    if (event instanceof Event.Checked checked) {
      Item read = item.with(item.progress().with(next -> next.objective = checked.objective()));
      return checked.failure() == null
          ? end(read, ItemState.FINISHED)
          : end(
              ItemRules.failedBy(read, QueueItem.Stage.RUN, checked.failure(), checked.logTail()),
              ItemState.FAILED);
    }
    return event instanceof Event.Decided decided
        ? decided(item, decided, now)
        : ItemRules.nothing(item);
  }

  private Step collected(Item before, Event.Collected collected, long now) {
    RunStatus status = collected.status();
    AttemptRecord attempt = present(before);
    Progress progress =
        before
            .progress()
            .recording(attempt.withProgress(collected.lastStep(), collected.advanced()))
            .with(
                next ->
                    next.status =
                        attempt.state().equals(status.state().name())
                            ? attempt.status()
                            : StatusJson.writeBrief(status));
    Item item = before.with(progress).in(Phase.JUDGING);
    if (status.state() == RunState.FINISHED) {
      return new Step(item, new Effect.Check());
    }
    boolean onlyWaited = onlyWaitedForRoom(status);
    if (status.state() == RunState.STOPPED
        || (item.stop() != null && (onlyWaited || status.state() == RunState.PREEMPTED))) {
      return end(item, ItemState.STOPPED);
    }
    if (onlyWaited) {
      String why = "Waits for room: " + status.message().replaceAll("Pod \\S+ ", "A pod ");
      return again(
          item.with(progress.with(next -> next.uncounted++).warned(why)),
          status,
          progress.attempt,
          now);
    }
    return new Step(item, new Effect.Decide(status));
  }

  private Step decided(Item before, Event.Decided decided, long now) {
    RunStatus status = decided.status();
    Progress progress =
        before
            .progress()
            .with(next -> next.uncounted = decided.renewsBudget() ? next.attempt : next.uncounted);
    int failures = progress.attempt - progress.uncounted;
    ItemState state = decided.wanted();
    if (state == ItemState.WAITING && failures <= rules.maxRetries()) {
      String spec = decided.spec() == null ? null : decided.spec().withoutCode().toJson();
      AttemptRecord attempt = present(before);
      return again(
          before.with(progress.recording(attempt.withNextSpec(spec))), status, failures, now);
    }
    if (state == ItemState.WAITING) {
      state = ItemState.RETRIES_EXHAUSTED;
    } else if (state == ItemState.FAILED && status.state() == RunState.LOST) {
      state = ItemState.LOST;
    }
    boolean neverStarted = status.cause().filter(Causes.NEVER_STARTED::contains).isPresent();
    QueueItem.Stage stage = neverStarted ? QueueItem.Stage.START : QueueItem.Stage.RUN;
    return end(before.with(progress.failed(stage, status.message(), "", decided.logTail())), state);
  }

  private static AttemptRecord present(Item item) {
    return item.presentAttempt().orElseThrow();
  }

  /**
   * Moves on to the next attempt, which waits while a container may run on a node that was lost.
   */
  private Step again(Item item, RunStatus status, int failures, long now) {
    Duration delay = Duration.ofMillis(rules.backoffMillis().applyAsLong(failures));
    if (status.pods().stream().anyMatch(PodSummary::isRunning)) {
      delay = Durations.max(delay, rules.lostNodeWait());
    }
    Item next = item.with(item.progress().nextAttempt(now)).with(Sent.NOT_SENT, "");
    return new Step(
        next.with(item.stop() == null ? ItemState.WAITING : ItemState.STOPPED),
        new Effect.Release(delay, deletion(item, false, onlyWaitedForRoom(status))));
  }

  private Step end(Item item, ItemState state) {
    return new Step(
        item.with(state),
        new Effect.Release(Duration.ZERO, deletion(item, state == ItemState.FINISHED, false)));
  }

  /**
   * Returns null if the run is to stay. Beside what its policy deletes, a run that only waited
   * goes, since it may count against the quota. If a frozen agent may still submit the attempt, the
   * deletion waits, since only the run's name keeps that submit from making a second run.
   */
  private Effect.@Nullable Deletion deletion(Item item, boolean succeeded, boolean onlyWaited) {
    Progress progress = item.progress();
    CleanUp policy = item.specAt(progress.attempt).cleanUp().orElse(null);
    if (!CleanUps.deletes(policy, succeeded) && !(onlyWaited && policy != CleanUp.KEEP)) {
      return null;
    }
    Duration delay =
        progress.lateSubmitPossible && !onlyWaited
            ? rules.lease().multipliedBy(LEASES_FOR_A_LATE_SUBMIT)
            : Duration.ZERO;
    return new Effect.Deletion(
        requireNonNull(progress.run), item.runner(), Durations.bounded(delay));
  }
}
