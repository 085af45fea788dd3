package dev.launch.internal.worker;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.LaunchException;
import dev.launch.Subscription;
import dev.launch.agent.Agent;
import dev.launch.internal.collect.LogReaders;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.item.Lease;
import dev.launch.internal.item.StopRequest;
import dev.launch.internal.store.Heartbeat;
import dev.launch.internal.store.Leases;
import dev.launch.internal.store.LocalChanges;
import dev.launch.internal.store.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The inside of an agent: its held items, and three threads that never wait for each other. One
 * claims, one writes, and one renews the leases.
 */
public final class Worker {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(5);

  final Store store;
  final LocalChanges changes;
  final AgentSettings settings;
  final Map<String, RunnerLane> lanes = new TreeMap<>();
  final ThreadPoolExecutor callbacks = Threads.unboundedPool("agent-callback");
  final LogReaders logReaders;
  final Writer writer;
  final Deletions deletions;
  final Claimer claimer;
  private final String id;
  private final Set<HeldItem> held = ConcurrentHashMap.newKeySet();
  private final Thread claiming;
  private final Thread writing;
  private final Thread renewing;
  private final Subscription offers;
  private volatile Instant reachedAt = Instant.now();
  private volatile boolean closed;
  private @Nullable Heartbeat announced;
  private long announcedAt;

  /** Starts it. */
  public Worker(String id, Store store, LocalChanges changes, AgentSettings settings) {
    this.id = id;
    this.store = store;
    this.changes = changes;
    this.settings = settings;
    settings
        .runners()
        .forEach((name, runner) -> lanes.put(name, new RunnerLane(name, runner, settings)));
    logReaders = new LogReaders(settings.pollInterval(), LogReaders.MAX_FURTHER_PODS);
    writer = new Writer(this);
    deletions = new Deletions(writer);
    claimer = new Claimer(this);
    offers = changes.onOffer(claimer::offered);
    writing = start("agent-writes", writer::run);
    renewing = start("agent-leases", this::keepLeases);
    claiming = start("agent", claimer::run);
  }

  private interface Loop {
    void run() throws InterruptedException;
  }

  private static Thread start(String name, Loop loop) {
    return Threads.start(
        name,
        () -> {
          try {
            loop.run();
          } catch (InterruptedException e) {
            log.trace("The agent is closed", e);
          }
        });
  }

  public int heldItems() {
    return held.size();
  }

  public Instant reachedQueueAt() {
    return reachedAt;
  }

  public boolean isClosed() {
    return closed;
  }

  void reachedQueue() {
    reachedAt = Instant.now();
  }

  void hold(List<Leases.Claimed> claimed, long claimedAt, Leases.Runners runners) {
    for (Leases.Claimed one : claimed) {
      // One that is only to be stopped, and has no run, may name a runner that we lack.
      RunnerLane lane =
          lanes.getOrDefault(runners.of(one.item()), lanes.values().iterator().next());
      HeldItem item = new HeldItem(one, claimedAt, lane, this);
      held.add(item);
      item.begin();
    }
    if (!claimed.isEmpty()) {
      changes.changed(false);
    }
  }

  void dropped(HeldItem item) {
    held.remove(item);
    claimer.roomChanged();
  }

  private void keepLeases() throws InterruptedException {
    Outage outage = new Outage("renew its leases");
    while (!closed) {
      outage.survive(
          () -> {
            renew();
            lanes.values().forEach(RunnerLane::checkHealth);
            announce();
          });
      NANOSECONDS.sleep(settings.pollInterval().toNanos());
    }
  }

  private void renew() {
    List<HeldItem> items = List.copyOf(held);
    if (!items.isEmpty()) {
      Map<Lease, Optional<StopRequest>> kept =
          store.leases().renew(items.stream().map(item -> item.lease).toList(), settings.lease());
      items.forEach(
          item ->
              Optional.ofNullable(kept.get(item.lease))
                  .ifPresentOrElse(item::renewed, item::notRenewed));
    }
  }

  /** Stores a heartbeat if it has changed, and else well before the last one runs out. */
  private void announce() {
    Map<String, Heartbeat.RunnerHealth> runners = new TreeMap<>();
    lanes.forEach((name, lane) -> runners.put(name, lane.health()));
    Heartbeat heartbeat = new Heartbeat(settings.queues(), held.size(), runners);
    if (!heartbeat.equals(announced)
        || settings.now() - announcedAt >= settings.lease().toNanos() / 3) {
      store.leases().announce(id, heartbeat, settings.lease());
      announced = heartbeat;
      announcedAt = settings.now();
    }
  }

  /** Hands the items back, and finishes the deletions that are under way. */
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    offers.close();
    claimer.stop();
    renewing.interrupt();
    Threads.join(claiming, CLOSE_PATIENCE);
    List.copyOf(held).forEach(HeldItem::handBack);
    try {
      writer.flush();
      deletions.finish(CLOSE_PATIENCE);
      writer.flush();
      Threads.join(renewing, CLOSE_PATIENCE);
      store.leases().announce(id, null, Duration.ZERO);
    } catch (LaunchException e) {
      log.warn(
          "{} items pass to another agent only when their leases end. {}",
          held.size(),
          e.getMessage());
    } finally {
      writing.interrupt();
      List.copyOf(held).forEach(HeldItem::drop);
      lanes.values().forEach(RunnerLane::close);
      logReaders.close();
      callbacks.shutdownNow();
    }
  }
}
