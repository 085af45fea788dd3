package dev.launch.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.LaunchException;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.Subscription;
import dev.launch.internal.code.CodeArchives;
import dev.launch.internal.collect.MetricChunks;
import dev.launch.internal.format.ManifestSecrets;
import dev.launch.internal.queue.Admission;
import dev.launch.internal.queue.ChangeFeed;
import dev.launch.internal.queue.Edits;
import dev.launch.internal.queue.Lease;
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
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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

  private static final int MAX_REASON_CHARS = 4096;

  final Store store;
  private final CodeArchives archives = new CodeArchives();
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

  static void refuseSecrets(RunSpec spec) {
    if (spec.hasSecretValues() || ManifestSecrets.arePresent(spec)) {
      throw Failures.invalid(
          "A queue stores no secret values: use envFromSecret and pullSecret, and no Secret in the manifest");
    }
  }

  /** Stores a spec unless its id is there, and returns what is stored under that id. */
  QueueItem add(RunSpec spec, Placement placement, String group, List<String> warnings) {
    refuseSecrets(spec);
    String id = spec.id().orElseThrow();
    if (id.getBytes(UTF_8).length > 1024 || id.indexOf(0) >= 0) {
      throw Failures.invalid("An item's id may have 1024 bytes at most, and no NUL character");
    }
    // Refuses code that is too large even when it is compressed.
    spec.code().filter(code -> code.size() > CodeArchives.MAX_BYTES).ifPresent(archives::of);
    Progress progress = new Progress();
    warnings.forEach(progress::warn);
    Row stored =
        store.insert(
            new Row(
                new Lease(id, 0, 0),
                placement,
                group,
                spec.withoutCode().toJson(),
                spec.code().orElse(null),
                ItemState.WAITING,
                null,
                new Row.Saved(progress.toJson(), "", placement.runner(), false),
                Row.Times.UNSTORED,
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

  /**
   * Returns one page of the items that match. Ask for the next with {@link ItemQuery#after}, until
   * one is empty.
   */
  public List<QueueItem> items(ItemQuery query) {
    return store.listing().page(query.toFilter()).stream().map(QueueItem::new).toList();
  }

  /** Returns every item that matches, reading a page at a time. */
  private Stream<QueueItem> everyItem(ItemQuery query) {
    return Stream.iterate(
            items(query),
            page -> !page.isEmpty(),
            page -> items(query.after(page.get(page.size() - 1))))
        .flatMap(List::stream);
  }

  /**
   * Counts the items that match, by queue and state. It leaves out counts of 0, and takes longer
   * the more items match.
   */
  public Map<String, Map<ItemState, Long>> counts(ItemQuery query) {
    return store.listing().counts(query.toFilter());
  }

  /**
   * Calls the listener with each item that is added or changed from now on, in any JVM. Changes
   * that come close together may give one call, with the latest. Deletions give none. The
   * subscription has a thread of its own, and outlasts an outage of the database.
   */
  public Subscription subscribe(Consumer<QueueItem> listener) {
    requireNonNull(listener);
    return ChangeFeed.start(store, changes, row -> listener.accept(new QueueItem(row)));
  }

  /**
   * Returns what an item waits for, or nothing unless it is {@code WAITING}.
   *
   * @throws LaunchException if there is no such item
   */
  public Optional<WaitReason> waitReason(String id) {
    return Optional.of(existing(id))
        .filter(row -> row.state() == ItemState.WAITING)
        .map(row -> WaitReason.of(store, new QueueItem(row)));
  }

  /**
   * Returns the agents that are alive, and those that died within the last day. One that was closed
   * is not among them.
   */
  public List<AgentInfo> agents() {
    return store.agents().list().stream().map(AgentInfo::new).toList();
  }

  /**
   * Returns what all of an item's attempts have reported so far. In each metric, a later attempt
   * replaces the earlier ones from its first step on.
   *
   * @throws LaunchException if there is no such item
   */
  public Metrics metrics(String id) {
    return MetricChunks.merge(chunks(id, 0));
  }

  /** As {@link #metrics(String)}, for one attempt. */
  public Metrics metrics(String id, int attempt) {
    return MetricChunks.read(chunks(id, Require.atLeast(1, attempt, "attempt")));
  }

  private List<Store.Chunk> chunks(String id, int attempt) {
    List<Store.Chunk> chunks = store.metrics().chunks(id, attempt);
    if (chunks.isEmpty()) {
      existing(id);
    }
    return chunks;
  }

  /** Adds up what the items that match asked for, from one time until before another. */
  public ResourceHours usage(ItemQuery query, Instant from, Instant to) {
    return usage(query, from, to, item -> "").getOrDefault("", new ResourceHours(from, to));
  }

  /** As {@link #usage(ItemQuery, Instant, Instant)}, by the queue that each item is in now. */
  public Map<String, ResourceHours> usageByQueue(ItemQuery query, Instant from, Instant to) {
    return usage(query, from, to, item -> item.placement().queue());
  }

  /**
   * As {@link #usage(ItemQuery, Instant, Instant)}, by the value of a label. Items without it count
   * under the empty text.
   */
  public Map<String, ResourceHours> usageByLabel(
      String key, ItemQuery query, Instant from, Instant to) {
    return usage(query, from, to, item -> item.spec().labels().getOrDefault(key, ""));
  }

  private Map<String, ResourceHours> usage(
      ItemQuery query, Instant from, Instant to, Function<QueueItem, String> key) {
    Map<String, ResourceHours> usage = new TreeMap<>();
    everyItem(query.openWithin(from, to))
        .forEach(
            item ->
                usage
                    .computeIfAbsent(key.apply(item), any -> new ResourceHours(from, to))
                    .add(item));
    return Collections.unmodifiableMap(usage);
  }

  /**
   * Caps what a queue runs at once, over all agents. Runs that are under way go on. {@link
   * Limit#none} removes the cap.
   */
  public void setLimit(String queue, Limit limit) {
    store
        .limits()
        .setLimit(
            Require.text(queue, "queue"),
            limit.equals(Limit.none()) ? null : limit.amounts.toJson());
    changes.changed();
  }

  public Limit limit(String queue) {
    return store
        .limits()
        .limit(queue)
        .map(stored -> new Limit(Admission.Amounts.parse(stored.json())))
        .orElse(Limit.none());
  }

  /**
   * Runs an item that has ended again, with the same {@code LAUNCH_RUN_ID}, the next attempt's
   * number and a whole budget of retries.
   *
   * @throws LaunchException if there is no such item, or it has not ended
   */
  public QueueItem retry(String id) {
    return edit(id, Edits::retried);
  }

  /**
   * Gives a waiting item another queue, priority or runner.
   *
   * @throws LaunchException if there is no such item or it does not wait. If a submit may have
   *     reached its runner, only its priority can be changed
   */
  public QueueItem move(String id, Placement to) {
    return edit(id, row -> Edits.moved(row, to));
  }

  private QueueItem edit(String id, UnaryOperator<Row> change) {
    Row row = existing(id);
    while (!store.replace(row, change.apply(row))) {
      row = existing(id);
    }
    changes.changed();
    return new QueueItem(existing(id));
  }

  /** Returns the names of all groups, sorted. */
  public List<String> groups() {
    return store.groups();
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
        latest =
            item
                + item.runStatus().map(status -> ", whose run is " + status + ",").orElse("")
                + " has not ended";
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
    requestStop(id, StopRequest.byDefault(existing(id), ""));
  }

  /**
   * Cancels an item, from any JVM, without waiting for it to be {@code STOPPED}. One that no agent
   * has taken yet ends at once; otherwise its agent cancels the run. One that has ended keeps its
   * state.
   *
   * @throws LaunchException if there is no such item
   */
  public void cancel(String id, Duration gracePeriod) {
    cancel(id, "", gracePeriod);
  }

  /**
   * As {@link #cancel(String)}, with a reason that the item and its run's status show. Of several,
   * the first stands.
   *
   * @throws IllegalArgumentException if the reason is longer than 4,096 characters
   */
  public void cancel(String id, String reason) {
    requestStop(id, StopRequest.byDefault(existing(id), reason));
  }

  /** As {@link #cancel(String, Duration)}, with a reason. See {@link #cancel(String, String)}. */
  public void cancel(String id, String reason, Duration gracePeriod) {
    requestStop(
        existing(id).id(),
        new StopRequest(Require.notNegative(gracePeriod, "gracePeriod"), false, reason));
  }

  /**
   * Cancels an item only if no agent has taken it yet.
   *
   * @throws LaunchException if there is no such item
   */
  public void cancelIfNotTaken(String id) {
    Row row = existing(id);
    if (row.lease().number() == 0) {
      store.requestStop(id, StopRequest.byDefault(row, ""), true);
      changes.changed();
    }
  }

  private void requestStop(String id, StopRequest stop) {
    Require.that(
        stop.reason().length() <= MAX_REASON_CHARS,
        "A reason may have " + MAX_REASON_CHARS + " characters at most");
    store.requestStop(id, stop, false);
    changes.changed();
  }

  /**
   * Forgets an item that has ended, and returns whether it did. Its metrics go with it. This does
   * not delete the item's runs or kept logs, and a later item of the same id gets new ones. An item
   * of a group, as a sweep's trial is, is deleted only with its group.
   */
  public boolean delete(String id) {
    return store.delete(requireNonNull(id));
  }

  /**
   * Forgets the items that ended more than this long ago, with their metrics, and returns how many.
   * A sweep goes as a whole, once it and all its trials have ended that long ago.
   */
  public int deleteEnded(Duration age) {
    return deleteEndedWith(age, id -> {});
  }

  /** As {@link #deleteEnded(Duration)}, and removes their logs too. */
  public int deleteEnded(Duration age, LogStore logs) {
    return deleteEndedWith(age, logs::delete);
  }

  private int deleteEndedWith(Duration age, Consumer<String> deleteLogs) {
    Instant before = Instant.now().minus(Require.notNegative(age, "age"));
    Set<String> seenGroups = new HashSet<>();
    AtomicInteger deleted = new AtomicInteger();
    everyItem(ItemQuery.all().endedBefore(before))
        .forEach(
            item -> {
              String group = item.row.group();
              List<String> gone =
                  group.isEmpty()
                      ? Stream.of(item.id()).filter(store::delete).toList()
                      : seenGroups.add(group)
                          ? deleteGroupEndedBefore(group, before)
                          : List.<String>of();
              gone.forEach(deleteLogs);
              deleted.addAndGet(gone.size());
            });
    return deleted.get();
  }

  private List<String> deleteGroupEndedBefore(String group, Instant time) {
    List<QueueItem> items = everyItem(ItemQuery.all().sweep(group)).toList();
    boolean old = items.stream().allMatch(item -> item.endedAt().filter(time::isAfter).isPresent());
    return old && store.deleteGroup(group) ? items.stream().map(QueueItem::id).toList() : List.of();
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
