package dev.launch.agent;

import static java.util.Objects.requireNonNull;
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
import dev.launch.internal.collect.LogReaders;
import dev.launch.internal.util.Backoff;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executor;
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

  /** What a held item is doing. */
  enum Phase {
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

    static Phase of(RunStatus status) {
      boolean blocked =
          status.state() == RunState.QUEUED
              || status
                  .cause()
                  .filter(Set.of(Cause.QUOTA, Cause.UNSCHEDULABLE)::contains)
                  .isPresent();
      return status.state().isFinal() ? CONCLUDING : blocked ? BLOCKED : RUNNING;
    }
  }

  private final String name;
  private final @Nullable Runner runner;
  private final AgentSettings settings;
  private final ThreadPoolExecutor workers;
  private final Backoff pauses;
  private final LogReaders logReaders;
  private final Deletions deletions = new Deletions();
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
  private final Map<Phase, Integer> items = new EnumMap<>(Phase.class);

  @GuardedBy("this")
  private long lastStartChange;

  @GuardedBy("this")
  private int failuresInARow;

  @GuardedBy("this")
  private long pausedUntil;

  @GuardedBy("this")
  private String problem = "";

  /** A name for which the agent has no runner gives a lane that is paused for good. */
  RunnerLane(String name, AgentSettings settings) {
    this.name = name;
    this.settings = settings;
    runner = settings.runners().get(name);
    logReaders = new LogReaders(name, settings.pollInterval(), this::runs);
    workers = Threads.pool("agent-worker-" + name, WORKERS);
    pauses =
        new Backoff(
            settings.pollInterval().toMillis(),
            settings.pollInterval().toMillis() * LONGEST_PAUSE_IN_POLLS);
    if (runner == null) {
      problem =
          "An agent of this queue has no runner '"
              + name
              + "', only "
              + new TreeSet<>(settings.runners().keySet())
              + ". The item waits for one that has";
      log.warn(
          "Items that name the runner '{}' are left to other agents: this one has only {}",
          name,
          settings.runners().keySet());
    }
  }

  String name() {
    return name;
  }

  /** Returns the runner. Only for a lane that was not paused when the item was taken. */
  Runner runner() {
    return requireNonNull(runner);
  }

  Executor workers() {
    return workers;
  }

  Deletions deletions() {
    return deletions;
  }

  LogReaders logReaders() {
    return logReaders;
  }

  synchronized int blocked(String queue) {
    return blocked.getOrDefault(queue, 0);
  }

  synchronized void count(Phase phase, String queue, int change) {
    if (phase == Phase.BLOCKED) {
      blocked.merge(queue, change, Integer::sum);
    }
    items.merge(phase, change, Integer::sum);
    if (phase == Phase.STARTING) {
      lastStartChange = settings.nanoTime().getAsLong();
    }
  }

  @GuardedBy("this")
  private int count(Phase phase) {
    return items.getOrDefault(phase, 0);
  }

  /** Returns how many of the agent's {@code maxRuns} its items take. */
  synchronized int runs() {
    return count(Phase.STARTING) + count(Phase.RUNNING);
  }

  /**
   * Returns how many more items it may start now. The limit keeps submits that hang from taking all
   * of {@code maxRuns}.
   */
  synchronized int room() {
    return Math.max(0, settings.maxStartingPerRunner() - count(Phase.STARTING));
  }

  /**
   * Returns whether the agent should leave this runner's items in the queue, and go on with the
   * others.
   */
  synchronized boolean isPassedOver() {
    boolean slow = room() == 0 && settings.nanoTime().getAsLong() - lastStartChange >= SLOW_NANOS;
    return slow || isPaused() || count(Phase.CONCLUDING) >= MAX_CONCLUDING;
  }

  synchronized boolean isPaused() {
    return runner == null || !pauseLeft().isZero();
  }

  synchronized Duration pauseLeft() {
    return failuresInARow == 0
        ? Duration.ZERO
        : Durations.bounded(Duration.ofNanos(pausedUntil - settings.nanoTime().getAsLong()));
  }

  /**
   * Returns what its waiting items should say, or nothing if it has answered since its last pause.
   */
  synchronized String problem() {
    return problem;
  }

  /** Returns whether an item that has a choice should go to this runner. */
  boolean isHealthy() {
    return !isPaused()
        && failedProbe == null
        && watchHealth.staleSince().filter(Instant.now().minus(LONG_STALE)::isAfter).isEmpty();
  }

  synchronized Health health() {
    return problem.isEmpty() ? watchHealth : Health.stale(pausedSince, problem, Map.of());
  }

  /** Throws unless the runner answers a read. */
  void probe(RunSpec spec) {
    try {
      Optional<SubmittedRun> unused = runner().find(spec);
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
              watchHealth = used ? runner().monitor().health() : watchHealth;
            } catch (RuntimeException e) {
              if (failedProbe != null) {
                pause(e);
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
  synchronized void pause(Throwable failure) {
    problem =
        "Runner '" + name + "' is paused, and will be tried again. " + Failures.describe(failure);
    if (failuresInARow == 0) {
      pausedSince = Instant.now();
      log.warn("{}", problem, failure instanceof LaunchException ? null : failure);
    }
    if (!isPaused()) {
      pausedUntil =
          settings.nanoTime().getAsLong() + MILLISECONDS.toNanos(pauses.millis(++failuresInARow));
    }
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
    logReaders.close();
  }
}
