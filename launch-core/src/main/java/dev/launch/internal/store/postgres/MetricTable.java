package dev.launch.internal.store.postgres;

import dev.launch.internal.item.Lease;
import dev.launch.internal.store.Store;
import java.util.List;

/** Items' metrics in PostgreSQL. They are deleted with their item. */
record MetricTable(Database database) implements Store.Chunks {
  private static final String HELD =
      "EXISTS (SELECT FROM launch_items WHERE id = ? AND generation = ? AND lease = ?)";

  @Override
  public boolean append(Lease lease, int attempt, String json) {
    return database.returnsRows(
        "INSERT INTO launch_metrics (id, attempt, reports) SELECT ?, ?, ? WHERE "
            + HELD
            + " RETURNING 1",
        lease.id(),
        attempt,
        json,
        lease.id(),
        lease.generation(),
        lease.number());
  }

  @Override
  public List<Store.Chunk> chunks(String id, int attempt) {
    return database.query(
        "SELECT attempt, number, reports FROM launch_metrics WHERE id = ? AND ? IN (0, attempt) ORDER BY attempt, number",
        result -> new Store.Chunk(result.getInt(1), result.getLong(2), result.getString(3)),
        id,
        attempt);
  }

  @Override
  public void compact(Lease lease, Store.Chunk last) {
    database.execute(
        """
        WITH kept AS (UPDATE launch_metrics SET reports = ? WHERE id = ? AND attempt = ? AND number = ? AND %s RETURNING id, attempt, number)
        DELETE FROM launch_metrics earlier USING kept WHERE (earlier.id, earlier.attempt) = (kept.id, kept.attempt) AND earlier.number < kept.number
        """
            .formatted(HELD),
        last.json(),
        lease.id(),
        last.attempt(),
        last.number(),
        lease.id(),
        lease.generation(),
        lease.number());
  }
}
