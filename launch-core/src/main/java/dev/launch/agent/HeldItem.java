package dev.launch.agent;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LaunchException;
import dev.launch.Subscription;
import dev.launch.internal.queue.Lease;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.Row;
import dev.launch.internal.queue.StopRequest;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Failures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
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
  private final List<Subscription> subscriptions = new ArrayList<>();

  private String lastProblem = "";

  HeldItem(Row claimed, RunnerLane lane, Context context) {
    this.context = context;
    this.lane = lane;
    lease = claimed.lease();
    stored = claimed;
    stop = claimed.stop();
    phase = claimed.stop() == null ? RunnerLane.Phase.STARTING : RunnerLane.Phase.STOPPING;
    lane.count(phase, stored.queue(), 1);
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
      Progress progress = Progress.parse(stored);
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
      lane.count(next, stored.queue(), 1);
      lane.count(phase, stored.queue(), -1);
      phase = next;
      context.queue().changes.changed();
    }
  }

  void closeWhenDropped(Subscription subscription) {
    synchronized (this) {
      subscriptions.add(subscription);
    }
    if (dropped) {
      subscription.close();
    }
  }

  void wakeAtNextPoll() {
    tryAgain = true;
  }

  /**
   * Stores the progress and keeps the lease. Returns false if the lease has passed to another
   * agent.
   */
  boolean save(ItemState state, Progress progress) {
    return write(stored.with(state, progress), null);
  }

  /**
   * Stores the item and ends the lease. Unless it has ended, any agent may claim it again after the
   * delay.
   */
  boolean release(ItemState state, Progress progress, Duration dueAfter) {
    progress.releasedAtLease = lease.number();
    return write(stored.with(state, progress), dueAfter);
  }

  void releaseUnchanged(ItemState state, Duration dueAfter) {
    synchronized (writing) {
      write(stored.with(state, stored.saved()), dueAfter);
    }
  }

  /** As {@link #putOff(Progress, Duration)}, with a warning. */
  void putOff(Progress progress, String problem) {
    if (progress.warn("Will try again: " + problem)) {
      log.warn("Item '{}' is put off. {}", lease.id(), problem);
    }
    putOff(progress, Duration.ZERO);
  }

  /** Releases an item whose step was refused, each time for longer. */
  void putOff(Progress progress, Duration atLeast) {
    AgentSettings settings = context.settings();
    Duration backoff = Duration.ofMillis(settings.backoff().millis(++progress.refusals));
    release(
        progress.run == null ? ItemState.WAITING : ItemState.RUNNING,
        progress,
        Durations.max(backoff, atLeast.plus(settings.pollInterval())));
  }

  private boolean write(Row changed, @Nullable Duration dueAfter) {
    synchronized (writing) {
      Row next = changed.withStop(stop);
      boolean saved = !dropped && context.queue().store.save(next, dueAfter);
      stored = next;
      if (!saved || dueAfter != null) {
        drop();
      } else {
        context.queue().changes.changed();
      }
      return saved;
    }
  }

  /** Ends the lease at once, and leaves the run going. */
  void handBack() {
    releaseUnchanged(ItemState.RUNNING, Duration.ZERO);
  }

  /** Forgets the item, with no write. */
  synchronized void drop() {
    if (!dropped) {
      dropped = true;
      lane.count(phase, stored.queue(), -1);
      subscriptions.forEach(Subscription::close);
      context.onDropped().accept(this);
    }
  }
}
