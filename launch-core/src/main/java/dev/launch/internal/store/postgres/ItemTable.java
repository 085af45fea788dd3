package dev.launch.internal.store.postgres;

import static java.util.Objects.requireNonNullElse;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.launch.agent.ItemState;
import dev.launch.agent.Placement;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.ItemSpec;
import dev.launch.internal.item.Lease;
import dev.launch.internal.item.Phase;
import dev.launch.internal.item.Progress;
import dev.launch.internal.item.Sent;
import dev.launch.internal.item.StopRequest;
import dev.launch.internal.store.Heartbeat;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The columns of {@code launch_items}, and the conditions that several statements share. */
record ItemTable(Database database, CodeTable codes) {
  static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();
  static final String MILLIS = " * interval '1 millisecond'";

  /** What {@link #item} reads, of a row named {@code item}. */
  static final String COLUMNS =
      """
      item.id, item.generation, item.lease, item.queue, item.priority, item.runner, item.runners, item.group_name,
      item.spec, item.code_hash, item.state, item.stop, item.progress, item.enqueued_at, item.position, item.ended_at,
      item.held, item.changed_in,
      CASE WHEN item.held OR item.ended THEN 0 ELSE greatest(0, ceil(extract(epoch FROM item.due_at - now()) * 1000)) END::bigint AS due_in_ms,
      CASE WHEN NOT (item.held OR item.ended) THEN
        (SELECT json_agg(info::json)::text FROM launch_agents WHERE until > now() AND item.queue = ANY (queues)) END AS agents
      """;

  static final String SELECT = "SELECT item.sent, " + COLUMNS + " FROM launch_items item WHERE ";

  /** Matches the items that an agent may take now. */
  static final String DUE =
      "NOT ended AND NOT passed_over AND due_at <= now()"
          + " AND (lease > 0 OR group_name NOT IN (SELECT name FROM launch_groups WHERE state <> 'RUNNING'))";

  /** Keeps PostgreSQL from settling on one plan, since queues and states differ so much in size. */
  static final String PLAN_EACH_TIME = "SET LOCAL plan_cache_mode = force_custom_plan; ";

  /**
   * Has PostgreSQL plan once, and reach every row through an index. While a table has no
   * statistics, it would read and sort a whole queue to find the first few.
   */
  static final String BY_INDEX =
      """
      SELECT WHERE concat(set_config('enable_sort', 'off', true), set_config('enable_seqscan', 'off', true),
        set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
        set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)) IS NULL;
      """;

  /** Part of a WITH clause. Notes the end of each row of {@code changed} for every handler. */
  static final String NOTE_ENDS =
      """
      noted AS (INSERT INTO launch_ends (handler, item, code_hash)
        SELECT name, to_json(whole), (whole).code_hash FROM changed, launch_end_handlers WHERE (whole).ended)
      """;

  static Lease lease(ResultSet result) throws SQLException {
    return new Lease(result.getString("id"), result.getInt("generation"), result.getLong("lease"));
  }

  static <T> @Nullable T parse(ResultSet result, String column, Class<T> type) throws SQLException {
    return GSON.fromJson(result.getString(column), type);
  }

  static @Nullable String json(@Nullable Object value) {
    return value == null ? null : GSON.toJson(value);
  }

  /** Returns the item's runners as JSON, or null if it has only one. */
  static @Nullable String severalRunners(Item item) {
    return json(item.placement().runners().size() > 1 ? item.placement().runners() : null);
  }

  /** Returns one field of each row, for a statement that takes its rows as arrays. */
  static <T> List<@Nullable String> column(
      Collection<T> rows, Function<T, @Nullable Object> field) {
    return rows.stream().map(field).map(value -> Objects.toString(value, null)).toList();
  }

  Item item(ResultSet result) throws SQLException {
    String runner = result.getString("runner");
    String[] runners =
        requireNonNullElse(parse(result, "runners", String[].class), new String[] {runner});
    Placement placement =
        Placement.defaults()
            .queue(result.getString("queue"))
            .priority(result.getInt("priority"))
            .runners(runners);
    ItemState state = ItemState.valueOf(result.getString("state"));
    OffsetDateTime ended = result.getObject("ended_at", OffsetDateTime.class);
    Heartbeat[] agents =
        requireNonNullElse(parse(result, "agents", Heartbeat[].class), new Heartbeat[0]);
    return new Item(
        lease(result),
        placement,
        result.getString("group_name"),
        new ItemSpec(result.getString("spec"), result.getString("code_hash"), codes::get),
        state,
        state.isFinal() ? Phase.ENDED : Phase.WAITING,
        Sent.valueOf(result.getString("sent")),
        runner,
        parse(result, "stop", StopRequest.class),
        Progress.parse(result.getString("progress")),
        new Item.Stored(
            result.getObject("enqueued_at", OffsetDateTime.class).toInstant(),
            result.getLong("position"),
            ended == null ? null : ended.toInstant(),
            Duration.ofMillis(result.getLong("due_in_ms")),
            result.getBoolean("held"),
            result.getLong("changed_in"),
            Heartbeat.problemOf(List.of(agents), placement.queue(), runner)));
  }
}
