package dev.launch.internal.store.postgres;

import static dev.launch.internal.store.postgres.ItemTable.BY_INDEX;
import static dev.launch.internal.store.postgres.ItemTable.DUE;
import static dev.launch.internal.store.postgres.ItemTable.MILLIS;
import static dev.launch.internal.store.postgres.ItemTable.column;
import static java.util.Objects.requireNonNullElse;

import dev.launch.agent.ItemGroup;
import dev.launch.internal.item.Amounts;
import dev.launch.internal.item.Effect;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import dev.launch.internal.item.StopRequest;
import dev.launch.internal.store.Heartbeat;
import dev.launch.internal.store.Leases;
import dev.launch.internal.text.Hashes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Agents' statements. Each method is one round trip, for any number of items and queues. */
record PostgresLeases(ItemTable items) implements Leases {
  private static final String COUNTED = "(state = 'RUNNING' OR (sent <> 'NOT_SENT' AND NOT ended))";
  private static final String IN_TURN = " ORDER BY priority DESC, position";

  /** Matches what is due and may start, given arrays named {@code healthy} and {@code usable}. */
  private static final String STARTABLE =
      DUE
          + """
           AND stop IS NULL AND coalesce(CASE WHEN runners IS NOT NULL AND sent = 'NOT_SENT' THEN
            (SELECT one FROM jsonb_array_elements_text(runners) one WHERE one = ANY (healthy) LIMIT 1) END, runner) = ANY (usable)
          """;

  /**
   * Rows from arrays: the three of some leases, and any further arrays with their columns' names.
   */
  private static final String LEASES =
      "unnest(?::text[], ?::text[]::int[], ?::text[]::bigint[]%s) given (id, generation, lease%s)";

  private static final String HAS_LEASE =
      "(item.id, item.generation, item.lease) = (given.id, given.generation, given.lease)";

  /**
   * Leases the rows of {@code chosen}, and leaves their ids in a setting of the session, after a
   * token. {@link #CLAIMED} reads the rows after the COMMIT: to return them here would keep them
   * locked for as long as a frozen agent does not read. The token guards against a pooler that
   * changes the session in between.
   */
  private static final String LEASE =
      """
      claimed AS (
        UPDATE launch_items item SET state = 'RUNNING', lease = lease + 1, held = true, changed_in = txid_current(), due_at = now() + ?::bigint %s,
          sent = CASE WHEN item.sent = 'NOT_SENT' AND runners IS NULL THEN 'MAYBE_SENT' ELSE item.sent END
        FROM chosen WHERE item.id = chosen.id RETURNING item.id, lease, chosen.sent, chosen.held)
      SELECT WHERE set_config('launch.claimed', ?::text || (SELECT coalesce(json_agg(claimed), '[]')::text FROM claimed), false) IS NULL
      """
          .formatted(MILLIS);

  private static final String CLAIMED =
      """
      SELECT 'item' AS part, was.sent, was.held AS taken_over, (SELECT state FROM launch_groups WHERE name = group_name) AS group_state, %s
      FROM json_to_recordset(substring(current_setting('launch.claimed', true) FROM '^' || ?::text || '(.*)')::json)
        was (id text, lease bigint, sent text, held boolean),
        LATERAL (SELECT * FROM launch_items WHERE id = was.id AND lease = was.lease OFFSET 0) item
      """
          .formatted(ItemTable.COLUMNS);

  /** The agent's queues and runners. A later release's tables give no work to this one. */
  private static final String QUEUES =
      """
      queues AS MATERIALIZED (
        SELECT name, share, name IN (SELECT queue FROM launch_limits WHERE amounts IS NOT NULL) AS limited,
          ?::text[] AS own, ?::text[] AS healthy, ?::text[] AS usable
        FROM unnest(?::text[], ?::text[]::int[]) given (name, share) WHERE (SELECT version FROM launch_format) = %d)
      """
          .formatted(Migrations.FORMAT);

