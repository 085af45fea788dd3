package dev.launch.agent;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.internal.collect.MetricChunks;
import dev.launch.internal.metrics.Curves;
import dev.launch.internal.store.Store;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Items that are paused, stopped and deleted together, as a sweep's trials are. Agents also read
 * the objective that each one prints.
 *
 * <p>Thread-safe. Its methods block on the queue, and throw {@link LaunchException} if that fails.
 */
public final class ItemGroup {
  /**
   * Items that no agent has taken yet are started only in {@code RUNNING}. The last four all mean
   * that the group has ended, and say how. Later releases may add states.
   */
  public enum State {
    RUNNING,
    PAUSED,
    FINISHED,
    STOPPED,
    CANCELLED,
    FAILED
  }

  private final RunQueue queue;
  private final String name;

  ItemGroup(RunQueue queue, String name) {
    this.queue = queue;
    this.name = name;
  }

  public String name() {
    return name;
  }

  /** Makes the group, as {@code RUNNING}, unless it exists. */
  public void create() {
    queue.store.groups().add(name);
  }

  /** Returns its state, or nothing if it was deleted or never made. */
  public Optional<State> state() {
    return queue.store.groups().get(name).map(Store.Group::state);
  }

  /** Returns what was stored with {@link #describe}, or an empty text. */
  public String description() {
    return queue.store.groups().get(name).map(Store.Group::description).orElse("");
  }

  /**
   * Stores a text with the group if its description still is {@code expected}, atomically, and
   * returns whether it did.
   */
  public boolean describe(String expected, String description) {
    return change(
        group -> group.description().equals(expected),
        group -> new Store.Group(group.state(), description));
  }

  /** Changes its state if that is one of {@code from}, atomically. This cancels no item. */
  public void changeState(Set<State> from, State to) {
    change(
        group -> from.contains(group.state()), group -> new Store.Group(to, group.description()));
    queue.changes.changed(true);
  }

  private boolean change(Predicate<Store.Group> condition, UnaryOperator<Store.Group> change) {
    Store.Groups groups = queue.store.groups();
    while (true) {
      Store.Group read = groups.get(name).filter(condition).orElse(null);
      if (read == null || groups.replace(name, read, change.apply(read))) {
        return read != null;
      }
    }
  }

  /**
   * As {@link RunQueue#cancel(String, String, Duration)}, with a cause that {@link
   * QueueItem#cancelCause} gives back. A null grace period means the default.
   */
  public void cancel(String id, Cause cause, String reason, @Nullable Duration gracePeriod) {
    queue.requestStop(id, cause, reason, gracePeriod);
  }

  /**
   * Adds a spec unless its id is taken, and returns the item of that id. So when several JVMs fill
   * one group, the first one's spec stands.
   *
   * @param warnings what the item should show from the start
   * @throws LaunchException if the spec holds secret values
   */
  public QueueItem add(RunSpec spec, Placement placement, List<String> warnings) {
    return queue.add(List.of(spec), placement, name, warnings, null).get(0);
  }

  /**
   * Returns one metric of an item, as {@link RunQueue#metrics(String)} has it. The metric that
   * gives the item's objective is not thinned out below 1,000,000 points.
   */
  public List<Metrics.Point> series(String id, String metric) {
    Curves curves = MetricChunks.join(queue.chunks(id, 0), metric);
    return curves.toMetrics(List.of(metric), Metrics.builder().keepWhole(metric)).series(metric);
  }

  /**
   * Forgets the group and its items if it and all of them have ended, and returns whether it did.
   * This does not delete their runs.
   */
  public boolean delete() {
    return queue.store.groups().deleteWithItems(name);
  }
}
