package dev.launch.internal.worker;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.agent.Agent;
import dev.launch.internal.item.Amounts;
import dev.launch.internal.item.AttemptRecord;
import dev.launch.internal.item.Effect;
import dev.launch.internal.item.Event;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.ItemRules;
import dev.launch.internal.item.Lease;
import dev.launch.internal.item.Phase;
import dev.launch.internal.item.Sent;
import dev.launch.internal.item.StopRequest;
import dev.launch.internal.store.Leases;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An item while an agent holds its lease. It applies the {@link ItemRules} to each event, has the
 * result stored, and has {@link Effects} carry out what they ask for. No lock is held during I/O.
 */
final class HeldItem {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  /** A new state waits this long for its write, since the next one often follows at once. */
  private static final Duration STATE_DELAY = Duration.ofMillis(20);

  final Lease lease;
  private final Worker worker;
  private final RunnerLane lane;
  private final Leases.Claimed claim;
  private final Effects effects;

  @GuardedBy("this")
  private Item item;

  @GuardedBy("this")
  private RunnerLane.Load load;

  /** Set once the rules are done with the item, which then only waits for its last write. */
  @GuardedBy("this")
  private Effect.@Nullable Release release;

  @GuardedBy("this")
  private @Nullable Effect atNextPoll;

  @GuardedBy("this")
  private boolean dropped;

  HeldItem(Leases.Claimed claim, long claimedAt, RunnerLane lane, Worker worker) {
    this.claim = claim;
    this.lane = lane;
    this.worker = worker;
    item = claim.item();
    lease = item.lease();
    load = item.stop() == null ? RunnerLane.Load.STARTING : RunnerLane.Load.STOPPING;
    lane.count(load, item.queue(), 1);
    effects = new Effects(this, claimedAt, lane, worker);
  }

  /** Begins once the runner has a free worker, since it may be paused by then. */
  void begin() {
    lane.workers.execute(() -> carryOut(apply(this::claimed)));
  }

  private Event claimed() {
    return new Event.Claimed(claim.takenOver(), claim.group(), lane.pause());
  }

  synchronized Item item() {
    return item;
  }

  synchronized boolean isHeld() {
    return !dropped && release == null;
  }

  /** Takes an event from any thread, and does not block. */
  void on(Supplier<Event> event) {
    start(apply(event));
  }

  void start(Effect effect) {
    if (!effect.equals(Effect.NOTHING)) {
      lane.workers.execute(() -> carryOut(effect));
    }
  }

  private void carryOut(Effect first) {
    Effect effect = first;
    while (!effect.equals(Effect.NOTHING) && isHeld()) {
      Effect present = effect;
      if (effects.callsUsersCode(present)) {
        worker.callbacks.execute(() -> on(effects.carryOut(present)));
        return;
      }
      effect = apply(effects.carryOut(present));
    }
  }

  /**
   * Returns what is left to do. The event is made under the lock, so that an older status of the
   * run never follows a newer one.
   */
  private synchronized Effect apply(Supplier<Event> source) {
    if (!isHeld()) {
      return Effect.NOTHING;
    }
    Item before = item;
    Event event;
    ItemRules.Step step;
    try {
      event = source.get();
      step = worker.settings.rules().apply(before, event, System.currentTimeMillis());
    } catch (RuntimeException | Error e) {
      log.warn("Item '{}' is put off", lease.id(), e);
      event = new Event.Failed(e);
      step = worker.settings.rules().apply(before, event, System.currentTimeMillis());
    }
    item = step.item();
    item.progress().unstoredWarnings().stream()
        .skip(before.progress().unstoredWarnings().size())
        .forEach(
            text -> log.warn("Item '{}' has too many warnings to store: {}", lease.id(), text));
    release = step.effect() instanceof Effect.Release last ? last : null;
    changeLoad(loadAfter(event));
    if (release != null || step.effect() instanceof Effect.Store) {
      worker.writer.save(this, Duration.ZERO);
      return Effect.NOTHING;
    }
    if (event instanceof Event.Found || !item.progress().equals(before.progress())) {
      // A wide run has many changes of detail, which are stored once a poll.
      boolean isDetail =
          event instanceof Event.StatusChanged && runState(before).equals(runState(item));
      worker.writer.save(this, isDetail ? worker.settings.pollInterval() : STATE_DELAY);
    }
    if (step.effect() instanceof Effect.Cancel cancel && cancel.afterPause()) {
      atNextPoll = cancel;
      return Effect.NOTHING;
    }
    return step.effect();
  }

  private static Optional<String> runState(Item of) {
    return of.presentAttempt().map(AttemptRecord::state);
  }

  @GuardedBy("this")
  private RunnerLane.Load loadAfter(Event event) {
    if (release != null || item.phase() == Phase.COLLECTING || item.phase() == Phase.JUDGING) {
      return RunnerLane.Load.CONCLUDING;
    }
    if (event instanceof Event.Found found) {
      return RunnerLane.Load.of(found.status());
    }
    return item.phase() == Phase.RUNNING && event instanceof Event.StatusChanged changed
        ? RunnerLane.Load.of(changed.status())
        : load;
  }

  @GuardedBy("this")
  private void changeLoad(RunnerLane.Load next) {
    if (next != load) {
      lane.count(next, item.queue(), 1);
      lane.count(load, item.queue(), -1);
      load = next;
      worker.claimer.roomChanged();
    }
  }

  /** Takes the result of a renewal that kept the lease. */
  synchronized void renewed(Optional<StopRequest> stop) {
    stop.filter(latest -> !latest.equals(item().stop()))
        .ifPresent(latest -> on(() -> new Event.StopRequested(latest)));
    if (atNextPoll != null) {
      start(atNextPoll);
      atNextPoll = null;
    }
  }

  /** Has the lease ended with the next write, and leaves the run going. */
  synchronized void handBack() {
    if (item.phase() == Phase.WAITING && claim.takenOver()) {
      Effect unused = apply(this::claimed); // notes that the last holder may still submit
    }
    on(Event.Closing::new);
  }

  synchronized Leases.Write toWrite() {
    Amounts demand =
        item.presentAttempt().map(attempt -> new Amounts(1, attempt.resources())).orElse(null);
    return new Leases.Write(item, demand, release);
  }

  void written(Leases.Write write) {
    Effect.Release ended = write.release();
    if (ended != null) {
      Effect.Deletion deletion = ended.deletion();
      if (deletion != null && deletion.delay().isZero()) {
        worker.deletions.start(deletion.run(), lane, effects.run());
      }
      drop();
    } else if (write.item().phase() == Phase.CHOOSING && write.item().sent() == Sent.MAYBE_SENT) {
      on(Event.Stored::new);
    }
  }

  /**
   * Takes the news that a renewal did not find the lease. That is no loss if we are releasing it.
   */
  void notRenewed() {
    if (isHeld()) {
      lost();
    }
  }

  /** Forgets an item whose lease has passed to another agent. */
  void lost() {
    drop();
    lane.workers.execute(effects::cancelIfUnwanted);
  }

  /** Forgets the item, with no write. */
  void drop() {
    synchronized (this) {
      if (dropped) {
        return;
      }
      dropped = true;
      lane.count(load, item.queue(), -1);
    }
    effects.stopFollowing();
    worker.dropped(this);
  }
}
