package dev.launch.agent;

import static java.util.Objects.requireNonNull;

import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.agent.internal.Backend;
import dev.launch.agent.internal.Row;
import dev.launch.internal.Backoff;
import dev.launch.internal.Require;
import dev.launch.internal.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes items from queues in turn, runs them, and submits preempted ones again. Several agents may
 * share a queue: when one dies, another takes over its items and attaches to their runs.
 *
 * <p>Thread-safe. Its threads are daemons, so keep the JVM alive yourself.
 */
public final class Agent implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  /** What an agent is doing. Later releases may add states. */
  public enum State {
    /** It holds no item. */
    POLLING,
    /** It holds at least one item. */
    RUNNING,
    /** It has been closed. */
    STOPPED
  }

  private final AgentSettings settings;
  private final Backend backend;
  private final ThreadPoolExecutor workers = Threads.pool("agent-worker", 8);
  private final Set<HeldItem> held = ConcurrentHashMap.newKeySet();
  private final Thread loop;
  private volatile Instant heartbeat = Instant.now();
  private volatile boolean closed;
  private int turn;

  private Agent(Backend backend, AgentSettings settings) {
    this.backend = backend;
    this.settings = settings;
    loop = Threads.named("agent").newThread(this::poll);
  }

  public static Builder builder(RunQueue queue) {
    return new Builder(Backend.of(queue));
  }

  /** Returns what it is doing. Does no I/O. */
  public State state() {
    return closed ? State.STOPPED : held.isEmpty() ? State.POLLING : State.RUNNING;
  }

  /** Returns when the agent last reached its queue, which it tries at every poll interval. */
  public Instant heartbeat() {
    return heartbeat;
  }

  /** Returns how many items it holds. */
  public int heldItems() {
    return held.size();
  }

  private void poll() {
    long interval = settings.pollInterval().toNanos();
    long renewedAt = System.nanoTime();
    boolean failing = false;
    while (!closed) {
      long seen = backend.changeCount();
      try {
        if (System.nanoTime() - renewedAt >= interval) {
          renewedAt = System.nanoTime();
          renew();
          // A stop starts no run, so it does not wait for room.
          settings.queues().forEach(queue -> take(queue, settings.maxRuns(), true));
        }
        claim();
        heartbeat = Instant.now();
        failing = false;
      } catch (RuntimeException | Error e) {
        if (!failing) {
          log.warn("The agent cannot reach its queue, and will keep trying", e);
        }
        failing = true;
      }
      try {
        backend.awaitChange(seen, failing ? interval : renewedAt + interval - System.nanoTime());
      } catch (InterruptedException e) {
        return;
      }
    }
  }

  private void renew() {
    List<HeldItem> items = List.copyOf(held);
    if (!items.isEmpty()) {
      Map<String, Row> kept =
          backend
              .store()
              .renew(items.stream().map(HeldItem::claimed).toList(), settings.lease())
              .stream()
              .collect(Collectors.toMap(row -> row.lease() + row.id(), row -> row));
      items.forEach(item -> item.renewed(kept.get(item.claimed().lease() + item.claimed().id())));
    }
  }

  /** Gives each queue an equal share of the room, starting behind the last one served. */
  private void claim() {
    List<String> queues = settings.queues();
    for (int empty = 0; empty < queues.size() && held.size() < settings.maxRuns() && !closed; ) {
      int share = Math.max(1, (settings.maxRuns() - held.size()) / queues.size());
      int taken = take(queues.get(turn), share, false);
      turn = (turn + 1) % queues.size();
      empty = taken < share ? empty + 1 : 0;
    }
  }

  private int take(String queue, int max, boolean onlyStops) {
    List<Row> rows = backend.store().claim(queue, max, settings.lease(), onlyStops);
    for (Row row : rows) {
      HeldItem item = new HeldItem(row, backend.store(), settings, workers, this::dropped);
      held.add(item);
      item.wake();
    }
    return rows.size();
  }

  private void dropped(HeldItem item) {
    held.remove(item);
    backend.changed();
  }

  /**
   * Hands its items back to the queue, and leaves their runs going for the next agent. Blocks
   * briefly on the queue. It does not close the runners.
   */
  @Override
  public void close() {
    closed = true;
    backend.changed();
    Threads.join(loop, Duration.ofSeconds(5));
    List.copyOf(held).forEach(HeldItem::handBack);
    workers.shutdownNow();
  }

  /** Builds an {@link Agent}. Only a runner is required. Not thread-safe. */
  public static final class Builder {
    private final Backend backend;
    private final Map<String, Runner> runners = new HashMap<>();
    private List<String> queues = List.of(Placement.DEFAULT_NAME);
    private int maxRuns = 8;
    private int maxRetries = 5;
    private Predicate<RunStatus> retryOn = status -> status.state() == RunState.PREEMPTED;
    private Backoff backoff = new Backoff(10_000, 300_000);
    private Duration lostNodeWait = Duration.ofMinutes(5);
    private ResultCheck check = (item, run) -> {};
    private Duration pollInterval = Duration.ofSeconds(1);
    private Duration lease = Duration.ofSeconds(30);

    private Builder(Backend backend) {
      this.backend = backend;
    }

    /** Sets the runner for items that name none. */
    public Builder runner(Runner runner) {
      return runner(Placement.DEFAULT_NAME, runner);
    }

    /** Adds the runner for items whose {@link Placement} has this name. */
    public Builder runner(String name, Runner runner) {
      runners.put(Require.text(name, "name"), requireNonNull(runner));
      return this;
    }

    /** Names the queues to take from, in place of {@code default}. */
    public Builder queues(String... names) {
      Require.atLeast(1, names.length, "The number of queues");
      queues = Stream.of(names).map(name -> Require.text(name, "queue")).distinct().toList();
      return this;
    }

    /** Caps this agent's runs at once. The default is 8. */
    public Builder maxRuns(int runs) {
      maxRuns = Require.atLeast(1, runs, "maxRuns");
      return this;
    }

    /** Sets how often an item may be submitted again. The default is 5. */
    public Builder maxRetries(int retries) {
      maxRetries = Require.atLeast(0, retries, "maxRetries");
      return this;
    }

    /**
     * Decides which PREEMPTED, FAILED or LOST runs are submitted again. By default, the PREEMPTED.
     */
    public Builder retryOn(Predicate<RunStatus> policy) {
      retryOn = requireNonNull(policy);
      return this;
    }

    /**
     * Sets the first delay between attempts, which doubles up to a cap: by default 10 s and 5
     * minutes.
     */
    public Builder retryBackoff(Duration first, Duration cap) {
      Require.that(cap.compareTo(first) >= 0, "cap must not be below first");
      backoff =
          new Backoff(
              Require.notNegative(first, "first").toMillis(),
              Require.notNegative(cap, "cap").toMillis());
      return this;
    }

    /**
     * Sets how long to wait if a container may still run on a node that cannot be reached: 5
     * minutes by default.
     */
    public Builder lostNodeWait(Duration wait) {
      lostNodeWait = Require.notNegative(wait, "lostNodeWait");
      return this;
    }

    /** Sets the check that each finished run must pass. By default there is none. */
    public Builder resultCheck(ResultCheck resultCheck) {
      check = requireNonNull(resultCheck);
      return this;
    }

    /**
     * Sets how often to renew leases and look for other JVMs' items and stop requests: 1 s by
     * default.
     */
    public Builder pollInterval(Duration interval) {
      pollInterval = Require.positive(interval, "pollInterval");
      return this;
    }

    /**
     * Sets how long after its last heartbeat this agent's items pass to others: 30 s by default.
     */
    public Builder lease(Duration duration) {
      lease = Require.positive(duration, "lease");
      return this;
    }

    /**
     * Starts the agent.
     *
     * @throws IllegalStateException if it has no runner, or its lease is under two poll intervals
     */
    public Agent start() {
      if (runners.isEmpty() || lease.compareTo(pollInterval.multipliedBy(2)) < 0) {
        throw new IllegalStateException(
            "An agent needs a runner, and a lease of at least two poll intervals");
      }
      Agent agent =
          new Agent(
              backend,
              new AgentSettings(
                  Map.copyOf(runners),
                  queues,
                  maxRuns,
                  maxRetries,
                  retryOn,
                  backoff,
                  lostNodeWait,
                  check,
                  pollInterval,
                  lease));
      agent.loop.start();
      return agent;
    }
  }
}
