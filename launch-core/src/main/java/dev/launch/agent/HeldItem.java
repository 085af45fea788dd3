package dev.launch.agent;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LaunchException;
import dev.launch.SubmittedRun;
import dev.launch.Subscription;
import dev.launch.internal.queue.Lease;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.Row;
import dev.launch.internal.queue.StopRequest;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Failures;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An item while an agent holds its lease: schedules its {@link ItemSteps}, stores their results,
 * and deals with their failures.
 */
final class HeldItem {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  /** What all items of one agent share. */
  record Context(
      RunQueue queue, AgentSettings settings, Executor callbacks, Consumer<HeldItem> onDropped) {}

  private final Context context;
  private final RunnerLane lane;
  private final Lease lease;
  private final ItemSteps steps;
  private final AtomicInteger wakes = new AtomicInteger();

  /**
   * Makes the writes of a step and of {@link #handBack} take turns. It is held during I/O, so
   * nothing else takes it.
   */
  private final Object writing = new Object();

  private volatile Row stored;
  private volatile @Nullable StopRequest stop;
  private volatile boolean tryAgain;
  private volatile boolean dropped;

  @GuardedBy("this")
  private RunnerLane.Phase phase;

  @GuardedBy("this")
  private @Nullable Subscription subscription;

  private String lastProblem = "";

  HeldItem(Row claimed, RunnerLane lane, Context context) {
    this.context = context;
    this.lane = lane;
    lease = claimed.lease();
    stored = claimed;
    stop = claimed.stop();
    phase = claimed.stop() == null ? RunnerLane.Phase.STARTING : RunnerLane.Phase.STOPPING;
    lane.count(phase, 1);
    steps = new ItemSteps(this, lane, context);
  }

  Lease lease() {
    return lease;
  }

  /** Returns the row as this agent last stored it. */
  Row row() {
    return stored;
  }

  @Nullable StopRequest stop() {
    return stop;
  }

  /** Takes the result of a renewal that kept the lease. */
  void renewed(@Nullable StopRequest latest) {
    if (tryAgain || !Objects.equals(latest, stop)) {
      stop = latest;
      wake();
    }
  }

  /** Has a worker take the next step. Steps of one item never overlap. */
  void wake() {
    if (wakes.getAndIncrement() == 0) {
      lane.workers()
          .execute(
              () -> {
                for (int seen = wakes.get(); seen > 0 && !dropped; seen = wakes.addAndGet(-seen)) {
                  tryAgain = false;
                  try {
                    steps.next();
                  } catch (RuntimeException | Error e) {
                    failed(e);
                  }
                }
              });
    }
  }

  /**
   * Warns in the log and on the item. After passing trouble the step is taken again at the next
   * poll. After any other failure the item goes back to the queue for a while, so that it does not
   * keep its place among {@code maxRuns}.
   */
  private void failed(Throwable failure) {
    if (dropped) {
      return;
    }
    String problem = Failures.describe(failure);
    logOnce(problem, failure);
    try {
      Progress progress = Progress.parse(stored.progress());
      boolean isNew = progress.warn("Will try again: " + problem);
      if (!Failures.isInconclusive(failure)) {
        putOff(progress, Duration.ZERO);
      } else if (isNew) {
        save(ItemState.RUNNING, progress);
      }
    } catch (RuntimeException | Error e) {
      log.debug("The warning cannot be stored on item '{}'", lease.id(), e);
    }
    tryAgain = true;
  }

  private void logOnce(String problem, Throwable failure) {
    if (!problem.equals(lastProblem)) {
      lastProblem = problem;
      log.warn(
          "A step of item '{}' failed, and will be taken again. {}",
          lease.id(),
          problem,
          failure instanceof LaunchException ? null : failure);
    }
  }

  synchronized void enter(RunnerLane.Phase next) {
    if (!dropped && next != phase) {
      lane.count(next, 1);
      lane.count(phase, -1);
      phase = next;
      context.queue().changes.changed();
    }
  }

  /** Wakes the item at each change of its run's status, until it is dropped. */
  void follow(SubmittedRun run) {
    Subscription listening = lane.runner().monitor().subscribe(run, (changed, status) -> wake());
    synchronized (this) {
      subscription = listening;
    }
    if (dropped) {
      listening.close();
    }
  }

  /**
   * Stores the progress and keeps the lease. Returns false if the lease has passed to another
   * agent.
   */
  boolean save(ItemState state, Progress progress) {
    return write(state, progress.toJson(), null);
  }

  /**
   * Stores the item and ends the lease. Unless it has ended, any agent may claim it again after the
   * delay.
   */
  boolean release(ItemState state, String progress, Duration dueAfter) {
    return write(state, progress, dueAfter);
  }

  /** Releases an item whose step was refused, each time for longer. */
  void putOff(Progress progress, Duration atLeast) {
    AgentSettings settings = context.settings();
    Duration backoff = Duration.ofMillis(settings.backoff().millis(++progress.refusals));
    release(
        progress.run == null ? ItemState.WAITING : ItemState.RUNNING,
        progress.toJson(),
        Durations.max(backoff, atLeast.plus(settings.pollInterval())));
  }

  private boolean write(ItemState state, String progress, @Nullable Duration dueAfter) {
    synchronized (writing) {
      Row next = stored.with(state, progress).withStop(stop);
      boolean saved = !dropped && context.queue().store.save(next, dueAfter);
      stored = next;
      if (!saved || dueAfter != null) {
        drop();
      }
      return saved;
    }
  }

  /** Ends the lease at once, and leaves the run going. */
  void handBack() {
    synchronized (writing) {
      release(ItemState.RUNNING, stored.progress(), Duration.ZERO);
    }
  }

  /** Forgets the item, with no write. */
  synchronized void drop() {
    if (!dropped) {
      dropped = true;
      lane.count(phase, -1);
      if (subscription != null) {
        subscription.close();
      }
      context.onDropped().accept(this);
    }
  }
}
