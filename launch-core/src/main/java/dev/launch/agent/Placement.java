package dev.launch.agent;

import dev.launch.internal.errors.Require;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where in a {@link RunQueue} a spec goes. Immutable: each option gives a new value. */
public final class Placement {
  static final String DEFAULT_NAME = "default";

  private final String queue;
  private final int priority;
  private final List<String> runners;

  private Placement(String queue, int priority, List<String> runners) {
    this.queue = Require.text(queue, "queue");
    this.priority = priority;
    this.runners = runners;
  }

  /** Returns the queue {@code default}, priority 0, and the runner {@code default}. */
  public static Placement defaults() {
    return new Placement(DEFAULT_NAME, 0, List.of(DEFAULT_NAME));
  }

  public Placement queue(String name) {
    return new Placement(name, priority, runners);
  }

  /** Items of higher priority are taken first, and those of equal priority in order. */
  public Placement priority(int value) {
    return new Placement(queue, value, runners);
  }

  /** Names the runner, as the agent's builder does. */
  public Placement runner(String name) {
    return runners(name);
  }

  /**
   * Names several runners. Each attempt goes to the first that is healthy, and stays there once it
   * may have been submitted.
   */
  public Placement runners(String... names) {
    Require.atLeast(1, names.length, "The number of runners");
    return new Placement(
        queue,
        priority,
        Stream.of(names).map(name -> Require.text(name, "runner")).distinct().toList());
  }

  public String queue() {
    return queue;
  }

  public int priority() {
    return priority;
  }

  /** Returns its first runner. */
  public String runner() {
    return runners.get(0);
  }

  public List<String> runners() {
    return runners;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Placement that
        && queue.equals(that.queue)
        && priority == that.priority
        && runners.equals(that.runners);
  }

  @Override
  public int hashCode() {
    return Objects.hash(queue, priority, runners);
  }

  @Override
  public String toString() {
    return "Placement{queue="
        + queue
        + ", priority="
        + priority
        + ", runner="
        + String.join("|", runners)
        + "}";
  }
}
