package dev.launch.internal.queue;

import dev.launch.Code;
import dev.launch.agent.ItemState;
import dev.launch.internal.util.Failures;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Items in PostgreSQL, whose clock times the leases. The tables are a stored format: see {@link
 * Migrations}.
 */
public final class PostgresStore implements Store {

  private static final String AFTER_MILLIS = "now() + ? * interval '1 millisecond'";

  /** The text of {@link #key}, from a row. */
  private static final String LEASE_KEY = "generation || ' ' || lease || ' ' || id";

  /**
   * Deletes the items that match, and notes the generation of each that may have left runs behind.
   */
  private static final String DELETE_ITEMS =
      """
      deleted AS (DELETE FROM launch_items WHERE %s RETURNING id, generation, lease),
      noted AS (
        INSERT INTO launch_deleted_items SELECT id, generation FROM deleted WHERE lease > 0
        ON CONFLICT (id) DO UPDATE SET generation = excluded.generation)
      """;

  private final Database database;
  private final CodeTable codes;

  /** Makes or migrates the tables. */
  public PostgresStore(DataSource source) {
    database = new Database(source);
    Migrations.apply(database);
    codes = new CodeTable(database);
  }

  @Override
  public Row insert(Row row) {
    Code code = row.code();
    if (code != null) {
      codes.put(code);
    }
    while (true) {
      // NOT EXISTS keeps us from waiting for a deletion, and then going on with the generation from
      // before it.
      List<Lease> added =
          database.query(
              """
          WITH next AS (SELECT coalesce(max(generation) + 1, 0) AS generation FROM launch_deleted_items WHERE id = ?)
          INSERT INTO launch_items (id, generation, format, queue, priority, runner, group_name, spec, code_hash, state, progress)
          SELECT ?, generation, greatest(?, CASE WHEN generation > 0 THEN ? END), ?, ?, ?, ?, ?, nullif(?, ''), ?, ? FROM next
          WHERE NOT EXISTS (SELECT FROM launch_items WHERE id = ?)
          ON CONFLICT DO NOTHING RETURNING id, generation, lease
          """,
              PostgresStore::lease,
              row.id(),
              row.id(),
              RowFormats.of(row.toSpec()),
              RowFormats.REUSED_ID,
              row.queue(),
              row.priority(),
              row.runner(),
              row.group(),
              row.spec(),
              code == null ? "" : code.hash(),
              row.state().name(),
              row.progress(),
              row.id());
      List<Row> stored =
          added.isEmpty() ? get(List.of(row.id())) : List.of(row.withLease(added.get(0)));
      if (!stored.isEmpty()) {
        return stored.get(0);
      }
    }
  }

  @Override
  public List<Row> get(Collection<String> ids) {
    List<Stored> stored =
        database.query(
            """
        SELECT id, generation, lease, format, item.queue, priority, item.runner, group_name, spec, code_hash, state,
          stop_grace_ms, default_grace_ms, progress, coalesce(problem, '') AS problem
        FROM launch_items item LEFT JOIN launch_runner_problems paused
          ON (paused.queue, paused.runner) = (item.queue, item.runner) AND until > now() AND NOT leased AND NOT ended
        WHERE id = ANY (?) ORDER BY priority DESC, position
        """,
            result -> new Stored(row(result), result.getString("code_hash")),
            ids);
    return stored.stream().flatMap(this::withCode).toList();
  }

  private record Stored(Row row, @Nullable String codeHash) {}

  /** Leaves out an item that was deleted, with its code, since it was read. */
  private Stream<Row> withCode(Stored stored) {
    return stored.codeHash() == null
        ? Stream.of(stored.row())
        : Stream.ofNullable(codes.get(stored.codeHash())).map(stored.row()::withCode);
  }

  @Override
  public List<Row> claim(String queue, int max, Duration lease, Set<String> exceptRunners) {
    return claimWhere(queue, max, lease, "runner <> ALL (?)", exceptRunners);
  }

  @Override
  public List<Row> claimStopped(String queue, int max, Duration lease) {
    return claimWhere(queue, max, lease, "stop_grace_ms >= ?", 0);
  }

  private List<Row> claimWhere(
      String queue, int max, Duration lease, String condition, Object parameter) {
    List<Lease> claimed =
        database.query(
            """
        WITH due AS MATERIALIZED (
          SELECT id FROM launch_items
          WHERE queue = ? AND NOT ended AND due_at <= now() AND format <= ? AND %s
            AND (lease > 0 OR group_name NOT IN (SELECT name FROM launch_groups WHERE state <> ?))
          ORDER BY priority DESC, position LIMIT ? FOR UPDATE SKIP LOCKED)
        UPDATE launch_items item SET state = 'RUNNING', lease = lease + 1, leased = true, due_at = %s
        FROM due WHERE item.id = due.id RETURNING item.id, generation, lease
        """
                .formatted(condition, AFTER_MILLIS),
            PostgresStore::lease,
            queue,
            RowFormats.NEWEST,
            parameter,
            GROUP_RUNNING,
            max,
            lease.toMillis());
    return claimed.isEmpty()
        ? List.of()
        : get(ids(claimed)).stream().filter(row -> claimed.contains(row.lease())).toList();
  }

