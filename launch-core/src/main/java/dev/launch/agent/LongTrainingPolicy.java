package dev.launch.agent;

import dev.launch.Cause;
import dev.launch.Diagnosis;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.item.OutcomeRules;
import java.util.Optional;
import java.util.Set;

/** See {@link RetryPolicy#longTraining}. */
final class LongTrainingPolicy implements RetryPolicy {
  private static final int MAX_WITHOUT_PROGRESS = 3;
  private static final Set<Cause> NOT_THE_PROGRAMS =
      Set.of(Cause.HARDWARE, Cause.NETWORK, Cause.UNRESPONSIVE, Cause.STALLED, Cause.NODE_LOST);

  @Override
  public Decision decide(QueueItem item, Attempt attempt) {
    RunStatus status = attempt.status().orElseThrow();
    // The diagnosis knows better: a run also stalls when one rank raises an error and never exits.
    Optional<Cause> fault = status.diagnosis().map(Diagnosis::kind).or(status::cause);
    if (status.state() != RunState.PREEMPTED
        && !(status.state() == RunState.FAILED
            && fault.filter(NOT_THE_PROGRAMS::contains).isPresent())) {
      return Decision.fail();
    }
    int withoutProgress = attemptsWithoutProgress(item);
    if (withoutProgress >= MAX_WITHOUT_PROGRESS) {
      return Decision.giveUp();
    }
    Decision retry =
        status
            .diagnosis()
            .filter(found -> found.kind().equals(Cause.HARDWARE))
            .flatMap(Diagnosis::node)
            .map(node -> Decision.retry(attempt.spec().toBuilder().avoidNode(node).build()))
            .orElseGet(Decision::retry);
    return withoutProgress == 0 ? retry.renewingBudget() : retry;
  }

  /**
   * Counts those since the last that advanced, or since someone asked for the item to run again.
   */
  private static int attemptsWithoutProgress(QueueItem item) {
    long highest = Long.MIN_VALUE;
    int count = 0;
    for (Attempt attempt : item.attempts()) {
      long step = attempt.lastStep().orElse(Long.MIN_VALUE);
      if (step > highest || attempt.advanced()) {
        highest = Math.max(highest, step);
        count = 0;
      } else if (attempt.number() > item.item.progress().retriedAfter()
          && attempt.status().filter(OutcomeRules::onlyWaitedForRoom).isEmpty()) {
        count++;
      }
    }
    return count;
  }
}
