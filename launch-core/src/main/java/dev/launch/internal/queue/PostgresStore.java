package dev.launch.internal.queue;

import dev.launch.Code;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Items in PostgreSQL, whose clock times the leases. The tables are a stored format: see {@link
 * Migrations}.
 */
public final class PostgresStore implements Store {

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
  private final ItemTable items;

  /** Makes or migrates the tables. */
  public PostgresStore(DataSource source) {
    database = new Database(source);
    Migrations.apply(database);
    codes = new CodeTable(database);
    items = new ItemTable(database, codes);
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
      List<Row> added =
          database.query(
              """
              WITH next AS (SELECT coalesce(max(generation) + 1, 0) AS generation FROM launch_deleted_items WHERE id = ?)
              INSERT INTO launch_items (id, generation, format, queue, priority, runner, runners, group_name, spec, code_hash, state, progress)
              SELECT ?, generation, greatest(?, CASE WHEN generation > 0 THEN ? END), ?, ?, ?, nullif(?::text[], '{}'), ?, ?, nullif(?, ''), ?, ?
              FROM next WHERE NOT EXISTS (SELECT FROM launch_items WHERE id = ?)
              ON CONFLICT DO NOTHING RETURNING id, generation, lease, enqueued_at, position
              """,
              result ->
                  row.withLease(ItemTable.lease(result))
                      .withTimes(
                          new Row.Times(
                              result.getObject("enqueued_at", OffsetDateTime.class).toInstant(),
                              result.getLong("position"),
                              null,
                              Duration.ZERO),
                          ""),
              row.id(),
              row.id(),
              Math.max(RowFormats.of(row.toSpec()), RowFormats.ofChoices(row)),
              RowFormats.REUSED_ID,
              row.queue(),
              row.placement().priority(),
              row.placement().runner(),
              severalRunners(row),
              row.group(),
              row.spec(),
              code == null ? "" : code.hash(),
              row.state().name(),
              row.progress(),
              row.id());
      List<Row> stored = added.isEmpty() ? get(List.of(row.id())) : added;
      if (!stored.isEmpty()) {
        return stored.get(0);
      }
    }
  }

  private static List<String> severalRunners(Row row) {
    return row.placement().runners().size() > 1 ? row.placement().runners() : List.of();
  }

  @Override
  public List<Row> get(Collection<String> ids) {
    return items.get(ids);
  }

  @Override
  public List<Row> claim(String queue, int max, Duration lease, RunnerStates runners) {
    return items.claim(
        ItemTable.WITHOUT_SORTING,
        "",
        "NOT EXISTS (SELECT FROM launch_limits WHERE queue = ? AND amounts IS NOT NULL) AND "
            + RunnerStates.ALLOWS,
        max,
        lease,
        queue,
        queue,
        runners.unhealthy(),
        runners.passedOver());
  }

  @Override
  public List<Row> claimStopped(String queue, int max, Duration lease) {
    return items.claim("", "", "stop_grace_ms >= 0", max, lease, queue);
  }

  @Override
  public Map<Lease, Optional<StopRequest>> renew(Collection<Lease> held, Duration lease) {
    // Two transactions, since the result may be large: see Database.
    String stillHeld = " WHERE leased AND " + ItemTable.HAS_LEASE;
    List<String> keys = ItemTable.keys(held);
    database.execute(
        "UPDATE launch_items SET due_at = " + ItemTable.AFTER_MILLIS + stillHeld,
        lease.toMillis(),
        ItemTable.ids(held),
        keys);
    return database
        .query(
            "SELECT id, generation, lease, stop_grace_ms, default_grace_ms, stop_reason FROM launch_items"
                + stillHeld,
            result ->
                Map.entry(ItemTable.lease(result), Optional.ofNullable(ItemTable.stop(result))),
            ItemTable.ids(held),
            keys)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  @Override
  public boolean save(Row row, @Nullable Duration dueAfter) {
    Row.Saved saved = row.saved();
    return database.returnsRows(
        """
        UPDATE launch_items SET state = ?, ended = ?, progress = ?, history = ?, runner = ?, may_run = ?, format = greatest(format, ?),
          demand = CASE WHEN ? THEN demand END, leased = ?,
          due_at = CASE WHEN ? THEN due_at WHEN stop_grace_ms >= 0 AND ? THEN now() ELSE %s END
        WHERE id = ? AND generation = ? AND lease = ? AND leased RETURNING 1
        """
            .formatted(ItemTable.AFTER_MILLIS),
        row.state().name(),
        row.state().isFinal(),
        saved.progress(),
        saved.history(),
        saved.runner(),
        saved.mayRun(),
        RowFormats.ofChoices(row),
        saved.mayRun() || dueAfter == null,
        dueAfter == null,
        dueAfter == null,
        row.stop() == null,
        dueAfter == null ? 0L : dueAfter.toMillis(),
        row.id(),
        row.lease().generation(),
        row.lease().number());
  }

  @Override
  public boolean replace(Row read, Row changed) {
    return database.returnsRows(
        """
        UPDATE launch_items SET state = ?, progress = ?, history = ?, queue = ?, priority = ?, runner = ?, runners = nullif(?::text[], '{}'),
          format = greatest(format, ?), demand = NULL, ended = false, due_at = CASE WHEN ended THEN now() ELSE due_at END,
          stop_grace_ms = CASE WHEN ended THEN -1 ELSE stop_grace_ms END
        WHERE id = ? AND generation = ? AND lease = ? AND state = ? AND NOT leased RETURNING 1
        """,
        changed.state().name(),
        changed.progress(),
        changed.saved().history(),
        changed.queue(),
        changed.placement().priority(),
        changed.saved().runner(),
        severalRunners(changed),
        RowFormats.ofChoices(changed),
        read.id(),
        read.lease().generation(),
        read.lease().number(),
        read.state().name());
  }

  @Override
  public void requestStop(String id, StopRequest stop, boolean onlyIfWaiting) {
    database.execute(
        """
        UPDATE launch_items SET stop_grace_ms = ?, default_grace_ms = ?, stop_reason = CASE WHEN stop_grace_ms >= 0 AND stop_reason <> '' THEN stop_reason ELSE ? END,
          ended = lease = 0,
          state = CASE WHEN lease = 0 THEN 'STOPPED' ELSE state END,
          due_at = CASE WHEN leased THEN due_at ELSE now() END
        WHERE id = ? AND NOT ended AND (lease = 0 OR NOT ?)
        """,
        stop.grace().toMillis(),
        stop.isMinimum() ? stop.grace().toMillis() : -1L,
        stop.reason().replace('\0', ' '),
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
            AND NOT EXISTS (SELECT FROM launch_items WHERE group_name = name AND group_name <> '' AND NOT ended) RETURNING name),
        %s SELECT FROM ended_group
        """
            .formatted(
                DELETE_ITEMS.formatted(
                    "group_name <> '' AND group_name IN (SELECT name FROM ended_group)")),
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
            .formatted(ItemTable.AFTER_MILLIS),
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
  public List<String> groups() {
    return database.query("SELECT name FROM launch_groups", result -> result.getString(1)).stream()
        .sorted()
        .toList();
  }

  @Override
  public String groupDescription(String group) {
    return String.join(
        "",
        database.query(
            "SELECT description FROM launch_groups WHERE name = ?",
            result -> result.getString(1),
            group));
  }

  @Override
  public boolean describeGroup(String group, String expected, String description) {
    return database.returnsRows(
        "UPDATE launch_groups SET description = ? WHERE name = ? AND description = ? RETURNING 1",
        description,
        group,
        expected);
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

  @Override
  public Listing listing() {
    return new ItemListing(items);
  }

  @Override
  public Limits limits() {
    return new LimitTable(items);
  }

  @Override
  public Chunks metrics() {
    return new MetricTable(database);
  }

  @Override
  public Agents agents() {
    return new AgentTable(database);
  }

  private boolean deletes(String sql, Object... parameters) {
    boolean deleted = database.returnsRows(sql, parameters);
    if (deleted) {
      codes.removeUnused();
    }
    return deleted;
  }
}
