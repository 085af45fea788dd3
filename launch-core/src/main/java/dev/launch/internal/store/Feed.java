package dev.launch.internal.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.Subscription;
import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.concurrent.ChangeSignal;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.item.Item;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that reads a store again after each local change, and often enough to see others'. */
public final class Feed implements Subscription {
  private static final Logger log = LoggerFactory.getLogger(Feed.class);
  private static final long POLL_NANOS = MILLISECONDS.toNanos(250);
  private static final int BATCH = 500;

  /** One look at the store. */
  public interface Read {
    void read(Feed feed) throws Exception;
  }

  private final ChangeSignal localChanges;
  private volatile boolean closed;

  private Feed(ChangeSignal localChanges) {
    this.localChanges = localChanges;
  }

  public static Feed start(String name, ChangeSignal localChanges, Read read) {
    Feed feed = new Feed(localChanges);
    Threads.start("queue-" + name, () -> feed.follow(name, read));
    return feed;
  }

  /** Tells the listener of each item that changes after this returns. */
  public static Feed ofChanges(Store store, ChangeSignal localChanges, Consumer<Item> listener) {
    String[] cursor = {store.changedSince(null).cursor()};
    return start(
        "changes",
        localChanges,
        feed -> {
          Store.Changes changes = store.changedSince(cursor[0]);
          List<String> ids = changes.ids();
          for (int from = 0; from < ids.size(); from += BATCH) {
            store
                .get(ids.subList(from, Math.min(from + BATCH, ids.size())))
                .forEach(item -> feed.tell(listener, item));
          }
          cursor[0] = changes.cursor();
        });
  }

  /** Gives the handler the ends that are kept for its name. A failed one holds up no other. */
  public static Feed ofEnds(
      Store.Ends ends, LocalChanges changes, String name, Store.Handler handler) {
    Backoff backoff = new Backoff(1000, 300_000);
    ends.addHandler(name);
    return start(
        "ends",
        changes.signal,
        feed -> {
          AtomicBoolean wasCalled = new AtomicBoolean(true);
          while (!feed.closed && wasCalled.getAndSet(false)) {
            try {
              if (ends.handleNext(
                  name,
                  (connection, item) -> {
                    wasCalled.set(true);
                    handler.handle(connection, item);
                  },
                  backoff)) {
                changes.changed(true); // it may have enqueued
              }
            } catch (Exception | Error e) {
              if (!wasCalled.get()) {
                throw e;
              }
              log.warn("The handler '{}' failed, and gets that end again later", name, e);
            }
          }
        });
  }

  private void follow(String name, Read read) {
    boolean failing = false;
    while (!closed) {
      long seen = localChanges.count();
      try {
        read.read(this);
        failing = false;
      } catch (Exception | Error e) {
        if (!failing) {
          log.warn("The queue's {} are delayed. {}", name, Failures.describe(e));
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

  private void tell(Consumer<Item> listener, Item item) {
    try {
      if (!closed) {
        listener.accept(item);
      }
    } catch (RuntimeException | Error e) {
      log.warn("A listener of the queue failed on item '{}'", item.id(), e);
    }
  }

  @Override
  public void close() {
    closed = true;
    localChanges.changed();
  }
}