  private static final String CLAIM =
      BY_INDEX
          + """
          WITH %7$s,
          duties AS (
            UPDATE launch_clean_ups SET due_at = now() + ?::bigint %2$s WHERE run IN (
              SELECT run FROM queues, launch_clean_ups WHERE queue = name AND runner = ANY (usable) AND due_at <= now()
              LIMIT %3$d FOR UPDATE OF launch_clean_ups SKIP LOCKED) RETURNING run, runner)
          SELECT 'duty' AS part, run, runner FROM duties
          UNION ALL SELECT 'limited', name, '' FROM queues
            WHERE limited AND (SELECT true FROM launch_items WHERE queue = name AND %4$s AND NOT %5$s %6$s LIMIT 1)
          UNION ALL SELECT 'format', version::text, '' FROM launch_format WHERE version <> %1$d;
          WITH %7$s,
          chosen AS MATERIALIZED (
            (SELECT next.* FROM queues, LATERAL (
              SELECT * FROM (SELECT id, sent, held FROM launch_items WHERE NOT limited AND queue = name AND %4$s %6$s
                LIMIT share FOR UPDATE SKIP LOCKED) in_turn
              UNION ALL SELECT * FROM (SELECT one.* FROM (SELECT id FROM launch_items WHERE limited AND queue = name AND %5$s OFFSET 0) counted,
                LATERAL (SELECT id, sent, held FROM launch_items WHERE id = counted.id AND coalesce(%5$s, false) AND %4$s FOR UPDATE SKIP LOCKED) one
                LIMIT share) admitted) next LIMIT ?::int)
            UNION ALL (SELECT stopped.* FROM queues, LATERAL (
              SELECT id, sent, held FROM launch_items WHERE queue = name AND NOT ended AND stop IS NOT NULL AND due_at <= now()
                AND (sent = 'NOT_SENT' OR runner = ANY (own)) LIMIT %3$d FOR UPDATE SKIP LOCKED) stopped LIMIT %3$d)),
          """
              .formatted(Migrations.FORMAT, MILLIS, MAX_URGENT, STARTABLE, COUNTED, IN_TURN, QUEUES)
          + LEASE;

  private static final String WRITE =
      BY_INDEX
          + """
          WITH changed AS (
            UPDATE launch_items item SET state = given.state, ended = given.ended, ended_at = CASE WHEN given.ended THEN now() END,
              sent = given.sent, runner = given.runner, progress = given.progress, held = delay IS NULL,
              demand = CASE WHEN given.sent <> 'NOT_SENT' THEN coalesce(given.demand, item.demand) END,
              changed_in = txid_current(),
              due_at = CASE WHEN delay IS NULL THEN due_at WHEN stop IS NOT NULL AND NOT saw_stop THEN now() ELSE now() + delay %1$s END
            FROM %2$s WHERE %3$s AND held RETURNING item AS whole, deleted_run, deleted_on, deleted_after),
          %4$s,
          added AS (INSERT INTO launch_clean_ups SELECT deleted_run, (whole).queue, deleted_on, now() + deleted_after %1$s
            FROM changed WHERE deleted_run IS NOT NULL),
          done AS (DELETE FROM launch_clean_ups WHERE run = ANY (?)),
          given_up AS (UPDATE launch_clean_ups SET due_at = now() WHERE run = ANY (?))
          SELECT (whole).id, (whole).generation, (whole).lease FROM changed
          """
              .formatted(
                  MILLIS,
                  LEASES.formatted(
                      ", ?::text[], ?::text[]::boolean[], ?::text[], ?::text[], ?::text[], ?::text[], ?::text[]::bigint[], ?::text[]::boolean[], ?::text[], ?::text[], ?::text[]::bigint[]",
                      ", state, ended, sent, runner, progress, demand, delay, saw_stop, deleted_run, deleted_on, deleted_after"),
                  HAS_LEASE,
                  ItemTable.NOTE_ENDS);

  private Database database() {
    return items.database();
  }

  /** Joins parameters, of which a {@link Keys} stands for three. */
  private static Object[] parameters(Object... values) {
    return Stream.of(values)
        .flatMap(value -> value instanceof Keys keys ? keys.arrays() : Stream.of(value))
        .toArray();
  }

  private record Keys(Collection<Lease> leases) {
    Stream<Object> arrays() {
      return Stream.of(
          column(leases, Lease::id),
          column(leases, Lease::generation),
          column(leases, Lease::number));
    }
  }

  private Claimed claimed(ResultSet result) throws SQLException {
    String group = requireNonNullElse(result.getString("group_state"), "RUNNING");
    return new Claimed(
        items.item(result), result.getBoolean("taken_over"), ItemGroup.State.valueOf(group));
  }

