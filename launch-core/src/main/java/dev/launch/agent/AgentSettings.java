package dev.launch.agent;

import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.internal.Backoff;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

record AgentSettings(
    Map<String, Runner> runners,
    List<String> queues,
    int maxRuns,
    int maxRetries,
    Predicate<RunStatus> retryOn,
    Backoff backoff,
    Duration lostNodeWait,
    ResultCheck check,
    Duration pollInterval,
    Duration lease) {}
