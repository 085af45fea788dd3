package dev.launch.agent.internal;

import dev.launch.agent.ItemState;

/**
 * One item as it is stored.
 *
 * @param group the sweep that it belongs to, or empty
 * @param lease rises with each claim; a write with an older one is refused
 * @param stopGraceMillis negative unless a stop was asked for
 * @param progress JSON that only the agent reads
 */
public record Row(
    String id,
    String queue,
    int priority,
    String runner,
    String group,
    int format,
    String spec,
    ItemState state,
    long lease,
    long stopGraceMillis,
    String progress) {
  /** The version of the tables, and of the JSON in them. */
  public static final int FORMAT = 1;

  public boolean stopRequested() {
    return stopGraceMillis >= 0;
  }

  public Row with(ItemState newState, long newLease, long newStopGraceMillis, String newProgress) {
    return new Row(
        id,
        queue,
        priority,
        runner,
        group,
        format,
        spec,
        newState,
        newLease,
        newStopGraceMillis,
        newProgress);
  }
}
