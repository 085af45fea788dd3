package dev.launch.internal.item;

import dev.launch.RunStatus;
import dev.launch.agent.ItemGroup;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What an agent is to do next for an item. Each answers with an {@link Event}, or ends the lease.
 */
public sealed interface Effect {
  Effect NOTHING = new Nothing();

  /** Nothing but to store the item soon if it has changed, and to wait for the next event. */
  record Nothing() implements Effect {}

  /** Ask the runner something harmless. A submit that got no answer would tie the item to it. */
  record Probe() implements Effect {}

  /** Store the item before anything else happens. */
  record Store() implements Effect {}

  /** Submit the attempt. Its id makes that safe to repeat. */
  record Submit(boolean isFirst) implements Effect {}

  /** Look for a run that a submit may have made, and start none. */
  record Find(ItemGroup.State group) implements Effect {}

  record Attach(String run) implements Effect {}

  /** Cancel the run. After passing trouble, wait a poll interval first. */
  record Cancel(StopRequest stop, boolean afterPause) implements Effect {}

  /** Cancel the run of every attempt, since it is not known which is the present one. */
  record CancelAll(StopRequest stop) implements Effect {}

  /** Store the rest of an ended run's output. */
  record Collect(RunStatus status) implements Effect {}

  /** Read the objective of a finished run, and ask the result check. */
  record Check() implements Effect {}

  /** Ask the retry policy. */
  record Decide(RunStatus status) implements Effect {}

  /** Store the item and end the lease. Unless it has ended, it is due again after the delay. */
  record Release(Duration delay, @Nullable Deletion deletion) implements Effect {}

  /** A run to delete, once its outcome is stored and the delay has passed. */
  record Deletion(String run, String runner, Duration delay) {}
}
