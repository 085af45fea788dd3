package dev.launch.agent;

import dev.launch.internal.util.Require;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where in a {@link RunQueue} a spec goes. Immutable: each option gives a new value. */
public final class Placement {
  static final String DEFAULT_NAME = "default";

  private final String queue;
  private final int priority;
  private final String runner;

  private Placement(String queue, int priority, String runner) {
    this.queue = Require.text(queue, "queue");
    this.priority = priority;
    this.runner = Require.text(runner, "runner");
  }

  /** Returns the queue {@code default}, priority 0, and the runner {@code default}. */
  public static Placement defaults() {
    return new Placement(DEFAULT_NAME, 0, DEFAULT_NAME);
  }

  public Placement queue(String name) {
    return new Placement(name, priority, runner);
  }

  /** Items of higher priority are taken first, and those of equal priority in order. */
  public Placement priority(int value) {
    return new Placement(queue, value, runner);
  }

  /** Names the runner, as the agent's builder does. */
  public Placement runner(String name) {
    return new Placement(queue, priority, name);
  }

  public String queue() {
    return queue;
  }

  public int priority() {
    return priority;
  }

  public String runner() {
    return runner;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Placement that
        && queue.equals(that.queue)
        && priority == that.priority
        && runner.equals(that.runner);
  }

  @Override
  public int hashCode() {
    return Objects.hash(queue, priority, runner);
  }

  @Override
  public String toString() {
    return "Placement{queue=" + queue + ", priority=" + priority + ", runner=" + runner + "}";
  }
}