  @Override
  public Claim claim(Map<String, Integer> shares, int max, Runners runners, Duration lease) {
    Claim claim = new Claim(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    String token = Hashes.random(16);
    List<@Nullable String> sizes = column(shares.values(), share -> share);
    database()
        .changeAndQuery(
            CLAIM,
            CLAIMED,
            result ->
                switch (result.getString("part")) {
                  case "item" -> claim.items().add(claimed(result));
                  case "duty" ->
                      claim.duties().add(new Duty(result.getString(2), result.getString(3)));
                  case "limited" -> claim.limited().add(result.getString(2));
                  default -> throw Migrations.tooNew(Integer.parseInt(result.getString(2)));
                },
            runners.all(),
            runners.healthy(),
            runners.usable(),
            shares.keySet(),
            sizes,
            lease.toMillis(),
            runners.all(),
            runners.healthy(),
            runners.usable(),
            shares.keySet(),
            sizes,
            max,
            lease.toMillis(),
            token,
            token);
    return claim;
  }

  /** Skips a row that is locked, since waiting could deadlock with a write of several rows. */
  @Override
  public Map<Lease, Optional<StopRequest>> renew(Collection<Lease> held, Duration lease) {
    String stillHeld =
        " FROM "
            + LEASES.formatted("", "")
            + ", LATERAL (SELECT id, generation, lease, stop FROM launch_items item WHERE held AND "
            + HAS_LEASE;
    return database()
        .changeAndQuery(
            BY_INDEX
                + "UPDATE launch_items SET due_at = now() + ?::bigint"
                + MILLIS
                + " WHERE id = ANY (ARRAY(SELECT item.id"
                + stillHeld
                + " FOR NO KEY UPDATE SKIP LOCKED) item))",
            "SELECT item.*" + stillHeld + " OFFSET 0) item",
            result ->
                Map.entry(
                    ItemTable.lease(result),
                    Optional.ofNullable(ItemTable.parse(result, "stop", StopRequest.class))),
            parameters(lease.toMillis(), new Keys(held), new Keys(held)))
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  @Override
  public Set<Lease> write(
      List<Write> writes, List<String> done, List<String> givenUp, Duration lease) {
    List<Item> all = writes.stream().map(Write::item).toList();
    List<Optional<Effect.Release>> releases =
        writes.stream().map(write -> Optional.ofNullable(write.release())).toList();
    List<Optional<Effect.Deletion>> deletions =
        releases.stream().map(release -> release.map(Effect.Release::deletion)).toList();
    return Set.copyOf(
        database()
            .query(
                WRITE,
                ItemTable::lease,
                parameters(
                    new Keys(all.stream().map(Item::lease).toList()),
                    column(all, Item::state),
                    column(all, item -> item.state().isFinal()),
                    column(all, Item::sent),
                    column(all, Item::runner),
                    column(all, item -> item.progress().toJson()),
                    column(writes, write -> ItemTable.json(write.demand())),
                    column(
                        releases,
                        release -> release.map(one -> one.delay().toMillis()).orElse(null)),
                    column(all, item -> item.stop() != null),
                    column(deletions, deletion -> deletion.map(Effect.Deletion::run).orElse(null)),
                    column(
                        deletions, deletion -> deletion.map(Effect.Deletion::runner).orElse(null)),
                    column(
                        deletions,
                        deletion ->
                            deletion
                                .map(Effect.Deletion::delay)
                                .filter(delay -> !delay.isZero())
                                .orElse(lease)
                                .toMillis()),
                    done,
                    givenUp)));
  }

  /** A limit that is removed keeps its row, so that its version never goes back. */
  @Override
  public void setLimit(String queue, @Nullable Amounts limit) {
    database()
        .execute(
            """
            INSERT INTO launch_limits VALUES (?, ?) ON CONFLICT (queue) DO UPDATE SET amounts = excluded.amounts, version = launch_limits.version + 1;
            UPDATE launch_items SET passed_over = false WHERE queue = ? AND passed_over AND NOT ended
            """,
            queue,
            ItemTable.json(limit),
            queue);
  }

  @Override
  public Optional<Amounts> limit(String queue) {
    return amounts(
        "SELECT amounts FROM launch_limits WHERE queue = ? AND amounts IS NOT NULL", queue);
  }

  @Override
  public Optional<Amounts> demand(String id) {
    return amounts("SELECT demand FROM launch_items WHERE id = ? AND demand IS NOT NULL", id);
  }

  private Optional<Amounts> amounts(String sql, String key) {
    return database()
        .query(sql, result -> ItemTable.GSON.fromJson(result.getString(1), Amounts.class), key)
        .stream()
        .findAny();
  }

  /** The version is read first, so an admission that the later statements miss has raised it. */
  @Override
  public Optional<Line> line(String queue, Runners runners, int max) {
    List<Demand> counted = new ArrayList<>();
    List<Demand> waiting = new ArrayList<>();
    List<Line> lines = new ArrayList<>();
    String select =
        "item.demand, item.sent, "
            + ItemTable.COLUMNS.replace(
                "item.spec,", "CASE WHEN item.demand IS NULL THEN item.spec ELSE '' END AS spec,");
    database()
        .query(
            BY_INDEX
                + """
                SELECT 'limit' AS part, amounts, version FROM launch_limits WHERE queue = ? AND amounts IS NOT NULL;
                SELECT 'counted' AS part, %1$s FROM launch_items item WHERE queue = ? AND %2$s;
                SELECT 'waiting' AS part, %1$s FROM launch_items item, (SELECT ?::text[] AS healthy, ?::text[] AS usable) given
                WHERE queue = ? AND NOT %2$s AND %3$s %4$s LIMIT ?::int
                """
                    .formatted(select, COUNTED, STARTABLE, IN_TURN),
            result -> {
              String part = result.getString("part");
              if (part.equals("limit")) {
                return lines.add(
                    new Line(
                        ItemTable.GSON.fromJson(result.getString(2), Amounts.class),
                        result.getLong(3),
                        counted,
                        waiting));
              }
              Amounts amounts = ItemTable.parse(result, "demand", Amounts.class);
              return (part.equals("counted") ? counted : waiting)
                  .add(
                      new Demand(
                          ItemTable.lease(result),
                          amounts,
                          amounts == null ? items.item(result) : null));
            },
            queue,
            queue,
            runners.healthy(),
            runners.usable(),
            queue,
            max);
    return lines.stream().findAny();
  }

  @Override
  public List<Claimed> admit(
      String queue,
      long version,
      Map<Lease, Amounts> demands,
      Set<Lease> tooLarge,
      List<Lease> chosen,
      Duration lease) {
    // The first statement locks the limit's row. The others act only if it had this version.
    // "queue || ''" keeps PostgreSQL from searching the queue's index in place of the key's.
    String token = Hashes.random(16);
    String hasTurn = "current_setting('launch.admitting') = 'true' AND queue || '' = ? AND ";
    return database()
        .changeAndQuery(
            BY_INDEX
                + """
                WITH turn AS (UPDATE launch_limits SET version = version + 1 WHERE queue = ? AND version = ? RETURNING 1)
                SELECT WHERE set_config('launch.admitting', EXISTS (SELECT FROM turn)::text, true) IS NULL;
                UPDATE launch_items item SET demand = given.demand, passed_over = too_large FROM %1$s WHERE %2$s %3$s AND NOT %4$s;
                WITH chosen AS MATERIALIZED (SELECT one.* FROM %5$s, LATERAL (
                  SELECT id, sent, held FROM launch_items item WHERE %2$s %3$s AND %6$s FOR UPDATE SKIP LOCKED) one),
                """
                    .formatted(
                        LEASES.formatted(
                            ", ?::text[], ?::text[]::boolean[]", ", demand, too_large"),
                        hasTurn,
                        HAS_LEASE,
                        COUNTED,
                        LEASES.formatted("", ""),
                        DUE)
                + LEASE,
            CLAIMED,
            this::claimed,
            parameters(
                queue,
                version,
                new Keys(demands.keySet()),
                column(demands.values(), ItemTable::json),
                column(demands.keySet(), tooLarge::contains),
                queue,
                new Keys(chosen),
                queue,
                lease.toMillis(),
                token,
                token));
  }

  @Override
  public void announce(String id, @Nullable Heartbeat heartbeat, Duration validFor) {
    if (heartbeat == null) {
      database().execute("DELETE FROM launch_agents WHERE id = ?", id);
      return;
    }
    database()
        .execute(
            """
            DELETE FROM launch_agents WHERE id IN (SELECT id FROM launch_agents WHERE until < now() - interval '1 day' FOR UPDATE SKIP LOCKED);
            INSERT INTO launch_agents VALUES (?, ?, now(), now() + ?::bigint %s, ?)
            ON CONFLICT (id) DO UPDATE SET info = excluded.info, heartbeat = excluded.heartbeat, until = excluded.until
            """
                .formatted(MILLIS),
            id,
            ItemTable.json(heartbeat),
            validFor.toMillis(),
            heartbeat.queues());
  }

  @Override
  public List<Announced> agents() {
    return database()
        .query(
            "SELECT id, info, heartbeat, until > now() FROM launch_agents ORDER BY id",
            result ->
                new Announced(
                    result.getString(1),
                    ItemTable.GSON.fromJson(result.getString(2), Heartbeat.class),
                    result.getObject(3, OffsetDateTime.class).toInstant(),
                    result.getBoolean(4)));
  }
}