  @Override
  public Map<Lease, Optional<StopRequest>> renew(Collection<Lease> held, Duration lease) {
    // Two transactions, since the result may be large: see Database.
    String stillHeld =
        " WHERE id = ANY (?) AND leased AND " + LEASE_KEY + " IN (SELECT unnest(?::text[]))";
    List<String> keys = held.stream().map(PostgresStore::key).toList();
    database.execute(
        "UPDATE launch_items SET due_at = " + AFTER_MILLIS + stillHeld,
        lease.toMillis(),
        ids(held),
        keys);
    return database
        .query(
            "SELECT id, generation, lease, stop_grace_ms, default_grace_ms FROM launch_items"
                + stillHeld,
            result -> Map.entry(lease(result), Optional.ofNullable(stop(result))),
            ids(held),
            keys)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  private static List<String> ids(Collection<Lease> leases) {
    return leases.stream().map(Lease::id).toList();
  }

  private static String key(Lease lease) {
    return lease.generation() + " " + lease.number() + " " + lease.id();
  }

  @Override
  public boolean save(Row row, @Nullable Duration dueAfter) {
    return returnsRows(
        """
        UPDATE launch_items SET state = ?, ended = ?, progress = ?, leased = ?,
          due_at = CASE WHEN ? THEN due_at WHEN stop_grace_ms >= 0 AND ? THEN now() ELSE %s END
        WHERE id = ? AND generation = ? AND lease = ? AND leased RETURNING 1
        """
            .formatted(AFTER_MILLIS),
        row.state().name(),
        row.state().isFinal(),
        row.progress(),
        dueAfter == null,
        dueAfter == null,
        row.stop() == null,
        dueAfter == null ? 0L : dueAfter.toMillis(),
        row.id(),
        row.lease().generation(),
        row.lease().number());
  }

  @Override
  public void requestStop(String id, StopRequest stop, boolean onlyIfWaiting) {
    database.execute(
        """
        UPDATE launch_items SET stop_grace_ms = ?, default_grace_ms = ?, ended = lease = 0,
          state = CASE WHEN lease = 0 THEN 'STOPPED' ELSE state END,
          due_at = CASE WHEN leased THEN due_at ELSE now() END
        WHERE id = ? AND NOT ended AND (lease = 0 OR NOT ?)
        """,
        stop.grace().toMillis(),
        stop.isMinimum() ? stop.grace().toMillis() : -1L,
        id,
        onlyIfWaiting);
  }

  @Override
  public boolean delete(String id) {
    return deletes(
        "WITH "
            + DELETE_ITEMS.formatted("id = ? AND ended AND group_name = ''")
            + "SELECT FROM deleted",
        id);
  }

  @Override
  public boolean deleteGroup(String group) {
    return deletes(
        """
        WITH ended_group AS (
          DELETE FROM launch_groups WHERE name = ? AND state NOT IN (?, ?)
            AND NOT EXISTS (SELECT FROM launch_items WHERE group_name = name AND NOT ended) RETURNING name),
        %s SELECT FROM ended_group
        """
            .formatted(DELETE_ITEMS.formatted("group_name IN (SELECT name FROM ended_group)")),
        group,
        GROUP_RUNNING,
        GROUP_PAUSED);
  }

  @Override
  public void setRunnerProblem(String queue, String runner, String problem, Duration validFor) {
    database.execute(
        """
        INSERT INTO launch_runner_problems VALUES (?, ?, ?, %s)
        ON CONFLICT (queue, runner) DO UPDATE SET problem = excluded.problem, until = excluded.until
        """
            .formatted(AFTER_MILLIS),
        queue,
        runner,
        problem.replace('\0', ' '),
        validFor.toMillis());
  }

  @Override
  public void addGroup(String group) {
    database.execute(
        "INSERT INTO launch_groups VALUES (?, ?) ON CONFLICT DO NOTHING", group, GROUP_RUNNING);
  }

  @Override
  public Optional<String> groupState(String group) {
    return database
        .query(
            "SELECT state FROM launch_groups WHERE name = ?", result -> result.getString(1), group)
        .stream()
        .findAny();
  }

  @Override
  public void changeGroup(String group, Set<String> from, String to) {
    database.execute(
        "UPDATE launch_groups SET state = ? WHERE name = ? AND state = ANY (?)", to, group, from);
  }

  private boolean returnsRows(String sql, Object... parameters) {
    return !database.query(sql, result -> true, parameters).isEmpty();
  }

  private boolean deletes(String sql, Object... parameters) {
    boolean deleted = returnsRows(sql, parameters);
    if (deleted) {
      codes.removeUnused();
    }
    return deleted;
  }

  private static Lease lease(ResultSet result) throws SQLException {
    return new Lease(result.getString("id"), result.getInt("generation"), result.getLong("lease"));
  }

  /**
   * Release 0.1.0 writes only {@code stop_grace_ms}. So a period is the default one only while both
   * columns agree.
   */
  private static @Nullable StopRequest stop(ResultSet result) throws SQLException {
    long grace = result.getLong("stop_grace_ms");
    return grace < 0
        ? null
        : new StopRequest(Duration.ofMillis(grace), grace == result.getLong("default_grace_ms"));
  }

  private static Row row(ResultSet result) throws SQLException {
    int format = result.getInt("format");
    if (format > RowFormats.NEWEST) {
      throw Failures.unsupported(
          "Item '%s' has format %d, and this release reads format %d. Upgrade Launch"
              .formatted(result.getString("id"), format, RowFormats.NEWEST));
    }
    return new Row(
        lease(result),
        result.getString("queue"),
        result.getInt("priority"),
        result.getString("runner"),
        result.getString("group_name"),
        result.getString("spec"),
        null,
        ItemState.valueOf(result.getString("state")),
        stop(result),
        result.getString("progress"),
        result.getString("problem"));
  }
}
