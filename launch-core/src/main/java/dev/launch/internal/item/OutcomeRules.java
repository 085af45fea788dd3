package dev.launch.internal.item;

import static java.util.Objects.requireNonNull;

import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.item.ItemRules.Step;
import dev.launch.internal.spec.CleanUps;
import dev.launch.internal.status.Causes;
import dev.launch.internal.status.StatusJson;
import java.time.Duration;
import java.util.List;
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

  /** An attempt that ran for so long had been working. */
  private static final Duration WORKING = Duration.ofMinutes(1);

  /** One interruption of a run that had only just begun is bad luck, and no reason to wait. */
  private static final Duration BEGUN = Duration.ofSeconds(1);

  private static final int MAX_ATTEMPTS_TOLD = 5;
  private static final int MAX_CHARS_OF_AN_ATTEMPT = 300;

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
          before.with(progress.recording(attempt.withNextSpec(spec))),
          status,
          Math.min(failures, quickFailures(progress, status)),
          now);
    }
    if (state == ItemState.WAITING) {
      state = ItemState.RETRIES_EXHAUSTED;
    } else if (state == ItemState.FAILED && status.state() == RunState.LOST) {
      state = ItemState.LOST;
    }
    boolean neverStarted = Causes.neverStarted(status);
    QueueItem.Stage stage = neverStarted ? QueueItem.Stage.START : QueueItem.Stage.RUN;
    return end(
        before.with(progress.failed(stage, story(progress, status), "", decided.logTail())), state);
  }

  /** Counts the latest attempts in a row that failed before they had been working. */
  private static int quickFailures(Progress progress, RunStatus last) {
    int count = 0;
    for (AttemptRecord attempt : progress.attempts()) {
      boolean worked =
          attempt.runningTime().compareTo(progress.hasAdvanced(attempt.number()) ? BEGUN : WORKING)
              >= 0;
      count = worked || attempt.number() <= progress.retriedAfter() ? 0 : count + 1;
    }
    boolean hadBegun =
        progress
            .recordOf(progress.attempt)
            .filter(attempt -> attempt.runningTime().compareTo(BEGUN) >= 0)
            .isPresent();
    return count == 1 && hadBegun && last.state() == RunState.PREEMPTED ? 0 : count;
  }

  /** Returns the last attempt's message, and then how the first and the latest before it ended. */
  private static String story(Progress progress, RunStatus last) {
    List<AttemptRecord> earlier =
        progress.attempts().stream()
            .filter(attempt -> attempt.number() < progress.attempt && attempt.status() != null)
            .toList();
    StringBuilder story = new StringBuilder(last.message());
    for (int i = 0; i < earlier.size(); i++) {
      if (i == 0 || i > earlier.size() - MAX_ATTEMPTS_TOLD) {
        String ending =
            StatusJson.read(requireNonNull(earlier.get(i).status()))
                .toString()
                .lines()
                .findFirst()
                .orElse("");
        story.append("\nAttempt ").append(earlier.get(i).number()).append(" had ended as ");
        ending.codePoints().limit(MAX_CHARS_OF_AN_ATTEMPT).forEach(story::appendCodePoint);
      }
    }
    return story.toString().strip();
  }

  private static AttemptRecord present(Item item) {
    return item.presentAttempt().orElseThrow();
  }

  /**
   * Moves on to the next attempt, which waits while a container may run on a node that was lost.
   */
  private Step again(Item item, RunStatus status, int failures, long now) {
    Duration delay =
        Duration.ofMillis(failures == 0 ? 0 : rules.backoffMillis().applyAsLong(failures));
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
