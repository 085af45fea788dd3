package dev.launch.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.internal.format.Settings;
import dev.launch.internal.queue.Backend;
import dev.launch.internal.queue.MemoryStore;
import dev.launch.internal.queue.PostgresStore;
import dev.launch.internal.queue.Row;
import dev.launch.internal.queue.StopRequest;
import dev.launch.internal.queue.Store;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Hashes;
import dev.launch.internal.util.Require;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Named queues of specs, which {@link Agent}s run. Thread-safe. With PostgreSQL every method blocks
 * on I/O, and throws {@link LaunchException} if the database fails, or does not answer in 10 s.
 */
public final class RunQueue {
  private static final Logger log = LoggerFactory.getLogger(RunQueue.class);
  private static final long POLL_NANOS = MILLISECONDS.toNanos(250);

  static {
    Backend.readQueuesWith(queue -> queue.backend, QueueItem::new);
  }

  private final Backend backend;

  private RunQueue(Store store) {
    backend = new Backend(store);
  }

  /** Returns a queue that lives and ends with this JVM. */
  public static RunQueue inMemory() {
    return new RunQueue(new MemoryStore());
  }

  /**
   * Returns the queue in this database's current schema, making or migrating its tables. Any number
   * of JVMs may share it. Give it a connection pool.
   *
   * @throws LaunchException if the tables were made by a newer release
   */
  public static RunQueue postgres(DataSource source) {
    return new RunQueue(new PostgresStore(requireNonNull(source)));
  }

  /** Adds a spec with the default placement. See {@link #enqueue(RunSpec, Placement)}. */
  public QueueItem enqueue(RunSpec spec) {
    return enqueue(spec, Placement.defaults());
  }

  /**
   * Adds a spec. Its id, if it has one, is the item's, and adding it again gives the same item,
   * with its first placement.
   *
   * @throws LaunchException if the spec holds secret values, or its id is taken by another spec
   */
  public QueueItem enqueue(RunSpec spec, Placement placement) {
    RunSpec named =
        spec.id().isPresent()
            ? spec
            : spec.toBuilder()
                .id(requireNonNullElse(Settings.of(spec).name, "item") + "-" + Hashes.random(12))
                .build();
    QueueItem item =
        new QueueItem(
            backend.add(
                named, placement.queue(), placement.priority(), placement.runner(), "", List.of()));
    if (!item.spec().equals(named)) {
      throw Failures.idTaken(item.id());
    }
    return item;
  }

  public Optional<QueueItem> item(String id) {
    return backend.store().get(List.of(id)).stream().findAny().map(QueueItem::new);
  }

  /**
   * Blocks until the item has ended, in whichever JVM. It waits on while the database is down or
   * refuses logins.
   *
   * @throws LaunchException if there is no such item
   */
  public QueueItem await(String id, Duration timeout)
      throws InterruptedException, TimeoutException {
    long deadline = System.nanoTime() + Durations.bounded(timeout).toNanos();
    boolean failing = false;
    while (true) {
      long seen = backend.changeCount();
      String latest;
      try {
        QueueItem item = new QueueItem(existing(id));
        if (item.state().isFinal()) {
          return item;
        }
        latest = item + " has not ended";
        failing = false;
      } catch (LaunchException e) {
        if (!Failures.isInconclusive(e)) {
          throw e;
        }
        if (!failing) {
          log.warn("Still waiting for item '{}'. {}", id, e.getMessage());
        }
        latest = e.getMessage() + ". So item '" + id + "' was not seen to end";
        failing = true;
      }
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        throw new TimeoutException(latest + " after " + timeout);
      }
      backend.awaitChange(seen, Math.min(left, POLL_NANOS));
    }
  }

  /**
   * Cancels an item, with its run's own grace period, or 60 s if that is longer. See {@link
   * #cancel(String, Duration)}.
   */
  public void cancel(String id) {
    requestStop(id, StopRequest.byDefault(existing(id)));
  }

  /**
   * Cancels an item, from any JVM, without waiting for it to be {@code STOPPED}. One that no agent
   * has taken yet ends at once; otherwise its agent cancels the run. One that has ended keeps its
   * state.
   *
   * @throws LaunchException if there is no such item
   */
  public void cancel(String id, Duration gracePeriod) {
    requestStop(
        existing(id).id(), new StopRequest(Require.notNegative(gracePeriod, "gracePeriod"), false));
  }

  private void requestStop(String id, StopRequest stop) {
    backend.store().requestStop(id, stop, false);
    backend.changed();
  }

  /**
   * Forgets an item that has ended, and returns whether it did. Items are otherwise kept for ever.
   * This does not delete the item's runs, and a later item of the same id gets new ones. A trial is
   * never deleted by itself, only with its sweep.
   */
  public boolean delete(String id) {
    return backend.store().delete(requireNonNull(id));
  }

  private Row existing(String id) {
    return backend.store().get(List.of(id)).stream()
        .findAny()
        .orElseThrow(
            () ->
                new LaunchException(
                    LaunchException.Reason.NOT_FOUND, "The queue has no item '" + id + "'"));
  }
}
