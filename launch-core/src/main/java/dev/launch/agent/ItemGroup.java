package dev.launch.agent;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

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
    queue.store.addGroup(name);
  }

  /** Returns its state, or nothing if it was deleted or never made. */
  public Optional<State> state() {
    return queue.store.groupState(name).map(State::valueOf);
  }

  /** Returns what was stored with {@link #describe}, or an empty text. */
  public String description() {
    return queue.store.groupDescription(name);
  }

  /**
   * Stores a text with the group if its description still is {@code expected}, atomically, and
   * returns whether it did.
   */
  public boolean describe(String expected, String description) {
    return queue.store.describeGroup(name, expected, description);
  }

  /** Changes its state if that is one of {@code from}, atomically. This cancels no item. */
  public void changeState(Set<State> from, State to) {
    queue.store.changeGroup(
        name, from.stream().map(State::name).collect(Collectors.toSet()), to.name());
    queue.changes.changed();
  }

  /**
   * Adds a spec unless its id is taken, and returns the item of that id. So when several JVMs fill
   * one group, the first one's spec stands.
   *
   * @param warnings what the item should show from the start
   * @throws LaunchException if the spec holds secret values
   */
  public QueueItem add(RunSpec spec, Placement placement, List<String> warnings) {
    return queue.add(RunQueue.withId(spec), placement, name, warnings);
  }

  /**
   * Forgets the group and its items if it and all of them have ended, and returns whether it did.
   * This does not delete their runs.
   */
  public boolean delete() {
    return queue.store.deleteGroup(name);
  }
}
