package dev.launch.agent;

import dev.launch.Runner;
import dev.launch.internal.util.Backoff;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What an {@link Agent.Builder} was given. */
record AgentSettings(
    Map<String, Runner> runners,
    List<String> queues,
    int maxRuns,
    int maxRetries,
    RetryPolicy retryPolicy,
    @Nullable LogStore logs,
    boolean keepsMetrics,
    Backoff backoff,
    Duration lostNodeWait,
    ResultCheck check,
    Duration pollInterval,
    Duration lease,
    LongSupplier nanoTime) {
  /** The most items that one claim takes. */
  static final int BATCH = 32;

  int maxStartingPerRunner() {
    return Math.max(1, Math.min(BATCH, maxRuns / runners.size()));
  }
}
