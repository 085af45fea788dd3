package com.example.orchestrator;

import dev.launch.Subscription;
import dev.launch.agent.Attempt;
import dev.launch.agent.ItemQuery;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Exports one queue's depth, waiting time and retries, whichever JVMs its agents run in. */
public final class QueueMetrics implements AutoCloseable {
  private static final int MAX_ITEMS = 100_000;

  /** The last attempt that was counted, of each of the latest items. */
  private final Map<String, Integer> counted = new LinkedHashMap<>();

  private final Instant since = Instant.now().truncatedTo(ChronoUnit.MILLIS);
  private final Timer waitingTime;
  private final Counter retries;
  private final Subscription changes;

  public QueueMetrics(RunQueue queue, String name, MeterRegistry registry) {
    ItemQuery waiting = ItemQuery.all().queue(name).state(ItemState.WAITING);
    Gauge.builder(
            "launch.queue.depth",
            () ->
                queue
                    .counts(waiting)
                    .getOrDefault(name, Map.of())
                    .getOrDefault(ItemState.WAITING, 0L))
        .tag("queue", name)
        .register(registry);
    waitingTime = registry.timer("launch.queue.waiting.time", "queue", name);
    retries = registry.counter("launch.queue.retries", "queue", name);
    changes =
        queue.subscribe(
            item -> {
              if (item.placement().queue().equals(name)) {
                count(item);
              }
            });
  }

  /** One call may stand for several changes, so this looks at every attempt that is new. */
  private synchronized void count(QueueItem item) {
    List<Attempt> attempts = item.attempts();
    for (Attempt attempt : attempts) {
      Instant submitted = attempt.submittedAt().orElse(Instant.MIN);
      if (submitted.isBefore(since) || attempt.number() <= counted.getOrDefault(item.id(), 0)) {
        continue;
      }
      counted.put(item.id(), attempt.number());
      if (attempt.number() == 1) {
        waitingTime.record(Duration.between(item.enqueuedAt(), submitted));
      } else {
        retries.increment();
      }
    }
    if (counted.size() > MAX_ITEMS) {
      counted.remove(counted.keySet().iterator().next());
    }
  }

  @Override
  public void close() {
    changes.close();
  }
}
