package dev.launch.internal.queue;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Queues' limits in PostgreSQL. A limit that is removed keeps its row, so that its version never
 * goes back.
 */
record LimitTable(ItemTable items) implements Store.Limits {
  private static final String COUNTED = "(state = 'RUNNING' OR (may_run AND NOT ended))";

  @Override
  public void setLimit(String queue, @Nullable String limit) {
    items
        .database()
        .execute(
            "INSERT INTO launch_limits VALUES (?, nullif(?, '')) ON CONFLICT (queue) DO UPDATE SET amounts = excluded.amounts, version = launch_limits.version + 1",
            queue,
            requireNonNullElse(limit, ""));
  }

  @Override
  public Optional<Store.StoredLimit> limit(String queue) {
    return items
        .database()
        .query(
            "SELECT amounts, version FROM launch_limits WHERE queue = ? AND amounts IS NOT NULL",
            result -> new Store.StoredLimit(result.getString(1), result.getLong(2)),
            queue)
        .stream()
        .findAny();
  }

  @Override
  public List<Store.Demand> counted(String queue) {
    return demands("", "queue = ? AND " + COUNTED, queue);
  }

  @Override
  public Store.Demand demand(Lease lease) {
    return demands("", "id = ?", lease.id()).stream()
        .findAny()
        .orElse(new Store.Demand(lease, false, null));
  }

  @Override
  public List<Row> claimCounted(String queue, int max, Duration lease, RunnerStates runners) {
    return items.claim(
        "",
        "",
        COUNTED + " AND " + RunnerStates.ALLOWS,
        max,
        lease,
        queue,
        runners.unhealthy(),
        runners.passedOver());
  }

  @Override
  public List<Store.Demand> nextInLine(String queue, RunnerStates runners, int skip, int max) {
    return demands(
        ItemTable.WITHOUT_SORTING,
        ItemTable.DUE
            + " AND NOT "
            + COUNTED
            + " AND stop_grace_ms < 0 AND "
            + RunnerStates.ALLOWS
            + ItemTable.IN_TURN
            + " OFFSET ? LIMIT "
            + max,
        queue,
        runners.unhealthy(),
        runners.passedOver(),
        skip);
  }

  private List<Store.Demand> demands(String settings, String clauses, Object... parameters) {
    return items
        .database()
        .query(
            settings
                + "SELECT id, generation, lease, demand, "
                + COUNTED
                + " AS counted FROM launch_items WHERE "
                + clauses,
            result ->
                new Store.Demand(
                    ItemTable.lease(result),
                    result.getBoolean("counted"),
                    result.getString("demand")),
            parameters);
  }

  @Override
  public void setDemand(Store.Demand demand) {
    // One that was held when we read it may have been released since, with another spec.
    Lease lease = demand.lease();
    items
        .database()
        .execute(
            "UPDATE launch_items SET demand = ? WHERE id = ? AND generation = ? AND lease = ? AND (? OR "
                + COUNTED
                + ")",
            requireNonNull(demand.json()),
            lease.id(),
            lease.generation(),
            lease.number(),
            !demand.counted());
  }

  @Override
  public List<Row> admit(String queue, long version, List<Lease> chosen, Duration lease) {
    return items.claim(
        "",
        "turn AS (UPDATE launch_limits SET version = version + 1 WHERE queue = ? AND version = ? RETURNING 1),",
        "EXISTS (SELECT FROM turn) AND " + ItemTable.HAS_LEASE,
        chosen.size(),
        lease,
        queue,
        version,
        queue,
        ItemTable.ids(chosen),
        ItemTable.keys(chosen));
  }
}
