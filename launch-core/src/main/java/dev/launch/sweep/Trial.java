package dev.launch.sweep;

import dev.launch.agent.QueueItem;
import java.util.Map;
import java.util.OptionalDouble;

/** One run of a sweep, as it was when it was read. Immutable. */
public final class Trial {
  private final int index;

  private final QueueItem item;
  private final Map<String, Object> parameters;

  Trial(int index, QueueItem item) {
    this.index = index;
    this.item = item;
    parameters = TrialSpecs.parameters(item.spec());
  }

  /** Returns its place in the sweep, from 0. */
  public int index() {
    return index;
  }

  /** Returns its parameters, with numbers as {@code Long} or {@code Double}. */
  public Map<String, Object> parameters() {
    return parameters;
  }

  /** Returns its item, which tells its state, its attempts and any failure. */
  public QueueItem item() {
    return item;
  }

  /**
   * Returns the number behind its latest {@code launch-objective:}, if it finished and printed one.
   * Pods that failed do not count.
   */
  public OptionalDouble objective() {
    return item.objective();
  }

  @Override
  public String toString() {
    return "Trial " + index + " " + parameters + " " + item.state();
  }
}
