package dev.launch.internal.store;

import static java.util.Objects.requireNonNullElse;

import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.agent.ItemGroup;
import dev.launch.agent.ItemState;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.item.Amounts;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import dev.launch.internal.item.Sent;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Items in this JVM alone. All its parts lock on it. */
public final class MemoryStore implements Store, Store.Chunks, Store.Groups {
  /** An item with the columns that are no part of it. */
  static final class Slot {
    Item item;
    long dueAt;
    @Nullable Amounts demand;
    boolean passedOver;
    final List<Chunk> chunks = new ArrayList<>(0);

    Slot(Item item) {
      this.item = item;
    }
  }

  final LongSupplier nanoTime;
  final Map<String, Slot> slots = new HashMap<>();

  /** Those that have not ended, in the order in which they are claimed. */
  final Set<Slot> open =
      new TreeSet<>(
          Comparator.<Slot>comparingLong(slot -> -(long) slot.item.placement().priority())
              .thenComparingLong(slot -> slot.item.stored().position()));

  /** Those that have not ended, and are to be stopped. */
  final Set<Slot> toStop = new LinkedHashSet<>();

  private final NavigableMap<Long, Slot> byPosition = new TreeMap<>();
  private final NavigableMap<Long, Slot> openByPosition = new TreeMap<>();
  private final NavigableMap<Long, Slot> byVersion = new TreeMap<>();
  private final Map<String, Group> groups = new TreeMap<>();
  private final Map<String, Integer> nextGenerations = new HashMap<>();
  private final Map<Code, WeakReference<Code>> codes = new WeakHashMap<>();
  private final MemoryLeases leases = new MemoryLeases(this);
  private final MemoryEnds ends = new MemoryEnds(this);
  private long counter;

  public MemoryStore(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
  }

  @Override
  public synchronized List<Item> insert(
      List<Item> items, boolean mustMatch, @Nullable Connection transaction) {
    for (Item item : items) {
      Slot present = slots.get(item.id());
      if (mustMatch && present != null && !present.item.spec().isSameAs(item.spec())) {
        throw Failures.idTaken(item.id());
      }
    }
    if (transaction != null) {
      MemoryEnds.addOnCommit(transaction, items);
      return items.stream()
          .map(item -> slots.containsKey(item.id()) ? read(slots.get(item.id())) : item)
          .toList();
    }
    return items.stream()
        .map(item -> read(slots.computeIfAbsent(item.id(), id -> add(item))))
        .toList();
  }

  private Slot add(Item item) {
    // Keeps one copy of code that was read several times.
    Optional<Code> code =
        item.spec()
            .code()
            .map(
                own ->
                    requireNonNullElse(codes.computeIfAbsent(own, WeakReference::new).get(), own));
    RunSpec spec =
        code.map(shared -> item.spec().bare().toBuilder().code(shared).build()).orElse(null);
    Lease lease = new Lease(item.id(), nextGenerations.getOrDefault(item.id(), 0), 0);
    Item.Stored stored =
        new Item.Stored(Instant.now(), ++counter, null, Duration.ZERO, false, 0, "");
    Slot slot =
        new Slot(
            (spec == null
                    ? item
                    : Item.of(spec, item.placement(), item.group()).with(item.progress()))
                .with(lease, stored));
    slot.dueAt = nanoTime.getAsLong();
    byPosition.put(stored.position(), slot);
    set(slot, slot.item, false);
    return slot;
  }

  /** Changes a slot's item, and keeps the indexes in step. */
  void set(Slot slot, Item item, boolean held) {
    Item.Stored before = slot.item.stored();
    open.remove(slot);
    toStop.remove(slot);
    openByPosition.remove(before.position());
    byVersion.remove(before.version());
    Instant ended = item.state().isFinal() ? Instant.now() : null;
    slot.item =
        item.with(item.state())
            .with(
                item.lease(),
                new Item.Stored(
                    before.enqueued(),
                    before.position(),
                    ended,
                    Duration.ZERO,
                    held,
                    ++counter,
                    ""));
    byVersion.put(counter, slot);
    if (ended == null) {
      open.add(slot);
      if (item.stop() != null) {
        toStop.add(slot);
      }
      openByPosition.put(before.position(), slot);
    } else {
      ends.add(slot.item);
    }
  }

  private Item read(Slot slot) {
    Item item = slot.item;
    Item.Stored stored = item.stored();
    if (stored.held() || item.state().isFinal()) {
      return item;
    }
    Duration dueIn = Duration.ofNanos(Math.max(0, slot.dueAt - nanoTime.getAsLong()));
    String problem = Heartbeat.problemOf(leases.alive(), item.queue(), item.runner());
    return item.with(
        item.lease(),
        new Item.Stored(
            stored.enqueued(), stored.position(), null, dueIn, false, stored.version(), problem));
  }

  @Override
  public synchronized List<Item> get(Collection<String> ids) {
    return ids.stream().flatMap(id -> Stream.ofNullable(slots.get(id))).map(this::read).toList();
  }

  @Override
  public synchronized boolean replace(Item read, Item changed) {
    Slot slot = slots.get(read.id());
    if (slot == null || slot.item.stored().version() != read.stored().version()) {
      return false;
    }
    if (!read.stored().held() && (read.state().isFinal() || changed.stop() != null)) {
      slot.dueAt = nanoTime.getAsLong();
    }
    slot.demand = changed.sent() == Sent.NOT_SENT ? null : slot.demand;
    slot.passedOver = false;
    set(slot, changed, read.stored().held());
    return true;
  }

