package dev.launch.internal.queue;

import dev.launch.agent.ItemState;
import dev.launch.agent.Placement;
import dev.launch.internal.util.Failures;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and leases rows of {@code launch_items}, for the other classes of the PostgreSQL store. */
record ItemTable(Database database, CodeTable codes) {
  static final String AFTER_MILLIS = "now() + ? * interval '1 millisecond'";

  /**
   * Matches the rows that still have one of some leases. Its parameters are their {@link #ids} and
   * their {@link #keys}.
   */
  static final String HAS_LEASE =
      "id = ANY (?) AND generation || ' ' || lease || ' ' || id IN (SELECT unnest(?::text[]))";

  /** Matches the items of a queue that an agent may take now. */
  static final String DUE =
      "queue = ? AND NOT ended AND due_at <= now() AND format <= %d AND (lease > 0 OR group_name NOT IN (SELECT name FROM launch_groups WHERE state <> '%s'))"
          .formatted(RowFormats.NEWEST, Store.GROUP_RUNNING);

  static final String IN_TURN = " ORDER BY priority DESC, position";

  /**
   * Keeps PostgreSQL from settling on one plan for all parameters, since queues and states differ
   * so much in size.
   */
  static final String PLAN_EACH_TIME = "SET LOCAL plan_cache_mode = force_custom_plan; ";

  /**
   * Makes PostgreSQL walk the index that is in the order of {@link #IN_TURN}. While a table has no
   * statistics, it would read and sort the whole queue to find the first few. This does not suit a
   * condition that few items meet, which has an index of its own.
   */
  static final String WITHOUT_SORTING = "SET LOCAL enable_sort = off; ";

  List<Row> get(Collection<String> ids) {
    return select("", "id = ANY (?)" + IN_TURN, ids);
  }

  /** Reads the rows that match, with what follows WHERE. */
  List<Row> select(String settings, String clauses, Object... parameters) {
    List<Stored> stored =
        database.query(
            settings
                + """
        SELECT id, generation, lease, format, queue, priority, runner, runners, may_run, group_name, spec, code_hash, state,
          stop_grace_ms, default_grace_ms, stop_reason, progress, history, enqueued_at, position, ended_at,
          CASE WHEN leased OR ended THEN 0 ELSE greatest(0, ceil(extract(epoch FROM due_at - now()) * 1000)) END::bigint AS due_in_ms,
          coalesce((SELECT problem FROM launch_runner_problems paused WHERE (paused.queue, paused.runner) = (item.queue, item.runner)
            AND until > now() AND NOT leased AND NOT ended), '') AS problem
        FROM launch_items item WHERE
        """
                + clauses,
            result -> new Stored(row(result), result.getString("code_hash")),
            parameters);
    return stored.stream().flatMap(this::withCode).toList();
  }

  /**
   * Leases the first items that are due and match. {@code before} holds earlier parts of the WITH
   * clause, each ending in a comma.
   */
  List<Row> claim(
      String settings,
      String before,
      String condition,
      int max,
      Duration lease,
      Object... parameters) {
    List<Lease> claimed =
        database.query(
            settings
                + """
        WITH %s due AS MATERIALIZED (SELECT id FROM launch_items WHERE %s AND %s %s LIMIT %d FOR UPDATE SKIP LOCKED)
        UPDATE launch_items SET state = 'RUNNING', lease = lease + 1, leased = true, due_at = %s
        WHERE id = ANY (ARRAY(SELECT id FROM due)) RETURNING id, generation, lease
        """
                    .formatted(before, DUE, condition, IN_TURN, max, AFTER_MILLIS),
            ItemTable::lease,
            Stream.concat(Stream.of(parameters), Stream.of(lease.toMillis())).toArray());
    return claimed.isEmpty()
        ? List.of()
        : get(ids(claimed)).stream().filter(row -> claimed.contains(row.lease())).toList();
  }

  static List<String> ids(Collection<Lease> leases) {
    return leases.stream().map(Lease::id).toList();
  }

  static List<String> keys(Collection<Lease> leases) {
    return leases.stream()
        .map(lease -> lease.generation() + " " + lease.number() + " " + lease.id())
        .toList();
  }

  private record Stored(Row row, @Nullable String codeHash) {}

  /** Leaves out an item that was deleted, with its code, since it was read. */
  private Stream<Row> withCode(Stored stored) {
    return stored.codeHash() == null
        ? Stream.of(stored.row())
        : Stream.ofNullable(codes.get(stored.codeHash())).map(stored.row()::withCode);
  }

  static Lease lease(ResultSet result) throws SQLException {
    return new Lease(result.getString("id"), result.getInt("generation"), result.getLong("lease"));
  }

  /**
   * Release 0.1.0 writes only {@code stop_grace_ms}. So a period is the default one only while both
   * columns agree.
   */
  static @Nullable StopRequest stop(ResultSet result) throws SQLException {
    long grace = result.getLong("stop_grace_ms");
    return grace < 0
        ? null
        : new StopRequest(
            Duration.ofMillis(grace),
            grace == result.getLong("default_grace_ms"),
            result.getString("stop_reason"));
  }

  private static Row row(ResultSet result) throws SQLException {
    int format = result.getInt("format");
    if (format > RowFormats.NEWEST) {
      throw Failures.unsupported(
          "Item '%s' has format %d, and this release reads format %d. Upgrade Launch"
              .formatted(result.getString("id"), format, RowFormats.NEWEST));
    }
    Array runners = result.getArray("runners");
    Placement placement =
        Placement.defaults()
            .queue(result.getString("queue"))
            .priority(result.getInt("priority"))
            .runners(
                runners == null
                    ? new String[] {result.getString("runner")}
                    : (String[]) runners.getArray());
    OffsetDateTime ended = result.getObject("ended_at", OffsetDateTime.class);
    return new Row(
        lease(result),
        placement,
        result.getString("group_name"),
        result.getString("spec"),
        null,
        ItemState.valueOf(result.getString("state")),
        stop(result),
        new Row.Saved(
            result.getString("progress"),
            result.getString("history"),
            result.getString("runner"),
            result.getBoolean("may_run")),
        new Row.Times(
            result.getObject("enqueued_at", OffsetDateTime.class).toInstant(),
            result.getLong("position"),
            ended == null ? null : ended.toInstant(),
            Duration.ofMillis(result.getLong("due_in_ms"))),
        result.getString("problem"));
  }
}
