package dev.launch.internal.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.internal.item.Lease;
import dev.launch.internal.store.Leases;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Stores the changes of an agent's items in batches, on a thread of its own. */
final class Writer {
  private static final int MAX_BATCH = 256;

  /** A write that is due waits this long for others. */
  private static final long LINGER_NANOS = MILLISECONDS.toNanos(4);

  private final Worker worker;
  private final Outage outage = new Outage("store its items");
  private final Object writing = new Object();

  /** When each changed item is due, by {@link System#nanoTime}. */
  @GuardedBy("this")
  private final Map<HeldItem, Long> changed = new LinkedHashMap<>();

  /** Runs that were to be deleted, and whether they have been. */
  @GuardedBy("this")
  private final Map<String, Boolean> duties = new HashMap<>();

  @GuardedBy("this")
  private @Nullable Long wakeAt;

  Writer(Worker worker) {
    this.worker = worker;
  }

  synchronized void save(HeldItem item, Duration delay) {
    long dueAt = System.nanoTime() + delay.toNanos();
    changed.merge(item, dueAt, Writer::earlier);
    wakeBy(dueAt);
  }

  synchronized void dutyEnded(String run, boolean isDone) {
    duties.put(run, isDone);
    wakeBy(System.nanoTime() + worker.settings.pollInterval().toNanos());
  }

  private static long earlier(long one, long other) {
    return one - other < 0 ? one : other;
  }

  @GuardedBy("this")
  private void wakeBy(long dueAt) {
    if (wakeAt == null || dueAt + LINGER_NANOS - wakeAt < 0) {
      wakeAt = dueAt + LINGER_NANOS;
      notifyAll();
    }
  }

  private synchronized void awaitDue() throws InterruptedException {
    while (wakeAt == null || wakeAt - System.nanoTime() > 0) {
      NANOSECONDS.timedWait(this, wakeAt == null ? Long.MAX_VALUE : wakeAt - System.nanoTime());
    }
  }

  void run() throws InterruptedException {
    while (true) {
      awaitDue();
      if (!outage.survive(() -> writeBatch(false))) {
        NANOSECONDS.sleep(worker.settings.pollInterval().toNanos());
      }
    }
  }

  /** Writes everything now, on the caller's thread. */
  void flush() {
    boolean wroteSome = true;
    while (wroteSome) {
      wroteSome = writeBatch(true);
    }
  }

  private boolean writeBatch(boolean all) {
    synchronized (writing) {
      List<HeldItem> items;
      Map<String, Boolean> ended;
      synchronized (this) {
        long now = System.nanoTime();
        items =
            changed.entrySet().stream()
                .filter(entry -> all || entry.getValue() - now <= 0)
                .limit(MAX_BATCH)
                .map(Map.Entry::getKey)
                .toList();
        items.forEach(changed::remove);
        ended = Map.copyOf(duties);
        duties.clear();
        wakeAt =
            changed.values().stream()
                .reduce(Writer::earlier)
                .map(dueAt -> dueAt + LINGER_NANOS)
                .orElse(null);
      }
      if (items.isEmpty() && ended.isEmpty()) {
        return false;
      }
      try {
        write(items, ended);
        return true;
      } catch (RuntimeException | Error e) {
        items.forEach(item -> save(item, Duration.ZERO));
        ended.forEach(this::dutyEnded);
        throw e;
      }
    }
  }

  private void write(List<HeldItem> items, Map<String, Boolean> ended) {
    List<Leases.Write> writes = items.stream().map(HeldItem::toWrite).toList();
    Map<Boolean, List<String>> byOutcome =
        ended.keySet().stream()
            .collect(Collectors.partitioningBy(run -> ended.getOrDefault(run, false)));
    Set<Lease> written =
        worker
            .store
            .leases()
            .write(
                writes,
                byOutcome.getOrDefault(true, List.of()),
                byOutcome.getOrDefault(false, List.of()),
                worker.settings.lease());
    for (int index = 0; index < items.size(); index++) {
      if (written.contains(items.get(index).lease)) {
        items.get(index).written(writes.get(index));
      } else {
        items.get(index).lost();
      }
    }
    boolean mayBeClaimed =
        writes.stream()
            .anyMatch(write -> write.release() != null && !write.item().state().isFinal());
    worker.changes.changed(mayBeClaimed);
  }
}
