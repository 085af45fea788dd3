package dev.launch.internal.worker;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.internal.concurrent.ChangeSignal;
import dev.launch.internal.store.Leases;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Takes items while the agent has room, on a thread of its own. One claim serves all its queues.
 */
final class Claimer {
  /** With little room and items waiting, it waits this long for more, so that claims are larger. */
  private static final long LINGER_NANOS = MILLISECONDS.toNanos(3);

  private final Worker worker;
  private final AgentSettings settings;
  private final Admission admission;
  private final ChangeSignal news = new ChangeSignal();
  private final AtomicBoolean offered = new AtomicBoolean();
  private volatile boolean mayHaveMore;
  private volatile boolean stopped;

  /** The queues, from the one whose turn it is. */
  private final List<String> order;

  /** The queues that last gave their whole share. They split what the others leave. */
  private final Set<String> busy = new HashSet<>();

  /** The queues with a limit in which items waited at the last claim. */
  private List<String> limited = List.of();

  /** Set after the other queues got items, so that those cannot take all the room every time. */
  private boolean limitedGoFirst;

  Claimer(Worker worker) {
    this.worker = worker;
    settings = worker.settings;
    admission = new Admission(worker.store.leases(), settings);
    order = new ArrayList<>(settings.queues());
  }

  /** Notes that this JVM has made an item available. */
  void offered() {
    offered.set(true);
    news.changed();
  }

  void roomChanged() {
    if (mayHaveMore || offered.get()) {
      news.changed();
    }
  }

  void stop() {
    stopped = true;
    news.changed();
  }

  void run() throws InterruptedException {
    Outage outage = new Outage("reach its queue");
    long interval = settings.pollInterval().toNanos();
    long polledAt = System.nanoTime() - interval;
    while (!stopped) {
      long seen = news.count();
      boolean pollIsDue = System.nanoTime() - polledAt >= interval;
      if (pollIsDue || (room() > 0 && (mayHaveMore || offered.get()))) {
        polledAt = System.nanoTime();
        linger();
        offered.set(false);
        mayHaveMore = true; // so that room which comes during the claim is not missed
        if (!outage.survive(this::claim)) {
          mayHaveMore = false;
        }
      }
      long wait = polledAt + interval - System.nanoTime();
      news.await(seen, mayHaveMore && isHeldUp() ? Math.min(wait, RunnerLane.SLOW_NANOS) : wait);
    }
  }

  private void linger() throws InterruptedException {
    long deadline = System.nanoTime() + LINGER_NANOS;
    int wanted = RunnerLane.maxStarting(settings);
    for (long seen = news.count();
        mayHaveMore && room() < wanted && deadline - System.nanoTime() > 0;
        seen = news.count()) {
      news.await(seen, deadline - System.nanoTime());
    }
  }

  private int freeRuns() {
    return settings.maxRuns() - worker.lanes.values().stream().mapToInt(RunnerLane::runs).sum();
  }

  /**
   * Returns whether a runner is busy submitting. We wait, or other runners' items would overtake
   * its own.
   */
  private boolean isHeldUp() {
    return worker.lanes.values().stream()
        .anyMatch(lane -> !lane.isPassedOver() && lane.room() == 0);
  }

  private int room() {
    return Math.max(
        0,
        Math.min(
            freeRuns(),
            worker.lanes.values().stream()
                .filter(lane -> !lane.isPassedOver())
                .mapToInt(RunnerLane::room)
                .min()
                .orElse(0)));
  }

  private int share(String queue, int room) {
    int blocked = worker.lanes.values().stream().mapToInt(lane -> lane.blocked(queue)).sum();
    int fair = Math.max(1, room / (busy.contains(queue) ? busy.size() : order.size()));
    return Math.max(0, Math.min(Math.min(room, fair), freeRuns() - blocked));
  }

  private Set<String> runners(Predicate<RunnerLane> wanted) {
    return worker.lanes.values().stream()
        .filter(wanted)
        .map(lane -> lane.name)
        .collect(Collectors.toSet());
  }

  /** Makes one pass over the queues. If any filled its share, the next pass follows at once. */
  private void claim() {
    Leases.Runners runners =
        new Leases.Runners(
            runners(lane -> true),
            runners(RunnerLane::isHealthy),
            runners(lane -> !lane.isPassedOver()));
    boolean limitedWentFirst = limitedGoFirst;
    boolean filledAShare = limitedWentFirst && admit(runners);
    int room = room();
    Map<String, Integer> shares = new LinkedHashMap<>();
    order.forEach(queue -> shares.put(queue, share(queue, room)));
    long claimedAt = settings.now();
    Leases.Claim claim = worker.store.leases().claim(shares, room, runners, settings.lease());
    worker.reachedQueue();
    worker.hold(claim.items(), claimedAt, runners);
    claim
        .duties()
        .forEach(
            duty ->
                worker.deletions.start(
                    duty.run(), requireNonNull(worker.lanes.get(duty.runner())), null));
    Map<String, Long> counts =
        claim.items().stream()
            .collect(Collectors.groupingBy(one -> one.item().queue(), Collectors.counting()));
    for (Map.Entry<String, Integer> share : shares.entrySet()) {
      if (share.getValue() > 0 && !claim.limited().contains(share.getKey())) {
        filledAShare |=
            served(share.getKey(), counts.getOrDefault(share.getKey(), 0L), share.getValue());
      }
    }
    limited = claim.limited();
    limitedGoFirst =
        !limited.isEmpty()
            && (!counts.isEmpty() || (limitedWentFirst && !filledAShare && room == 0));
    filledAShare |= !(limitedWentFirst && filledAShare) && admit(runners);
    filledAShare |= claim.items().size() >= Leases.MAX_URGENT;
    mayHaveMore =
        filledAShare
            || !limited.isEmpty()
            || claim.items().size() >= room
            || shares.containsValue(0);
    if (filledAShare) {
      news.changed();
    }
  }

  /** Returns whether a queue with a limit gave its whole share. */
  private boolean admit(Leases.Runners runners) {
    boolean filledAShare = false;
    for (String queue : order.stream().filter(limited::contains).toList()) {
      int share = share(queue, room());
      if (share > 0) {
        long claimedAt = settings.now();
        List<Leases.Claimed> claimed = admission.claim(queue, share, runners);
        worker.hold(claimed, claimedAt, runners);
        filledAShare |= served(queue, claimed.size(), share);
      }
    }
    return filledAShare;
  }

  /** Moves a queue that gave items to the back, and returns whether it gave its whole share. */
  private boolean served(String queue, long count, int share) {
    if (count > 0) {
      order.remove(queue);
      order.add(queue);
    }
    if (count >= share) {
      busy.add(queue);
    } else {
      busy.remove(queue);
    }
    return count >= share;
  }
}
