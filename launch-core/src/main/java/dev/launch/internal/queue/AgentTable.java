package dev.launch.internal.queue;

import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.List;

/** Agents' heartbeats in PostgreSQL. */
record AgentTable(Database database) implements Store.Agents {
  @Override
  public void heartbeat(String id, String json, Duration validFor) {
    database.execute(
        """
        DELETE FROM launch_agents WHERE id IN (SELECT id FROM launch_agents WHERE until < now() - interval '1 day' FOR UPDATE SKIP LOCKED);
        INSERT INTO launch_agents VALUES (?, ?, now(), %s)
        ON CONFLICT (id) DO UPDATE SET info = excluded.info, heartbeat = excluded.heartbeat, until = excluded.until
        """
            .formatted(ItemTable.AFTER_MILLIS),
        id,
        json,
        validFor.toMillis());
  }

  @Override
  public void remove(String id) {
    database.execute("DELETE FROM launch_agents WHERE id = ?", id);
  }

  @Override
  public List<Store.StoredAgent> list() {
    return database.query(
        "SELECT id, info, heartbeat, until > now() FROM launch_agents ORDER BY id",
        result ->
            new Store.StoredAgent(
                result.getString(1),
                result.getString(2),
                result.getObject(3, OffsetDateTime.class).toInstant(),
                result.getBoolean(4)));
  }
}
