package dev.launch.internal.queue;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Code;
import dev.launch.agent.ItemState;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Items in this JVM alone. */
public final class MemoryStore implements Store {
  private static final class Slot {
    Row row;
    final long order;
    long dueAt;
    boolean leased;

    Slot(Row row, long order, long dueAt) {
      this.dueAt = dueAt;
      this.row = row;
      this.order = order;
    }
  }

  private final Map<String, Slot> slots = new HashMap<>();
  private final Set<Slot> open =
      new TreeSet<>(
          Comparator.<Slot>comparingLong(slot -> -(long) slot.row.priority())
              .thenComparingLong(slot -> slot.order));
  private final Map<String, String> groups = new HashMap<>();
  private final Map<String, Integer> nextGenerations = new HashMap<>();
  private final Map<List<String>, RunnerProblem> runnerProblems = new HashMap<>();
  private final Map<Code, WeakReference<Code>> codes = new WeakHashMap<>();
  private long inserted;

  private final LongSupplier nanoTime;

  private record RunnerProblem(String text, long until) {}

  public MemoryStore(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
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
      open.add(slot);
    }
    return read(slot);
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
    RunnerProblem problem = runnerProblems.get(List.of(slot.row.queue(), slot.row.runner()));
    boolean applies =
        problem != null
            && problem.until() - nanoTime.getAsLong() > 0
            && !slot.leased
            && !slot.row.state().isFinal();
    return applies ? slot.row.withRunnerProblem(requireNonNull(problem).text()) : slot.row;
  }

  @Override
  public synchronized List<Row> get(Collection<String> ids) {
    return ids.stream().flatMap(id -> Stream.ofNullable(slots.get(id))).map(this::read).toList();
  }

  @Override
  public List<Row> claim(String queue, int max, Duration lease, Set<String> exceptRunners) {
    return claimWhere(queue, max, lease, row -> !exceptRunners.contains(row.runner()));
  }

  @Override
  public List<Row> claimStopped(String queue, int max, Duration lease) {
    return claimWhere(queue, max, lease, row -> row.stop() != null);
  }

  private synchronized List<Row> claimWhere(
      String queue, int max, Duration lease, Predicate<Row> wanted) {
    long now = nanoTime.getAsLong();
    List<Slot> due =
        open.stream()
            .filter(slot -> slot.row.queue().equals(queue) && now - slot.dueAt >= 0)
            .filter(
                slot ->
                    slot.row.lease().number() > 0
                        || groups
                            .getOrDefault(slot.row.group(), GROUP_RUNNING)
                            .equals(GROUP_RUNNING))
            .filter(slot -> wanted.test(slot.row))
            .limit(max)
            .toList();
    for (Slot slot : due) {
      Lease last = slot.row.lease();
      slot.row =
          slot.row
              .with(ItemState.RUNNING, slot.row.progress())
              .withLease(new Lease(last.id(), last.generation(), last.number() + 1));
      slot.dueAt = now + lease.toNanos();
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
    slot.row = slot.row.with(row.state(), row.progress());
    if (dueAfter != null) {
      slot.leased = false;
      slot.dueAt =
          nanoTime.getAsLong()
              + (slot.row.stop() != null && row.stop() == null ? 0 : dueAfter.toNanos());
    }
    if (row.state().isFinal()) {
      open.remove(slot);
    }
    return true;
  }

  @Override
  public synchronized void requestStop(String id, StopRequest stop, boolean onlyIfWaiting) {
    Slot slot = slots.get(id);
    if (slot == null || slot.row.state().isFinal()) {
      return;
    }
    if (slot.row.lease().number() == 0) {
      slot.row = slot.row.with(ItemState.STOPPED, slot.row.progress()).withStop(stop);
      open.remove(slot);
    } else if (!onlyIfWaiting) {
      slot.row = slot.row.withStop(stop);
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
    }
    return allowed;
  }

  private void remove(Lease last) {
    slots.remove(last.id());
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
}