  @Override
  public synchronized boolean delete(String id) {
    Slot slot = slots.get(id);
    return slot != null
        && slot.item.state().isFinal()
        && slot.item.group().isEmpty()
        && remove(slot.item);
  }

  private boolean remove(Item item) {
    byPosition.remove(item.stored().position());
    byVersion.remove(item.stored().version());
    if (item.lease().number() > 0) {
      nextGenerations.put(item.id(), item.lease().generation() + 1);
    }
    return slots.remove(item.id()) != null;
  }

  @Override
  public synchronized List<Item> page(Filter filter) {
    NavigableMap<Long, Slot> all = filter.wantsOnlyOpen() ? openByPosition : byPosition;
    NavigableMap<Long, Slot> ordered = filter.newestFirst() ? all.descendingMap() : all;
    Item.Stored after = filter.after();
    List<Item> page = new ArrayList<>();
    // Not a stream, which would first count the whole of a map's tail.
    for (Slot slot :
        (after == null ? ordered : ordered.tailMap(after.position(), false)).values()) {
      if (filter.matches(slot.item) && page.add(read(slot)) && page.size() == filter.pageSize()) {
        break;
      }
    }
    return page;
  }

  @Override
  public synchronized Map<String, Map<ItemState, Long>> counts(Filter filter) {
    return (filter.wantsOnlyOpen() ? openByPosition : byPosition)
        .values().stream()
            .map(slot -> slot.item)
            .filter(filter::matches)
            .collect(
                Collectors.groupingBy(
                    Item::queue,
                    TreeMap::new,
                    Collectors.groupingBy(Item::state, TreeMap::new, Collectors.counting())));
  }

  /** Returns the items of a queue that an agent may take now, in order. */
  Stream<Slot> due(String queue) {
    long now = nanoTime.getAsLong();
    return open.stream()
        .filter(
            slot -> !slot.passedOver && slot.item.queue().equals(queue) && now - slot.dueAt >= 0)
        .filter(
            slot ->
                slot.item.lease().number() > 0
                    || stateOf(slot.item.group()) == ItemGroup.State.RUNNING);
  }

  ItemGroup.State stateOf(String group) {
    return get(group).map(Group::state).orElse(ItemGroup.State.RUNNING);
  }

  @Override
  public synchronized long countAhead(Item item) {
    int priority = item.placement().priority();
    return due(item.queue())
        .map(slot -> slot.item)
        .takeWhile(
            other ->
                other.placement().priority() > priority
                    || (other.placement().priority() == priority
                        && other.stored().position() < item.stored().position()))
        .filter(other -> other.state() == ItemState.WAITING)
        .count();
  }

  @Override
  public synchronized Changes changedSince(@Nullable String cursor) {
    Collection<Slot> changed =
        byVersion.tailMap(cursor == null ? counter : Long.parseLong(cursor), false).values();
    return new Changes(
        changed.stream().map(slot -> slot.item.id()).toList(), Long.toString(counter));
  }

  @Override
  public Leases leases() {
    return leases;
  }

  @Override
  public Ends ends() {
    return ends;
  }

  @Override
  public Groups groups() {
    return this;
  }

  @Override
  public synchronized void add(String name) {
    groups.putIfAbsent(name, new Group(ItemGroup.State.RUNNING, ""));
  }

  @Override
  public synchronized List<String> names() {
    return List.copyOf(groups.keySet());
  }

  @Override
  public synchronized Optional<Group> get(String name) {
    return Optional.ofNullable(groups.get(name));
  }

  @Override
  public synchronized boolean replace(String name, Group read, Group changed) {
    return groups.replace(name, read, changed);
  }

  @Override
  public synchronized boolean deleteWithItems(String name) {
    List<Item> items =
        slots.values().stream()
            .map(slot -> slot.item)
            .filter(item -> item.group().equals(name))
            .toList();
    boolean hasEnded =
        stateOf(name) != ItemGroup.State.RUNNING && stateOf(name) != ItemGroup.State.PAUSED;
    if (!hasEnded || !items.stream().allMatch(item -> item.state().isFinal())) {
      return false;
    }
    items.forEach(this::remove);
    return groups.remove(name) != null;
  }

  @Override
  public Chunks metrics() {
    return this;
  }

  Optional<Slot> withLease(Lease lease) {
    return Optional.ofNullable(slots.get(lease.id()))
        .filter(slot -> slot.item.lease().equals(lease));
  }

  @Override
  public synchronized boolean append(Lease lease, int attempt, String json) {
    return withLease(lease)
        .map(slot -> slot.chunks.add(new Chunk(attempt, ++counter, json)))
        .orElse(false);
  }

  @Override
  public synchronized List<Chunk> chunks(String id, int attempt) {
    return Stream.ofNullable(slots.get(id))
        .flatMap(slot -> slot.chunks.stream())
        .filter(chunk -> attempt == 0 || chunk.attempt() == attempt)
        .toList();
  }

  @Override
  public synchronized void compact(Lease lease, Chunk last) {
    withLease(lease)
        .ifPresent(
            slot -> {
              slot.chunks.removeIf(
                  chunk -> chunk.attempt() == last.attempt() && chunk.number() < last.number());
              slot.chunks.replaceAll(chunk -> chunk.number() == last.number() ? last : chunk);
            });
  }
}
