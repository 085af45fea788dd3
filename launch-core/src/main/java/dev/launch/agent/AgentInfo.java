package dev.launch.agent;

import dev.launch.Health;
import dev.launch.internal.store.Heartbeat;
import dev.launch.internal.store.Leases;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** An agent of a queue, as of its last heartbeat. Immutable. */
public final class AgentInfo {
  private final Leases.Announced agent;
  private final Heartbeat stored;

  AgentInfo(Leases.Announced agent) {
    this.agent = agent;
    stored = agent.heartbeat();
  }

  /** Returns its {@link Agent#id}. */
  public String id() {
    return agent.id();
  }

  public Instant heartbeat() {
    return agent.time();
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
   * Returns its runners by name. One that is paused or cannot watch its runs is not fresh, and says
   * why.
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
