package dev.launch.internal.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.Cause;
import dev.launch.Health;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.agent.Agent;
import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.item.Event;
import dev.launch.internal.store.Heartbeat;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One runner as an agent uses it: its own workers, how many items it has, and whether it is paused.
 * So a runner that is slow or down holds up no other. Thread-safe.
 */
final class RunnerLane {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);
  private static final int WORKERS = 8;
  private static final int MAX_STARTING = 32;

  /** A watch that has been out of touch for this long is more than reconnecting. */
  private static final Duration LONG_STALE = Duration.ofSeconds(10);

  private static final int LONGEST_PAUSE_IN_POLLS = 30;

  /** Bounds the threads that blocking result checks can hold. */
  private static final int MAX_CONCLUDING = 256;

  /**
   * A runner whose submits make no progress for this long no longer keeps other runners' items of
   * lower priority waiting.
   */
  static final long SLOW_NANOS = MILLISECONDS.toNanos(300);

  /** How a held item counts against the agent's caps. */
  enum Load {
    /** Its run is being submitted or attached to. */
    STARTING,
    RUNNING,
    /**
     * Its run waits for quota or for a node. It takes a place only from the items of its own queue.
     */
    BLOCKED,
    /** It was claimed only to be stopped. */
    STOPPING,
    /** Its run has ended, and the result is being checked. */
    CONCLUDING;

    static Load of(RunStatus status) {
      boolean blocked =
          status.state() == RunState.QUEUED
              || status
                  .cause()
                  .filter(Set.of(Cause.QUOTA, Cause.UNSCHEDULABLE)::contains)
                  .isPresent();
      return blocked ? BLOCKED : RUNNING;
    }
  }

  final String name;
  final Runner runner;
  final ThreadPoolExecutor workers;
  private final AgentSettings settings;
  private final Backoff pauses;
  private final AtomicBoolean checking = new AtomicBoolean();

  /** What its monitor last said. */
  private volatile Health watchHealth = Health.fresh(Map.of());

  /** The spec of a probe that failed. Until that succeeds, items with a choice go elsewhere. */
  private volatile @Nullable RunSpec failedProbe;

  private volatile boolean used;

  @GuardedBy("this")
  private final Map<String, Integer> blocked = new HashMap<>();

  @GuardedBy("this")
  private Instant pausedSince = Instant.EPOCH;

  @GuardedBy("this")
  private final Map<Load, Integer> items = new EnumMap<>(Load.class);

  @GuardedBy("this")
  private long lastStartChange;

  @GuardedBy("this")
  private int failuresInARow;

  @GuardedBy("this")
  private long pausedUntil;

  @GuardedBy("this")
  private String problem = "";

  RunnerLane(String name, Runner runner, AgentSettings settings) {
    this.name = name;
    this.settings = settings;
    this.runner = runner;
    workers = Threads.pool("agent-worker-" + name, WORKERS);
    pauses =
        new Backoff(
            settings.pollInterval().toMillis(),
            settings.pollInterval().toMillis() * LONGEST_PAUSE_IN_POLLS);
  }

  static int maxStarting(AgentSettings settings) {
    return Math.max(1, Math.min(MAX_STARTING, settings.maxRuns() / settings.runners().size()));
  }

  synchronized int blocked(String queue) {
    return blocked.getOrDefault(queue, 0);
  }

  synchronized void count(Load load, String queue, int change) {
    if (load == Load.BLOCKED) {
      blocked.merge(queue, change, Integer::sum);
    }
    items.merge(load, change, Integer::sum);
    if (load == Load.STARTING) {
      lastStartChange = settings.now();
    }
  }

  @GuardedBy("this")
  private int count(Load load) {
    return items.getOrDefault(load, 0);
  }

  /** Returns how many of the agent's {@code maxRuns} its items take. */
  synchronized int runs() {
    return count(Load.STARTING) + count(Load.RUNNING);
  }

  /**
   * Returns how many more items it may start now. The limit keeps submits that hang from taking all
   * of {@code maxRuns}.
   */
  synchronized int room() {
    return Math.max(0, maxStarting(settings) - count(Load.STARTING));
  }

  /**
   * Returns whether the agent should leave this runner's items in the queue, and go on with the
   * others.
   */
  synchronized boolean isPassedOver() {
    boolean slow = room() == 0 && settings.now() - lastStartChange >= SLOW_NANOS;
    return slow || isPaused() || count(Load.CONCLUDING) >= MAX_CONCLUDING;
  }

  private synchronized boolean isPaused() {
    return failuresInARow > 0 && pausedUntil - settings.now() > 0;
  }

  /** Returns null unless it is paused. */
  synchronized Event.@Nullable Pause pause() {
    return isPaused() ? presentPause() : null;
  }

  @GuardedBy("this")
  private Event.Pause presentPause() {
    return new Event.Pause(
        problem, Durations.bounded(Duration.ofNanos(pausedUntil - settings.now())));
  }

  /** Returns whether an item that has a choice should go to this runner. */
  boolean isHealthy() {
    return !isPaused()
        && failedProbe == null
        && watchHealth.staleSince().filter(Instant.now().minus(LONG_STALE)::isAfter).isEmpty();
  }

  synchronized Heartbeat.RunnerHealth health() {
    return problem.isEmpty()
        ? new Heartbeat.RunnerHealth(
            watchHealth.problem().orElse(null),
            watchHealth.staleSince().map(Instant::toEpochMilli).orElse(0L),
            false)
        : new Heartbeat.RunnerHealth(problem, pausedSince.toEpochMilli(), true);
  }

  /** Throws unless the runner answers a read. */
  void probe(RunSpec spec) {
    try {
      Optional<SubmittedRun> unused = runner.find(spec);
    } catch (LaunchException e) {
      failedProbe = e.isRunnerFault() ? spec : null;
      throw e;
    }
  }

  /**
   * Has a worker look at the runner, which may block. One that was never used is left alone, since
   * its monitor would start watches.
   */
  void checkHealth() {
    RunSpec spec = failedProbe;
    if ((used || spec != null) && checking.compareAndSet(false, true)) {
      workers.execute(
          () -> {
            try {
              if (spec != null && !isPaused()) {
                probe(spec);
                answered();
              }
              watchHealth = used ? runner.monitor().health() : watchHealth;
            } catch (RuntimeException | Error e) {
              if (failedProbe != null) {
                pauseAfter(e);
              }
            } finally {
              checking.set(false);
            }
          });
    }
  }

  /**
   * Pauses it, each time for longer. Calls that were under way when the pause began do not lengthen
   * it.
   */
  synchronized Event.Pause pauseAfter(Throwable failure) {
    problem =
        "Runner '" + name + "' is paused, and will be tried again. " + Failures.describe(failure);
    if (failuresInARow == 0) {
      pausedSince = Instant.now();
      log.warn("{}", problem, failure instanceof LaunchException ? null : failure);
    }
    if (!isPaused()) {
      pausedUntil = settings.now() + MILLISECONDS.toNanos(pauses.millis(++failuresInARow));
    }
    return presentPause();
  }

  /** Notes that the runner has answered, which ends a pause. */
  synchronized void answered() {
    used = true;
    failedProbe = null;
    if (failuresInARow > 0) {
      log.info("Runner '{}' works again", name);
      failuresInARow = 0;
      problem = "";
    }
  }

  void close() {
    workers.shutdownNow();
  }
}
