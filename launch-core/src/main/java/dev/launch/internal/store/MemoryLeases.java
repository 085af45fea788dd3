package dev.launch.internal.store;

import dev.launch.agent.ItemState;
import dev.launch.internal.item.Amounts;
import dev.launch.internal.item.Effect;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import dev.launch.internal.item.Sent;
import dev.launch.internal.item.StopRequest;
import dev.launch.internal.store.MemoryStore.Slot;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The leases, limits and agents of a {@link MemoryStore}. */
final class MemoryLeases implements Leases {
  private record Limit(Amounts amounts, long version) {}

  private record StoredDuty(Duty duty, String queue, long dueAt) {}

  private record Beat(Heartbeat heartbeat, Instant time, long validUntil) {}

  private final MemoryStore store;
  private final Map<String, Limit> limits = new HashMap<>();
  private final Map<String, StoredDuty> duties = new HashMap<>();
  private final Map<String, Beat> beats = new TreeMap<>();
  private long versions;

  MemoryLeases(MemoryStore store) {
    this.store = store;
  }

  private long after(Duration time) {
    return store.nanoTime.getAsLong() + time.toNanos();
  }

  private static boolean counts(Slot slot) {
    return slot.item.state() == ItemState.RUNNING || slot.item.sent() != Sent.NOT_SENT;
  }

  private Stream<Slot> startable(String queue, Runners runners) {
    return store
        .due(queue)
        .filter(
            slot -> slot.item.stop() == null && runners.usable().contains(runners.of(slot.item)));
  }

  @Override
  public Claim claim(Map<String, Integer> shares, int max, Runners runners, Duration lease) {
    synchronized (store) {
      List<Slot> chosen = new ArrayList<>();
      shares.forEach(
          (queue, share) ->
              startable(queue, runners)
                  .filter(slot -> counts(slot) || !limits.containsKey(queue))
                  .limit(Math.min(share, max - chosen.size()))
                  .forEach(chosen::add));
      store.toStop.stream()
          .filter(
              slot ->
                  shares.containsKey(slot.item.queue()) && after(Duration.ZERO) - slot.dueAt >= 0)
          .filter(
              slot ->
                  slot.item.sent() == Sent.NOT_SENT || runners.all().contains(slot.item.runner()))
          .limit(MAX_URGENT)
          .forEach(chosen::add);
      List<StoredDuty> due =
          duties.values().stream()
              .filter(
                  one ->
                      shares.containsKey(one.queue())
                          && runners.usable().contains(one.duty().runner())
                          && after(Duration.ZERO) - one.dueAt() >= 0)
              .limit(MAX_URGENT)
              .toList();
      due.forEach(one -> postpone(one.duty().run(), lease));
      List<Claimed> claimed = chosen.stream().map(slot -> lease(slot, lease)).toList();
      List<String> limited = shares.keySet().stream().filter(limits::containsKey).toList();
      return new Claim(claimed, due.stream().map(StoredDuty::duty).toList(), limited);
    }
  }

  private void postpone(String run, Duration time) {
    duties.computeIfPresent(
        run, (key, one) -> new StoredDuty(one.duty(), one.queue(), after(time)));
  }

  private Claimed lease(Slot slot, Duration lease) {
    Item was = slot.item;
    Lease next = new Lease(was.id(), was.lease().generation(), was.lease().number() + 1);
    Sent sent =
        was.sent() == Sent.NOT_SENT && !was.hasChoiceOfRunners() ? Sent.MAYBE_SENT : was.sent();
    store.set(
        slot, was.with(next, was.stored()).with(ItemState.RUNNING).with(sent, was.runner()), true);
    slot.dueAt = after(lease);
    return new Claimed(
        slot.item.with(was.sent(), was.runner()), was.stored().held(), store.stateOf(was.group()));
  }

  private Stream<Slot> held(Lease lease) {
    return store.withLease(lease).filter(slot -> slot.item.stored().held()).stream();
  }

  @Override
  public Map<Lease, Optional<StopRequest>> renew(Collection<Lease> held, Duration lease) {
    synchronized (store) {
      Map<Lease, Optional<StopRequest>> kept = new HashMap<>();
      for (Slot slot : held.stream().flatMap(this::held).toList()) {
        slot.dueAt = after(lease);
        kept.put(slot.item.lease(), Optional.ofNullable(slot.item.stop()));
      }
      return kept;
    }
  }

