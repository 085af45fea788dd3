package dev.launch.internal.queue;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongSupplier;

/** The heartbeats of a queue in this JVM. */
final class MemoryAgents implements Store.Agents {
  private record Beat(String json, Instant time, long validUntil) {}

  private final Map<String, Beat> beats = new TreeMap<>();
  private final LongSupplier nanoTime;

  MemoryAgents(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
  }

  @Override
  public synchronized void heartbeat(String id, String json, Duration validFor) {
    beats.put(id, new Beat(json, Instant.now(), nanoTime.getAsLong() + validFor.toNanos()));
  }

  @Override
  public synchronized void remove(String id) {
    beats.remove(id);
  }

  @Override
  public synchronized List<Store.StoredAgent> list() {
    List<Store.StoredAgent> agents = new ArrayList<>();
    beats.forEach(
        (id, beat) ->
            agents.add(
                new Store.StoredAgent(
                    id, beat.json(), beat.time(), beat.validUntil() - nanoTime.getAsLong() > 0)));
    return agents;
  }
}
