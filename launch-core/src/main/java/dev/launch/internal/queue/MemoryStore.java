package dev.launch.internal.queue;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Code;
import dev.launch.agent.ItemState;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Items in this JVM alone. */
public final class MemoryStore implements Store, Store.Listing, Store.Limits, Store.Chunks {
  private static final class Slot {
    Row row;
    final long order;
    long dueAt;
    boolean leased;
    long change;
    @Nullable String demand;
    final List<Chunk> chunks = new ArrayList<>();

    boolean counts() {
      return row.state() == ItemState.RUNNING || row.saved().mayRun();
    }

    Slot(Row row, long order, long dueAt) {
      this.dueAt = dueAt;
      this.row = row;
      this.order = order;
    }
  }

  private final Map<String, Slot> slots = new HashMap<>();
  private final Set<Slot> open =
      new TreeSet<>(
          Comparator.<Slot>comparingLong(slot -> -(long) slot.row.placement().priority())
              .thenComparingLong(slot -> slot.order));
  private final NavigableMap<Long, Slot> byOrder = new TreeMap<>();
  private final NavigableMap<Long, Slot> openByOrder = new TreeMap<>();
  private final NavigableMap<Long, Slot> byChange = new TreeMap<>();
  private final Map<String, String> groups = new TreeMap<>();
  private final Map<String, String> descriptions = new HashMap<>();
  private final Map<String, StoredLimit> limits = new HashMap<>();
  private final MemoryAgents agents;
  private final Map<String, Integer> nextGenerations = new HashMap<>();
  private final Map<List<String>, RunnerProblem> runnerProblems = new HashMap<>();
  private final Map<Code, WeakReference<Code>> codes = new WeakHashMap<>();
  private long inserted;
  private long changes;

  private final LongSupplier nanoTime;

  private record RunnerProblem(String text, long until) {}

  public MemoryStore(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    agents = new MemoryAgents(nanoTime);
  }

  @Override
  public synchronized Row insert(Row row) {
    Slot slot = slots.get(row.id());
    if (slot == null) {
      slot =
          new Slot(
              shareCode(row)
                  .withLease(new Lease(row.id(), nextGenerations.getOrDefault(row.id(), 0), 0)),
              inserted++,
              nanoTime.getAsLong());
      slots.put(row.id(), slot);
      byOrder.put(slot.order, slot);
      set(
          slot,
          slot.row.withTimes(new Row.Times(Instant.now(), slot.order, null, Duration.ZERO), ""));
    }
    return read(slot);
  }

  /** Changes a slot's row, and keeps the indexes in step. */
  private void set(Slot slot, Row row) {
    open.remove(slot);
    openByOrder.remove(slot.order);
    byChange.remove(slot.change);
    slot.row =
        row.withTimes(
            new Row.Times(
                row.times().enqueued(),
                slot.order,
                row.state().isFinal() ? Instant.now() : null,
                Duration.ZERO),
            "");
    slot.change = ++changes;
    byChange.put(slot.change, slot);
    if (!row.state().isFinal()) {
      open.add(slot);
      openByOrder.put(slot.order, slot);
    }
  }

  /** Keeps one copy of code that was read several times. */
  private Row shareCode(Row row) {
    Code own = row.code();
    return own == null
        ? row
        : row.withCode(
            requireNonNullElse(codes.computeIfAbsent(own, WeakReference::new).get(), own));
  }

  private Row read(Slot slot) {
    if (slot.leased || slot.row.state().isFinal()) {
      return slot.row;
    }
    long now = nanoTime.getAsLong();
    RunnerProblem problem =
        runnerProblems.get(List.of(slot.row.queue(), slot.row.saved().runner()));
    return slot.row.withTimes(
        new Row.Times(
            slot.row.times().enqueued(),
            slot.order,
            null,
            Duration.ofNanos(Math.max(0, slot.dueAt - now))),
        problem != null && problem.until() - now > 0 ? problem.text() : "");
  }

  @Override
  public synchronized List<Row> get(Collection<String> ids) {
    return ids.stream().flatMap(id -> Stream.ofNullable(slots.get(id))).map(this::read).toList();
  }

  @Override
  public synchronized List<Row> claim(String queue, int max, Duration lease, RunnerStates runners) {
    return limits.containsKey(queue)
        ? List.of()
        : claimWhere(queue, max, lease, slot -> runners.allows(slot.row));
  }

  @Override
  public List<Row> claimStopped(String queue, int max, Duration lease) {
    return claimWhere(queue, max, lease, slot -> slot.row.stop() != null);
  }

  private Stream<Slot> due(String queue) {
    long now = nanoTime.getAsLong();
    return open.stream()
        .filter(slot -> slot.row.queue().equals(queue) && now - slot.dueAt >= 0)
        .filter(
            slot ->
                slot.row.lease().number() > 0
                    || groups.getOrDefault(slot.row.group(), GROUP_RUNNING).equals(GROUP_RUNNING));
  }

