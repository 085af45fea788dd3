package dev.launch.internal.store.postgres;

import dev.launch.LaunchException;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.item.Lease;
import dev.launch.internal.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;

/** Items' metrics in PostgreSQL. They are deleted with their item. Thread-safe. */
final class MetricTable implements Store.Chunks {
  private static final String HELD =
      "EXISTS (SELECT FROM launch_items WHERE id = ? AND generation = ? AND lease = ?)";

  /** Returns the places, from 1, of the chunks whose lease has passed on. */
  private static final String APPEND =
      ItemTable.BY_INDEX
          + """
          WITH chunks AS MATERIALIZED (
            SELECT given.*, EXISTS (SELECT FROM launch_items item
              WHERE (item.id, item.generation, item.lease) = (given.id, given.generation, given.lease) OFFSET 0) AS held
            FROM unnest(?::text[], ?::text[]::int[], ?::text[]::bigint[], ?::text[]::int[], ?::text[])
              WITH ORDINALITY given (id, generation, lease, attempt, reports, place)),
          added AS (INSERT INTO launch_metrics (id, attempt, reports) SELECT id, attempt, reports FROM chunks WHERE held)
          SELECT place FROM chunks WHERE NOT held
          """;

  private record Append(Lease lease, int attempt, String json, CompletableFuture<Boolean> result) {}

  private final Database database;
  private final BlockingQueue<Append> waiting = new LinkedBlockingQueue<>();

  /**
   * Writes for all callers, and wakes them together. If they took turns at a lock, each would wait
   * for a core before the next could go on.
   */
  private final Executor writer = Threads.pool("database-metrics", 1);

  MetricTable(Database database) {
    this.database = database;
  }

  /**
   * Chunks that arrive during a write go together in the next. A commit for each would limit an
   * agent to a few hundred runs that report every second.
   */
  @Override
  public boolean append(Lease lease, int attempt, String json) {
    Append own = new Append(lease, attempt, json, new CompletableFuture<>());
    waiting.add(own);
    writer.execute(this::writeWaiting);
    try {
      return own.result().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof LaunchException known ? Failures.again(known) : e;
    }
  }

  private void writeWaiting() {
    List<Append> batch = new ArrayList<>();
    if (waiting.drainTo(batch) == 0) {
      return;
    }
    try {
      database
          .query(
              APPEND,
              result -> batch.get(result.getInt(1) - 1),
              batch.stream().map(one -> one.lease().id()).toList(),
              batch.stream().map(one -> Integer.toString(one.lease().generation())).toList(),
              batch.stream().map(one -> Long.toString(one.lease().number())).toList(),
              batch.stream().map(one -> Integer.toString(one.attempt())).toList(),
              batch.stream().map(Append::json).toList())
          .forEach(refused -> refused.result().complete(false));
      batch.forEach(one -> one.result().complete(true));
    } catch (RuntimeException | Error e) {
      batch.forEach(one -> one.result().completeExceptionally(e));
    }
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
