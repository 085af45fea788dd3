package dev.launch.agent.internal;

import dev.launch.agent.ItemState;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Items in this JVM alone. */
public final class MemoryStore implements Store {
  private static final class Slot {
    Row row;
    final long order;
    long dueAt = System.nanoTime();
    boolean leased;

    Slot(Row row, long order) {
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
  private long inserted;

  @Override
  public synchronized Row insert(Row row) {
    Slot slot = slots.get(row.id());
    if (slot == null) {
      slot = new Slot(row, inserted++);
      slots.put(row.id(), slot);
      open.add(slot);
    }
    return slot.row;
  }

  @Override
  public synchronized List<Row> get(Collection<String> ids) {
    return ids.stream()
        .flatMap(id -> Stream.ofNullable(slots.get(id)))
        .map(slot -> slot.row)
        .toList();
  }

  @Override
  public synchronized List<Row> claim(String queue, int max, Duration lease, boolean onlyStops) {
    long now = System.nanoTime();
    List<Slot> due =
        open.stream()
            .filter(slot -> slot.row.queue().equals(queue) && now - slot.dueAt >= 0)
            .filter(
                slot ->
                    slot.row.lease() > 0
                        || groups
                            .getOrDefault(slot.row.group(), GROUP_RUNNING)
                            .equals(GROUP_RUNNING))
            .filter(slot -> !onlyStops || slot.row.stopRequested())
            .limit(max)
            .toList();
    for (Slot slot : due) {
      slot.row =
          slot.row.with(
              ItemState.RUNNING,
              slot.row.lease() + 1,
              slot.row.stopGraceMillis(),
              slot.row.progress());
      slot.dueAt = now + lease.toNanos();
      slot.leased = true;
    }
    return due.stream().map(slot -> slot.row).toList();
  }

  private @Nullable Slot held(Row row) {
    Slot slot = slots.get(row.id());
    return slot != null && slot.leased && slot.row.lease() == row.lease() ? slot : null;
  }

  @Override
  public synchronized List<Row> renew(Collection<Row> held, Duration lease) {
    List<Slot> kept = held.stream().flatMap(row -> Stream.ofNullable(held(row))).toList();
    kept.forEach(slot -> slot.dueAt = System.nanoTime() + lease.toNanos());
    return kept.stream().map(slot -> slot.row).toList();
  }

  @Override
  public synchronized boolean save(Row row, @Nullable Duration dueAfter) {
    Slot slot = held(row);
    if (slot == null) {
      return false;
    }
    slot.row = slot.row.with(row.state(), row.lease(), slot.row.stopGraceMillis(), row.progress());
    if (dueAfter != null) {
      slot.leased = false;
      slot.dueAt =
          System.nanoTime()
              + (slot.row.stopRequested() && !row.stopRequested() ? 0 : dueAfter.toNanos());
    }
    if (row.state().isFinal()) {
      open.remove(slot);
    }
    return true;
  }

  @Override
  public synchronized void requestStop(String id, Duration grace, boolean onlyIfWaiting) {
    Slot slot = slots.get(id);
    if (slot == null || slot.row.state().isFinal() || (onlyIfWaiting && slot.row.lease() > 0)) {
      return;
    }
    Row row = slot.row;
    slot.row =
        row.with(
            row.lease() == 0 ? ItemState.STOPPED : row.state(),
            row.lease(),
            grace.toMillis(),
            row.progress());
    slot.dueAt = slot.leased ? slot.dueAt : System.nanoTime();
    if (row.lease() == 0) {
      open.remove(slot);
    }
  }

  @Override
  public synchronized boolean delete(String id) {
    Slot slot = slots.get(id);
    return slot != null && slot.row.state().isFinal() && slots.remove(id, slot);
  }

  @Override
  public synchronized String groupState(String group) {
    return groups.computeIfAbsent(group, name -> GROUP_RUNNING);
  }

  @Override
  public synchronized void changeGroup(String group, Set<String> from, String to) {
    if (from.contains(groupState(group))) {
      groups.put(group, to);
    }
  }
}
