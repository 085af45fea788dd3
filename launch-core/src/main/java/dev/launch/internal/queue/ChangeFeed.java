package dev.launch.internal.queue;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.Subscription;
import dev.launch.internal.util.ChangeSignal;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Threads;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells one subscriber of changed items, on a thread of its own. */
public final class ChangeFeed implements Subscription {
  private static final Logger log = LoggerFactory.getLogger(ChangeFeed.class);
  private static final long POLL_NANOS = MILLISECONDS.toNanos(250);
  private static final int BATCH = 500;

  private final Store store;
  private final ChangeSignal localChanges;
  private final Consumer<Row> listener;
  private volatile boolean closed;

  private ChangeFeed(Store store, ChangeSignal localChanges, Consumer<Row> listener) {
    this.store = store;
    this.localChanges = localChanges;
    this.listener = listener;
  }

  /** Starts one, which misses no change that is made after this returns. */
  public static Subscription start(Store store, ChangeSignal localChanges, Consumer<Row> listener) {
    ChangeFeed feed = new ChangeFeed(store, localChanges, listener);
    String mark = store.listing().changedSince(null).mark();
    Threads.start("queue-changes", () -> feed.follow(mark));
    return feed;
  }

  private void follow(String first) {
    String mark = first;
    boolean failing = false;
    while (!closed) {
      long seen = localChanges.count();
      try {
        Store.Changes changes = store.listing().changedSince(mark);
        for (int from = 0; from < changes.ids().size(); from += BATCH) {
          store
              .get(changes.ids().subList(from, Math.min(from + BATCH, changes.ids().size())))
              .forEach(this::tell);
        }
        mark = changes.mark();
        failing = false;
      } catch (RuntimeException e) {
        if (!failing) {
          log.warn("Changes of the queue are delayed. {}", Failures.describe(e));
        }
        failing = true;
      }
      try {
        localChanges.await(seen, POLL_NANOS);
      } catch (InterruptedException e) {
        return;
      }
    }
  }

  private void tell(Row row) {
    try {
      if (!closed) {
        listener.accept(row);
      }
    } catch (RuntimeException | Error e) {
      log.warn("A listener of the queue failed on item '{}'", row.id(), e);
    }
  }

  @Override
  public void close() {
    closed = true;
    localChanges.changed();
  }
}
