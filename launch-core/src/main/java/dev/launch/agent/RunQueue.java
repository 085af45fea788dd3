package dev.launch.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.Subscription;
import dev.launch.internal.code.CodeArchives;
import dev.launch.internal.collect.MetricChunks;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import dev.launch.internal.item.Edits;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Progress;
import dev.launch.internal.item.StopRequest;
import dev.launch.internal.spec.ManifestSecrets;
import dev.launch.internal.store.Feed;
import dev.launch.internal.store.LocalChanges;
import dev.launch.internal.store.MemoryStore;
import dev.launch.internal.store.Store;
import dev.launch.internal.store.postgres.PostgresStore;
import dev.launch.internal.text.Hashes;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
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
import org.jspecify.annotations.Nullable;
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
  final LocalChanges changes = new LocalChanges();
  private final Completions completions = new Completions(this);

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
    return enqueueAll(List.of(spec), placement).get(0);
  }

  /** As {@link #enqueue(Connection, RunSpec, Placement)}, with the default placement. */
  public QueueItem enqueue(Connection transaction, RunSpec spec) {
    return enqueue(transaction, spec, Placement.defaults());
  }

  /**
   * Adds a spec within the caller's transaction, so that the item exists only if that commits. The
   * connection must be to the queue's database and schema. A failure leaves the transaction usable.
   * A queue in memory takes only the connection that it gave to an {@link EndHandler}.
   */
  public QueueItem enqueue(Connection transaction, RunSpec spec, Placement placement) {
    return enqueueAll(transaction, List.of(spec), placement).get(0);
  }

  /** Adds all of the specs or none, and returns their items in order. */
  public List<QueueItem> enqueueAll(Collection<RunSpec> specs, Placement placement) {
    return add(specs, placement, "", List.of(), null);
  }

  /** As {@link #enqueueAll(Collection, Placement)}, within the caller's transaction. */
  public List<QueueItem> enqueueAll(
      Connection transaction, Collection<RunSpec> specs, Placement placement) {
    return add(specs, placement, "", List.of(), requireNonNull(transaction));
  }

  static String name(String value, String what) {
    return Require.key(Require.text(value, what), what);
  }

  private static Placement checked(Placement placement) {
    name(placement.queue(), "A queue's name");
    placement.runners().forEach(runner -> name(runner, "A runner's name"));
    return placement;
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

  /** Returns what is stored under each spec's id. Only in a group may that be another spec. */
  List<QueueItem> add(
      Collection<RunSpec> specs,
      Placement placement,
      String group,
      List<String> warnings,
      @Nullable Connection transaction) {
    Progress progress = Progress.NEW;
    for (String warning : warnings) {
      progress = progress.warned(warning);
    }
    Map<String, Item> byId = new HashMap<>();
    List<Item> items = new ArrayList<>();
    for (RunSpec spec : specs) {
      Item item = Item.of(checked(withId(spec)), checked(placement), group).with(progress);
      if (!byId.computeIfAbsent(item.id(), id -> item).spec().isSameAs(item.spec())) {
        throw Failures.idTaken(item.id());
      }
      items.add(item);
    }
    List<Item> stored = store.insert(items, group.isEmpty(), transaction);
    changes.changed(true);
    return stored.stream()
        .map(item -> new QueueItem(item, () -> completions.of(item.id(), transaction == null)))
        .toList();
  }

  private RunSpec checked(RunSpec spec) {
    refuseSecrets(spec);
    String id = spec.id().orElseThrow();
    if (id.getBytes(UTF_8).length > 1024 || id.indexOf(0) >= 0) {
      throw Failures.invalid("An item's id may have 1024 bytes at most, and no NUL character");
    }
    // Refuses code that is too large even when it is compressed.
    spec.code().filter(code -> code.size() > CodeArchives.MAX_BYTES).ifPresent(archives::of);
    return spec;
  }

  QueueItem view(Item item) {
    return new QueueItem(item, () -> completions.of(item.id(), true));
  }

  private static String id(String id) {
    return Require.key(id, "An item's id");
  }

  public Optional<QueueItem> item(String id) {
    return store.get(List.of(id(id))).stream().findAny().map(this::view);
  }

  /** Reads several items at once, and returns those that exist, by id. */
  public Map<String, QueueItem> itemsById(Collection<String> ids) {
    return store.get(ids.stream().map(RunQueue::id).toList()).stream()
        .collect(Collectors.toUnmodifiableMap(Item::id, this::view, (one, same) -> one));
  }

  /**
   * Returns one page of the items that match. Ask for the next with {@link ItemQuery#after}, until
   * one is empty.
   */
  public List<QueueItem> items(ItemQuery query) {
    return store.page(query.toFilter()).stream().map(this::view).toList();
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
    return store.counts(query.toFilter());
  }

  /**
   * Calls the listener with each item that is added or changed from now on, in any JVM. Changes
   * that come close together may give one call, with the latest. Deletions give none. The
   * subscription has a thread of its own, and outlasts an outage of the database.
   */
  public Subscription subscribe(Consumer<QueueItem> listener) {
    requireNonNull(listener);
    return Feed.ofChanges(store, changes.signal, item -> listener.accept(view(item)));
  }

  /** Handles the end of an item. Yours to implement. */
  @FunctionalInterface
  public interface EndHandler {
    /**
     * What it writes or enqueues on the connection commits if it returns, and only then. It must
     * not commit or roll back itself. In memory, the connection serves only for {@code enqueue}.
     */
    void handle(Connection connection, QueueItem item) throws Exception;
  }

  /**
   * Gives each end of an item, from the first call with this name on, to one handler of that name
   * in any JVM, also if none was running then. One that throws gets that end again later. The
   * subscription has a thread of its own.
   */
  public Subscription onEnded(String name, EndHandler handler) {
    requireNonNull(handler);
    return Feed.ofEnds(
        store.ends(),
        changes,
        name(name, "A handler's name"),
        (connection, item) -> handler.handle(connection, view(item)));
  }

  /**
   * Stops keeping ends for a name of {@link #onEnded}, and forgets those that it has not handled.
   */
  public void removeEndHandler(String name) {
    store.ends().removeHandler(name(name, "A handler's name"));
  }

  /**
   * Returns what an item waits for, or nothing unless it is {@code WAITING}.
   *
   * @throws LaunchException if there is no such item
   */
  public Optional<WaitReason> waitReason(String id) {
    return Optional.of(existing(id))
        .filter(item -> item.state() == ItemState.WAITING)
        .map(item -> WaitReason.of(store, item));
  }

  /**
   * Returns the agents that are alive, and those that died within the last day. One that was closed
   * is not among them.
   */
  public List<AgentInfo> agents() {
    return store.leases().agents().stream().map(AgentInfo::new).toList();
  }

  /**
   * Returns what all of an item's attempts have reported so far. Each metric is one curve: an
   * attempt replaces what the earlier ones reported after the checkpoint from which it resumed.
   *
   * @throws LaunchException if there is no such item
   */
  public Metrics metrics(String id) {
    return MetricChunks.join(chunks(id, 0), null).toMetrics();
  }

  /** As {@link #metrics(String)}, for one attempt. */
  public Metrics metrics(String id, int attempt) {
    return MetricChunks.read(chunks(id, Require.atLeast(1, attempt, "attempt")), null).toMetrics();
  }

  List<Store.Chunk> chunks(String id, int attempt) {
    List<Store.Chunk> chunks = store.metrics().chunks(id(id), attempt);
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
    return usage(query, from, to, item -> item.item.spec().bare().labels().getOrDefault(key, ""));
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
        .leases()
        .setLimit(name(queue, "A queue's name"), limit.equals(Limit.none()) ? null : limit.amounts);
    changes.changed(true);
  }

  public Limit limit(String queue) {
    return store.leases().limit(name(queue, "A queue's name")).map(Limit::new).orElse(Limit.none());
  }

  /**
   * Runs an item that has ended again, with the same {@code LAUNCH_RUN_ID}, the next attempt's
   * number and a whole budget of retries.
   *
   * @throws LaunchException if there is no such item, or it has not ended
   */
  public QueueItem retry(String id) {
    edit(id, item -> Edits.retried(item, System.currentTimeMillis()));
    return view(existing(id));
  }

  /**
   * Gives a waiting item another queue, priority or runner.
   *
   * @throws LaunchException if there is no such item or it does not wait. If a submit may have
   *     reached its runner, only its priority can be changed
   */
  public QueueItem move(String id, Placement to) {
    edit(id, item -> Edits.moved(item, checked(to)));
    return view(existing(id));
  }

  private void edit(String id, UnaryOperator<Item> change) {
    for (boolean done = false; !done; ) {
      Item read = existing(id);
      Item changed = change.apply(read);
      done = changed.equals(read) || store.replace(read, changed);
    }
    changes.changed(true);
  }

  /** Returns the names of all groups, sorted. */
  public List<String> groups() {
    return store.groups().names();
  }

  /** Returns the group of this name, which need not exist yet. Does no I/O. */
  public ItemGroup group(String name) {
    return new ItemGroup(this, name(name, "A sweep's id or a group's name"));
  }

  /**
   * Returns a count that rises when an item or a group is changed through this object or its
   * agents. Does no I/O.
   */
  public long localChangeCount() {
    return changes.signal.count();
  }

  /**
   * Blocks until {@link #localChangeCount} is no longer {@code seen}, or the timeout has passed.
   * Use it between two reads of the queue: changes in this JVM are then seen at once, and those of
   * others after the timeout.
   */
  public void awaitLocalChange(long seen, Duration timeout) throws InterruptedException {
    changes.signal.await(seen, Durations.bounded(timeout).toNanos());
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
      long seen = changes.signal.count();
      String latest;
      try {
        QueueItem item = view(existing(id));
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
      changes.signal.await(seen, Math.min(left, POLL_NANOS));
    }
  }

  /**
   * Cancels an item, with its run's own grace period, or 60 s if that is longer. See {@link
   * #cancel(String, Duration)}.
   */
  public void cancel(String id) {
    cancel(id, "");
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
    requestStop(id, Cause.CANCELLED, reason, null);
  }

  /** As {@link #cancel(String, Duration)}, with a reason. See {@link #cancel(String, String)}. */
  public void cancel(String id, String reason, Duration gracePeriod) {
    requestStop(id, Cause.CANCELLED, reason, requireNonNull(gracePeriod));
  }

  /**
   * Cancels an item only if no agent has taken it yet.
   *
   * @throws LaunchException if there is no such item
   */
  public void cancelIfNotTaken(String id) {
    StopRequest stop = StopRequest.of(null, "", Cause.CANCELLED);
    edit(id, item -> item.lease().number() == 0 ? Edits.cancelled(item, stop) : item);
  }

  void requestStop(String id, Cause cause, String reason, @Nullable Duration grace) {
    Require.that(
        reason.length() <= MAX_REASON_CHARS,
        "A reason may have " + MAX_REASON_CHARS + " characters at most");
    StopRequest stop =
        StopRequest.of(
            grace == null ? null : Require.notNegative(grace, "gracePeriod"), reason, cause);
    edit(id, item -> Edits.cancelled(item, stop));
  }

  /**
   * Forgets an item that has ended, and returns whether it did. Its metrics go with it. This does
   * not delete the item's runs or kept logs, and a later item of the same id gets new ones. An item
   * of a group, as a sweep's trial is, is deleted only with its group.
   */
  public boolean delete(String id) {
    return store.delete(id(id));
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
              String group = item.item.group();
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
    return old && store.groups().deleteWithItems(group)
        ? items.stream().map(QueueItem::id).toList()
        : List.of();
  }

  private Item existing(String id) {
    return store.get(List.of(id(id))).stream().findAny().orElseThrow(() -> noItem(id));
  }

  static LaunchException noItem(String id) {
    return new LaunchException(
        LaunchException.Reason.NOT_FOUND, "The queue has no item '" + id + "'");
  }
}
