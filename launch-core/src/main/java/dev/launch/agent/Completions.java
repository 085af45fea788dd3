package dev.launch.agent;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.internal.store.Feed;
import dev.launch.internal.store.Store;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The futures of one queue's items. One thread serves all, for as long as any is pending. */
final class Completions {
  private final RunQueue queue;

  @GuardedBy("this")
  private final Map<String, List<CompletableFuture<QueueItem>>> pending = new HashMap<>();

  /** The pending ids that have not been read yet. Of the others, only the changed are read. */
  @GuardedBy("this")
  private final Set<String> unread = new HashSet<>();

  /** The pending ids whose absence is no deletion, since their enqueue may not have committed. */
  @GuardedBy("this")
  private final Set<String> uncommitted = new HashSet<>();

  @GuardedBy("this")
  private @Nullable Feed feed;

  private volatile @Nullable String cursor;
  private volatile long allReadAt;

  Completions(RunQueue queue) {
    this.queue = queue;
  }

  synchronized CompletableFuture<QueueItem> of(String id, boolean isCommitted) {
    if (!isCommitted) {
      uncommitted.add(id);
    }
    CompletableFuture<QueueItem> future = new CompletableFuture<>();
    pending.computeIfAbsent(id, key -> new ArrayList<>()).add(future);
    unread.add(id);
    feed = feed != null ? feed : Feed.start("completions", queue.changes.signal, own -> read());
    return future;
  }

  private void read() {
    Store.Changes changes = queue.store.changedSince(cursor);
    Set<String> ids = new HashSet<>(changes.ids());
    synchronized (this) {
      // A deletion is no change, so all are read now and then.
      if (System.nanoTime() - allReadAt > SECONDS.toNanos(10)) {
        allReadAt = System.nanoTime();
        unread.addAll(pending.keySet());
      }
      ids.addAll(unread);
      ids.retainAll(pending.keySet());
    }
    Map<String, QueueItem> items = ids.isEmpty() ? Map.of() : queue.itemsById(ids);
    cursor = changes.cursor();
    complete(ids, items);
  }

  private synchronized void complete(Set<String> ids, Map<String, QueueItem> items) {
    unread.removeAll(ids);
    uncommitted.removeAll(items.keySet());
    for (String id : ids) {
      QueueItem item = items.get(id);
      if (item == null ? !uncommitted.contains(id) : item.state().isFinal()) {
        // Off this thread, since what depends on a future may block.
        requireNonNull(pending.remove(id))
            .forEach(
                future ->
                    future
                        .completeAsync(
                            () -> Optional.ofNullable(item).orElseThrow(() -> RunQueue.noItem(id)))
                        .isDone());
      }
    }
    pending.values().removeIf(futures -> futures.stream().allMatch(CompletableFuture::isDone));
    uncommitted.retainAll(pending.keySet());
    if (pending.isEmpty() && feed != null) {
      feed.close();
      feed = null;
      cursor = null;
    }
  }
}