  private synchronized List<Row> claimWhere(
      String queue, int max, Duration lease, Predicate<Slot> wanted) {
    List<Slot> due = due(queue).filter(wanted).limit(max).toList();
    for (Slot slot : due) {
      Lease last = slot.row.lease();
      set(
          slot,
          slot.row
              .with(ItemState.RUNNING, slot.row.saved())
              .withLease(new Lease(last.id(), last.generation(), last.number() + 1)));
      slot.dueAt = nanoTime.getAsLong() + lease.toNanos();
      slot.leased = true;
    }
    return due.stream().map(slot -> slot.row).toList();
  }

  private @Nullable Slot held(Lease lease) {
    Slot slot = slots.get(lease.id());
    return slot != null && slot.leased && slot.row.lease().equals(lease) ? slot : null;
  }

  @Override
  public synchronized Map<Lease, Optional<StopRequest>> renew(
      Collection<Lease> held, Duration lease) {
    List<Slot> kept = held.stream().flatMap(one -> Stream.ofNullable(held(one))).toList();
    kept.forEach(slot -> slot.dueAt = nanoTime.getAsLong() + lease.toNanos());
    return kept.stream()
        .collect(
            Collectors.toMap(
                slot -> slot.row.lease(), slot -> Optional.ofNullable(slot.row.stop())));
  }

  @Override
  public synchronized boolean save(Row row, @Nullable Duration dueAfter) {
    Slot slot = held(row.lease());
    if (slot == null) {
      return false;
    }
    set(slot, slot.row.with(row.state(), row.saved()));
    if (dueAfter != null) {
      slot.leased = false;
      slot.demand = row.saved().mayRun() ? slot.demand : null;
      slot.dueAt =
          nanoTime.getAsLong()
              + (slot.row.stop() != null && row.stop() == null ? 0 : dueAfter.toNanos());
    }

    return true;
  }

  @Override
  public synchronized boolean replace(Row read, Row changed) {
    Slot slot = slots.get(read.id());
    if (slot == null
        || slot.leased
        || !slot.row.lease().equals(read.lease())
        || slot.row.state() != read.state()) {
      return false;
    }
    boolean ended = slot.row.state().isFinal();
    slot.dueAt = ended ? nanoTime.getAsLong() : slot.dueAt;
    slot.demand = null;
    set(slot, changed.withStop(ended ? null : slot.row.stop()));
    return true;
  }

  @Override
  public synchronized void requestStop(String id, StopRequest stop, boolean onlyIfWaiting) {
    Slot slot = slots.get(id);
    if (slot == null || slot.row.state().isFinal()) {
      return;
    }
    if (slot.row.lease().number() == 0) {
      set(slot, slot.row.with(ItemState.STOPPED, slot.row.saved()).withStop(stop));
    } else if (!onlyIfWaiting) {
      StopRequest earlier = slot.row.stop();
      set(
          slot,
          slot.row.withStop(
              earlier == null || earlier.reason().isEmpty()
                  ? stop
                  : new StopRequest(stop.grace(), stop.isMinimum(), earlier.reason())));
      slot.dueAt = slot.leased ? slot.dueAt : nanoTime.getAsLong();
    }
  }

  @Override
  public synchronized boolean delete(String id) {
    Slot slot = slots.get(id);
    boolean allowed = slot != null && slot.row.state().isFinal() && slot.row.group().isEmpty();
    if (allowed) {
      remove(requireNonNull(slot).row.lease());
    }
    return allowed;
  }

  @Override
  public synchronized boolean deleteGroup(String group) {
    List<Row> rows =
        slots.values().stream()
            .map(slot -> slot.row)
            .filter(row -> row.group().equals(group))
            .toList();
    boolean allowed =
        !Set.of(GROUP_RUNNING, GROUP_PAUSED).contains(groups.getOrDefault(group, GROUP_RUNNING))
            && rows.stream().allMatch(row -> row.state().isFinal());
    if (allowed) {
      rows.forEach(row -> remove(row.lease()));
      groups.remove(group);
      descriptions.remove(group);
    }
    return allowed;
  }

  private void remove(Lease last) {
    Slot slot = requireNonNull(slots.remove(last.id()));
    byOrder.remove(slot.order);
    byChange.remove(slot.change);
    if (last.number() > 0) {
      nextGenerations.put(last.id(), last.generation() + 1);
    }
  }

  @Override
  public synchronized void setRunnerProblem(
      String queue, String runner, String problem, Duration validFor) {
    runnerProblems.put(
        List.of(queue, runner),
        new RunnerProblem(problem, nanoTime.getAsLong() + validFor.toNanos()));
  }

  @Override
  public synchronized void addGroup(String group) {
    groups.putIfAbsent(group, GROUP_RUNNING);
  }

  @Override
  public synchronized Optional<String> groupState(String group) {
    return Optional.ofNullable(groups.get(group));
  }

  @Override
  public synchronized void changeGroup(String group, Set<String> from, String to) {
    if (groupState(group).filter(from::contains).isPresent()) {
      groups.put(group, to);
    }
  }

