package dev.launch.internal.store.postgres;

import com.google.gson.JsonObject;
import dev.launch.agent.ItemState;
import dev.launch.internal.item.Item;
import dev.launch.internal.store.Filter;
import dev.launch.internal.store.Store;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds items in PostgreSQL. Each order and filter has an index, so a page costs the same however
 * many items are stored.
 */
record ItemListing(ItemTable items) {
  /** PostgreSQL takes no later time. */
  private static final Instant LATEST = Instant.parse("9999-01-01T00:00:00Z");

  private static final class Where {
    final StringBuilder sql = new StringBuilder("true");
    final List<Object> parameters = new ArrayList<>();

    Where(Filter filter) {
      and("queue = ?", filter.queue());
      and("group_name <> '' AND group_name = ?", filter.group());
      and("labels @> ?::jsonb", labels(filter.labels()));
      and("enqueued_at >= ?", filter.enqueuedFrom());
      and("enqueued_at < ?", filter.enqueuedBefore());
      and("ended AND ended_at < ?", filter.endedBefore());
      and("(NOT ended OR (ended AND ended_at >= ?))", filter.notEndedBefore());
      List<String> states = filter.states().stream().map(ItemState::name).toList();
      if (states.size() == 1) {
        and("state = ?", states.get(0));
      } else if (filter.wantsOnlyOpen()) {
        sql.append(" AND NOT ended");
      } else if (!states.isEmpty()) {
        and("state = ANY (?)", states);
      }
    }

    void and(String condition, @Nullable Object value) {
      if (value != null) {
        sql.append(" AND ").append(condition);
        parameters.add(value instanceof Instant time ? timestamp(time) : value);
      }
    }
  }

  private static OffsetDateTime timestamp(Instant time) {
    return (time.isBefore(Instant.EPOCH) ? Instant.EPOCH : time.isAfter(LATEST) ? LATEST : time)
        .atOffset(ZoneOffset.UTC);
  }

  List<Item> page(Filter filter) {
    Where where = new Where(filter);
    Item.Stored after = filter.after();
    if (after != null) {
      where.and(
          "(enqueued_at, position) " + (filter.newestFirst() ? "<" : ">") + " (?, ?)",
          after.enqueued());
      where.parameters.add(after.position());
    }
    String order =
        filter.newestFirst() ? "enqueued_at DESC, position DESC" : "enqueued_at, position";
    return items
        .database()
        .query(
            ItemTable.PLAN_EACH_TIME
                + ItemTable.SELECT
                + where.sql
                + " ORDER BY "
                + order
                + " LIMIT "
                + filter.pageSize(),
            items::item,
            where.parameters.toArray());
  }

  /** Returns labels as the column has them, which is null for none. It cannot hold NUL. */
  static @Nullable String labels(Map<String, String> labels) {
    JsonObject json = new JsonObject();
    labels.forEach(
        (key, value) -> json.addProperty(key.replace('\0', ' '), value.replace('\0', ' ')));
    return labels.isEmpty() ? null : json.toString();
  }

  Map<String, Map<ItemState, Long>> counts(Filter filter) {
    Where where = new Where(filter);
    Map<String, Map<ItemState, Long>> counts = new TreeMap<>();
    items
        .database()
        .query(
            ItemTable.PLAN_EACH_TIME
                + "SELECT queue, state, count(*) FROM launch_items WHERE "
                + where.sql
                + " GROUP BY queue, state",
            result ->
                Map.entry(
                    result.getString(1),
                    Map.entry(ItemState.valueOf(result.getString(2)), result.getLong(3))),
            where.parameters.toArray())
        .forEach(
            count ->
                counts
                    .computeIfAbsent(count.getKey(), queue -> new EnumMap<>(ItemState.class))
                    .put(count.getValue().getKey(), count.getValue().getValue()));
    return counts;
  }

  long countAhead(Item item) {
    return items
        .database()
        .query(
            "SELECT count(*) FROM launch_items WHERE queue = ? AND "
                + ItemTable.DUE
                + " AND state = 'WAITING' AND priority >= ? AND (priority > ? OR position < ?)",
            result -> result.getLong(1),
            item.queue(),
            item.placement().priority(),
            item.placement().priority(),
            item.stored().position())
        .get(0);
  }

  /**
   * The cursor is a snapshot. A counter or a time would miss a transaction that began before a look
   * and committed after it.
   */
  Store.Changes changedSince(@Nullable String cursor) {
    if (cursor == null) {
      return items
          .database()
          .query(
              "SELECT txid_current_snapshot()::text",
              result -> new Store.Changes(List.of(), result.getString(1)))
          .get(0);
    }
    return items
        .database()
        .query(
            ItemTable.PLAN_EACH_TIME
                + """
            SELECT txid_current_snapshot()::text, ARRAY(
              SELECT id FROM launch_items WHERE changed_in = ANY (ARRAY(SELECT txid_snapshot_xip(?::txid_snapshot)))
              UNION ALL (SELECT id FROM launch_items
                WHERE changed_in >= txid_snapshot_xmax(?::txid_snapshot) AND changed_in < txid_snapshot_xmax(txid_current_snapshot())
                ORDER BY changed_in))
            """,
            result ->
                new Store.Changes(
                    List.of((String[]) result.getArray(2).getArray()), result.getString(1)),
            cursor,
            cursor)
        .get(0);
  }
}
