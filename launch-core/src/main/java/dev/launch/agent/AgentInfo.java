package dev.launch.agent;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.launch.Health;
import dev.launch.internal.queue.Store;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An agent of a queue, as of its last heartbeat. Immutable. */
public final class AgentInfo {
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();

  /** A stored format. A runner with no problem is healthy. */
  private record Stored(List<String> queues, int heldItems, Map<String, StoredHealth> runners) {}

  private record StoredHealth(@Nullable String problem, long since) {}

  private final Store.StoredAgent agent;
  private final Stored stored;

  AgentInfo(Store.StoredAgent agent) {
    this.agent = agent;
    stored = GSON.fromJson(agent.json(), Stored.class);
  }

  static String toJson(List<String> queues, int heldItems, Map<String, Health> runners) {
    Map<String, StoredHealth> healths = new TreeMap<>();
    runners.forEach(
        (name, health) ->
            healths.put(
                name,
                new StoredHealth(
                    health.problem().orElse(null),
                    health.staleSince().map(Instant::toEpochMilli).orElse(0L))));
    return GSON.toJson(new Stored(queues, heldItems, healths));
  }

  /** Returns its {@link Agent#id}. */
  public String id() {
    return agent.id();
  }

  public Instant heartbeat() {
    return agent.heartbeat();
  }

  /** Returns whether its last heartbeat is younger than its lease. */
  public boolean isAlive() {
    return agent.alive();
  }

  /** Returns the queues that it takes from. */
  public List<String> queues() {
    return List.copyOf(stored.queues());
  }

  public int heldItems() {
    return stored.heldItems();
  }

  /**
   * Returns its runners by name. One that is paused or has lost sight of its runs is not fresh, and
   * says why.
   */
  public Map<String, Health> runners() {
    Map<String, Health> runners = new TreeMap<>();
    stored
        .runners()
        .forEach(
            (name, health) ->
                runners.put(
                    name,
                    health.problem() == null
                        ? Health.fresh(Map.of())
                        : Health.stale(
                            Instant.ofEpochMilli(health.since()), health.problem(), Map.of())));
    return Collections.unmodifiableMap(runners);
  }

  @Override
  public String toString() {
    return "Agent '"
        + id()
        + "' of "
        + queues()
        + (isAlive() ? "" : ", silent since " + heartbeat());
  }
}
