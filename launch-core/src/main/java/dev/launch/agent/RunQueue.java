package dev.launch.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.agent.internal.Backend;
import dev.launch.agent.internal.MemoryStore;
import dev.launch.agent.internal.PostgresStore;
import dev.launch.agent.internal.Store;
import dev.launch.internal.Failures;
import dev.launch.internal.Hashes;
import dev.launch.internal.Require;
import dev.launch.internal.Settings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;

/**
 * Named queues of specs, which {@link Agent}s run. Thread-safe. With PostgreSQL every method blocks
 * on I/O, and throws {@link LaunchException} if the database fails.
 */
public final class RunQueue {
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
   * Returns the queue in this database's current schema, making its tables if they are not there.
   * Any number of JVMs may share it. Give it a connection pool.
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
            backend.add(named, placement.queue(), placement.priority(), placement.runner(), ""));
    if (!item.spec().equals(named)) {
      throw Failures.idTaken(item.id());
    }
    return item;
  }

  public Optional<QueueItem> item(String id) {
    return backend.store().get(List.of(id)).stream().findAny().map(QueueItem::new);
  }

  /**
   * Blocks until the item has ended, in whichever JVM.
   *
   * @throws LaunchException if there is no such item
   */
  public QueueItem await(String id, Duration timeout)
      throws InterruptedException, TimeoutException {
    long began = System.nanoTime();
    while (true) {
      long seen = backend.changeCount();
      QueueItem item = existing(id);
      long left = NANOSECONDS.convert(timeout) - (System.nanoTime() - began);
      if (item.state().isFinal()) {
        return item;
      }
      if (left <= 0) {
        throw new TimeoutException(item + " has not ended after " + timeout);
      }
      backend.awaitChange(seen, Math.min(left, POLL_NANOS));
    }
  }

  /** Cancels an item, with a grace period of 60 s. See {@link #cancel(String, Duration)}. */
  public void cancel(String id) {
    cancel(id, Duration.ofSeconds(60));
  }

  /**
   * Cancels an item, from any JVM, without waiting for it to be {@code STOPPED}. One that no agent
   * has taken yet ends at once; otherwise its agent cancels the run. One that has ended keeps its
   * state.
   *
   * @throws LaunchException if there is no such item
   */
  public void cancel(String id, Duration gracePeriod) {
    backend
        .store()
        .requestStop(existing(id).id(), Require.notNegative(gracePeriod, "gracePeriod"), false);
    backend.changed();
  }

  /**
   * Forgets an item that has ended, and returns whether there was one. Items are otherwise kept for
   * ever. Its runs stay with their runner, and a later item of the same id would find them again:
   * to run a spec anew, give it a new id.
   */
  public boolean delete(String id) {
    return backend.store().delete(requireNonNull(id));
  }

  private QueueItem existing(String id) {
    return item(id)
        .orElseThrow(
            () ->
                new LaunchException(
                    LaunchException.Reason.NOT_FOUND, "The queue has no item '" + id + "'"));
  }
}
