package dev.launch.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.internal.code.Sizes;
import dev.launch.internal.queue.Lease;
import dev.launch.internal.queue.ManifestSecrets;
import dev.launch.internal.queue.MemoryStore;
import dev.launch.internal.queue.PostgresStore;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.Row;
import dev.launch.internal.queue.StopRequest;
import dev.launch.internal.queue.Store;
import dev.launch.internal.util.ChangeSignal;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Hashes;
import dev.launch.internal.util.Require;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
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

  private static final long MAX_CODE_BYTES = 16 << 20;

  final Store store;
  final ChangeSignal changes = new ChangeSignal();

  /** The clock of this queue's agents, in which tests put their own. */
  final LongSupplier nanoTime;

  RunQueue(Store store, LongSupplier nanoTime) {
    this.store = store;
    this.nanoTime = nanoTime;
  }

  /** Returns a queue that lives and ends with this JVM. */
  public static RunQueue inMemory() {
    return new RunQueue(new MemoryStore(System::nanoTime), System::nanoTime);
  }

  /**
   * Returns the queue in this database's current schema, making or migrating its tables. Any number
   * of JVMs may share it. Give it a connection pool.
   *
   * @throws LaunchException if the tables were made by a newer release
   */
  public static RunQueue postgres(DataSource source) {
    return new RunQueue(new PostgresStore(requireNonNull(source)), System::nanoTime);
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
    RunSpec named = withId(spec);
    QueueItem item = add(named, placement, "", List.of());
    if (!item.spec().equals(named)) {
      throw Failures.idTaken(item.id());
    }
    return item;
  }

  static RunSpec withId(RunSpec spec) {
    return spec.id().isPresent()
        ? spec
        : spec.toBuilder().id(spec.name().orElse("item") + "-" + Hashes.random(12)).build();
  }

  /** Stores a spec unless its id is there, and returns what is stored under that id. */
  QueueItem add(RunSpec spec, Placement placement, String group, List<String> warnings) {
    if (spec.hasSecretValues() || ManifestSecrets.arePresent(spec)) {
      throw Failures.invalid(
          "A queue stores no secret values: use envFromSecret and pullSecret, and no Secret in the manifest");
    }
    String id = spec.id().orElseThrow();
    if (id.getBytes(UTF_8).length > 1024 || id.indexOf(0) >= 0) {
      throw Failures.invalid("An item's id may have 1024 bytes at most, and no NUL character");
    }
    spec.code()
        .filter(code -> code.size() > MAX_CODE_BYTES)
        .ifPresent(
            code -> {
              throw Failures.invalid(
                  "A queue stores code of 16 MiB at most. Put more into an image with ImageBuilder. "
                      + Sizes.largestParts(code));
            });
    Progress progress = new Progress();
    warnings.forEach(progress::warn);
    Row stored =
        store.insert(
            new Row(
                new Lease(id, 0, 0),
                placement.queue(),
                placement.priority(),
                placement.runner(),
                group,
                spec.withoutCode().toJson(),
                spec.code().orElse(null),
                ItemState.WAITING,
                null,
                progress.toJson(),
                ""));
    changes.changed();
    return new QueueItem(stored);
  }

  public Optional<QueueItem> item(String id) {
    return store.get(List.of(id)).stream().findAny().map(QueueItem::new);
  }

  /** Reads several items at once, and returns those that exist, by id. */
  public Map<String, QueueItem> itemsById(Collection<String> ids) {
    return store.get(ids).stream()
        .collect(Collectors.toUnmodifiableMap(Row::id, QueueItem::new, (one, same) -> one));
  }

  /** Returns the group of this name, which need not exist yet. Does no I/O. */
  public ItemGroup group(String name) {
    return new ItemGroup(this, Require.text(name, "name"));
  }

  /**
   * Returns a count that rises when an item or a group is changed through this object or its
   * agents. Does no I/O.
   */
  public long localChangeCount() {
    return changes.count();
  }

  /**
   * Blocks until {@link #localChangeCount} is no longer {@code seen}, or the timeout has passed.
   * Use it between two reads of the queue: changes in this JVM are then seen at once, and those of
   * others after the timeout.
   */
  public void awaitLocalChange(long seen, Duration timeout) throws InterruptedException {
    changes.await(seen, Durations.bounded(timeout).toNanos());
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
      long seen = changes.count();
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
      changes.await(seen, Math.min(left, POLL_NANOS));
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

  /**
   * Cancels an item only if no agent has taken it yet.
   *
   * @throws LaunchException if there is no such item
   */
  public void cancelIfNotTaken(String id) {
    Row row = existing(id);
    if (row.lease().number() == 0) {
      store.requestStop(id, StopRequest.byDefault(row), true);
      changes.changed();
    }
  }

  private void requestStop(String id, StopRequest stop) {
    store.requestStop(id, stop, false);
    changes.changed();
  }

  /**
   * Forgets an item that has ended, and returns whether it did. Items are otherwise kept for ever.
   * This does not delete the item's runs, and a later item of the same id gets new ones. An item of
   * a group, as a sweep's trial is, is deleted only with its group.
   */
  public boolean delete(String id) {
    return store.delete(requireNonNull(id));
  }

  private Row existing(String id) {
    return store.get(List.of(id)).stream()
        .findAny()
        .orElseThrow(
            () ->
                new LaunchException(
                    LaunchException.Reason.NOT_FOUND, "The queue has no item '" + id + "'"));
  }
}