  @Override
  public Set<Lease> write(
      List<Write> writes, List<String> done, List<String> givenUp, Duration lease) {
    synchronized (store) {
      done.forEach(duties::remove);
      givenUp.forEach(run -> postpone(run, Duration.ZERO));
      Set<Lease> written = new HashSet<>();
      for (Write write : writes) {
        held(write.item().lease()).forEach(slot -> written.add(write(slot, write, lease)));
      }
      return written;
    }
  }

  private Lease write(Slot slot, Write write, Duration lease) {
    Item item = write.item();
    Effect.Release release = write.release();
    slot.demand =
        (write.demand() != null || item.sent() == Sent.NOT_SENT) ? write.demand() : slot.demand;
    store.set(slot, item.withStop(slot.item.stop()), release == null);
    if (release != null) {
      slot.dueAt =
          after(item.stop() == null && slot.item.stop() != null ? Duration.ZERO : release.delay());
      Effect.Deletion deletion = release.deletion();
      if (deletion != null) {
        Duty duty = new Duty(deletion.run(), deletion.runner());
        duties.put(
            duty.run(),
            new StoredDuty(
                duty, item.queue(), after(deletion.delay().isZero() ? lease : deletion.delay())));
      }
    }
    return item.lease();
  }

  @Override
  public void setLimit(String queue, @Nullable Amounts limit) {
    synchronized (store) {
      limits.compute(queue, (name, old) -> limit == null ? null : new Limit(limit, ++versions));
      store.open.forEach(slot -> slot.passedOver &= !slot.item.queue().equals(queue));
    }
  }

  @Override
  public Optional<Amounts> limit(String queue) {
    synchronized (store) {
      return Optional.ofNullable(limits.get(queue)).map(Limit::amounts);
    }
  }

  @Override
  public Optional<Line> line(String queue, Runners runners, int max) {
    synchronized (store) {
      return Optional.ofNullable(limits.get(queue))
          .map(
              limit ->
                  new Line(
                      limit.amounts(),
                      limit.version(),
                      demands(
                          store.open.stream()
                              .filter(slot -> counts(slot) && slot.item.queue().equals(queue))),
                      demands(startable(queue, runners).filter(slot -> !counts(slot)).limit(max))));
    }
  }

  private static List<Demand> demands(Stream<Slot> slots) {
    return slots
        .map(
            slot ->
                new Demand(slot.item.lease(), slot.demand, slot.demand == null ? slot.item : null))
        .toList();
  }

  @Override
  public Optional<Amounts> demand(String id) {
    synchronized (store) {
      return Optional.ofNullable(store.slots.get(id)).map(slot -> slot.demand);
    }
  }

  @Override
  public List<Claimed> admit(
      String queue,
      long version,
      Map<Lease, Amounts> demands,
      Set<Lease> tooLarge,
      List<Lease> chosen,
      Duration lease) {
    synchronized (store) {
      Limit limit = limits.get(queue);
      if (limit == null || limit.version() != version) {
        return List.of();
      }
      limits.put(queue, new Limit(limit.amounts(), ++versions));
      demands.forEach((of, demand) -> store.withLease(of).ifPresent(slot -> slot.demand = demand));
      tooLarge.forEach(
          of ->
              store
                  .withLease(of)
                  .ifPresent(slot -> slot.passedOver |= slot.item.queue().equals(queue)));
      List<Slot> due =
          store
              .due(queue)
              .filter(slot -> chosen.contains(slot.item.lease()))
              .limit(chosen.size())
              .toList();
      return due.stream().map(slot -> lease(slot, lease)).toList();
    }
  }

  @Override
  public void announce(String id, @Nullable Heartbeat heartbeat, Duration validFor) {
    synchronized (store) {
      beats.compute(
          id,
          (key, old) ->
              heartbeat == null ? null : new Beat(heartbeat, Instant.now(), after(validFor)));
    }
  }

  @Override
  public List<Announced> agents() {
    synchronized (store) {
      List<Announced> agents = new ArrayList<>();
      beats.forEach(
          (id, beat) ->
              agents.add(
                  new Announced(
                      id,
                      beat.heartbeat(),
                      beat.time(),
                      beat.validUntil() - after(Duration.ZERO) > 0)));
      return agents;
    }
  }

  List<Heartbeat> alive() {
    return agents().stream().filter(Announced::alive).map(Announced::heartbeat).toList();
  }
}
