package dev.launch.internal.queue;

import java.util.Set;
import java.util.stream.Stream;

/**
 * Which runners an agent gives no new items for now.
 *
 * @param unhealthy those that an item with a choice leaves out
 * @param passedOver those whose items stay in the queue, which includes runners that are only slow
 */
public record RunnerStates(Set<String> unhealthy, Set<String> passedOver) {
  public static final RunnerStates ALL_WELL = new RunnerStates(Set.of(), Set.of());

  /** As {@link #allows}, in SQL. Its parameters are the two sets. */
  static final String ALLOWS =
      """
    coalesce(CASE WHEN runners IS NOT NULL AND NOT may_run THEN
      (SELECT name FROM unnest(runners) WITH ORDINALITY AS named (name, place) WHERE name <> ALL (?) ORDER BY place LIMIT 1)
    END, runner) <> ALL (?)""";

  /** Returns the runner that the item goes to. */
  public String runnerFor(Row row) {
    return (row.hasChoiceOfRunners() ? row.placement().runners().stream() : Stream.<String>empty())
        .filter(name -> !unhealthy.contains(name))
        .findFirst()
        .orElse(row.saved().runner());
  }

  boolean allows(Row row) {
    return !passedOver.contains(runnerFor(row));
  }
}