  @Override
  public synchronized List<String> groups() {
    return List.copyOf(groups.keySet());
  }

  @Override
  public synchronized String groupDescription(String group) {
    return descriptions.getOrDefault(group, "");
  }

  @Override
  public synchronized boolean describeGroup(String group, String expected, String description) {
    boolean unchanged = groups.containsKey(group) && groupDescription(group).equals(expected);
    if (unchanged) {
      descriptions.put(group, description);
    }
    return unchanged;
  }

  @Override
  public Agents agents() {
    return agents;
  }

  @Override
  public Listing listing() {
    return this;
  }

  @Override
  public synchronized List<Row> page(Filter filter) {
    NavigableMap<Long, Slot> all = filter.wantsOnlyOpen() ? openByOrder : byOrder;
    NavigableMap<Long, Slot> ordered = filter.newestFirst() ? all.descendingMap() : all;
    Row.Times after = filter.after();
    List<Row> page = new ArrayList<>();
    // Not a stream, which would first count the whole of a map's tail.
    for (Slot slot :
        (after == null ? ordered : ordered.tailMap(after.position(), false)).values()) {
      if (page.size() == filter.pageSize()) {
        break;
      }
      if (filter.matches(slot.row)) {
        page.add(read(slot));
      }
    }
    return page;
  }

  @Override
  public synchronized Map<String, Map<ItemState, Long>> counts(Filter filter) {
    Map<String, Map<ItemState, Long>> counts = new TreeMap<>();
    (filter.wantsOnlyOpen() ? openByOrder : byOrder)
        .values().stream()
            .map(slot -> slot.row)
            .filter(filter::matches)
            .forEach(
                row ->
                    counts
                        .computeIfAbsent(row.queue(), queue -> new EnumMap<>(ItemState.class))
                        .merge(row.state(), 1L, Long::sum));
    return counts;
  }

  @Override
  public synchronized long countAhead(Row row) {
    int priority = row.placement().priority();
    return due(row.queue())
        .filter(
            slot ->
                slot.row.state() == ItemState.WAITING
                    && (slot.row.placement().priority() > priority
                        || (slot.row.placement().priority() == priority
                            && slot.order < row.times().position())))
        .count();
  }

  @Override
  public synchronized Changes changedSince(@Nullable String mark) {
    return new Changes(
        byChange.tailMap(mark == null ? changes : Long.parseLong(mark), false).values().stream()
            .map(slot -> slot.row.id())
            .toList(),
        Long.toString(changes));
  }

  @Override
  public Limits limits() {
    return this;
  }

  @Override
  public synchronized void setLimit(String queue, @Nullable String limit) {
    limits.compute(queue, (name, old) -> limit == null ? null : new StoredLimit(limit, ++changes));
  }

  @Override
  public synchronized Optional<StoredLimit> limit(String queue) {
    return Optional.ofNullable(limits.get(queue));
  }

  @Override
  public synchronized List<Demand> counted(String queue) {
    return open.stream()
        .filter(slot -> slot.counts() && slot.row.queue().equals(queue))
        .map(MemoryStore::demandOf)
        .toList();
  }

  private static Demand demandOf(Slot slot) {
    return new Demand(slot.row.lease(), slot.counts(), slot.demand);
  }

  @Override
  public synchronized Demand demand(Lease lease) {
    Slot slot = slots.get(lease.id());
    return slot == null ? new Demand(lease, false, null) : demandOf(slot);
  }

  @Override
  public List<Row> claimCounted(String queue, int max, Duration lease, RunnerStates runners) {
    return claimWhere(queue, max, lease, slot -> slot.counts() && runners.allows(slot.row));
  }

  @Override
  public synchronized List<Demand> nextInLine(
      String queue, RunnerStates runners, int skip, int max) {
    return due(queue)
        .filter(slot -> !slot.counts() && slot.row.stop() == null && runners.allows(slot.row))
        .skip(skip)
        .limit(max)
        .map(MemoryStore::demandOf)
        .toList();
  }

  @Override
  public synchronized void setDemand(Demand demand) {
    withLease(demand.lease())
        .filter(slot -> slot.counts() || !demand.counted())
        .ifPresent(slot -> slot.demand = demand.json());
  }

  private Optional<Slot> withLease(Lease lease) {
    return Optional.ofNullable(slots.get(lease.id()))
        .filter(slot -> slot.row.lease().equals(lease));
  }

  @Override
  public synchronized List<Row> admit(
      String queue, long version, List<Lease> items, Duration lease) {
    StoredLimit limit = limits.get(queue);
    if (limit == null || limit.version() != version) {
      return List.of();
    }
    setLimit(queue, limit.json());
    return claimWhere(queue, items.size(), lease, slot -> items.contains(slot.row.lease()));
  }

  @Override
  public Chunks metrics() {
    return this;
  }

  @Override
  public synchronized boolean append(Lease lease, int attempt, String json) {
    return withLease(lease)
        .map(slot -> slot.chunks.add(new Chunk(attempt, ++changes, json)))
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
