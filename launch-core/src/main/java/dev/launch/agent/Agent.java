package dev.launch.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Health;
import dev.launch.LaunchException;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.internal.format.SpecResources;
import dev.launch.internal.queue.Admission;
import dev.launch.internal.queue.Lease;
import dev.launch.internal.queue.Row;
import dev.launch.internal.queue.RunnerStates;
import dev.launch.internal.queue.StopRequest;
import dev.launch.internal.util.Backoff;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Hashes;
import dev.launch.internal.util.Require;
import dev.launch.internal.util.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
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

  /** Keeps a mass of stops from delaying the next renewal. */
  private static final int MAX_STOP_BATCHES = 32;

  private final String id;
  private final AgentSettings settings;
  private final Admission admission;
  private final RunQueue runQueue;
  private final ThreadPoolExecutor callbacks = Threads.unboundedPool("agent-callback");
  private final HeldItem.Context context;
  private final Map<String, RunnerLane> lanes = new ConcurrentHashMap<>();
  private final Set<HeldItem> held = ConcurrentHashMap.newKeySet();
  private final Thread loop;
  private volatile Instant heartbeat = Instant.now();
  private volatile boolean closed;
  private int turn;
  private String announced = "";
  private long announcedAt;

  /** The runners whose problem the queue shows on our word. Only the loop's thread uses this. */
  private final Set<String> reportedRunners = new HashSet<>();

  private Agent(RunQueue runQueue, AgentSettings settings) {
    this.runQueue = runQueue;
    this.settings = settings;
    id =
        requireNonNullElse(System.getenv("HOSTNAME"), "agent")
            + "-"
            + ProcessHandle.current().pid()
            + "-"
            + Hashes.random(6);
    admission =
        new Admission(
            runQueue.store,
            row ->
                row.resources(
                    settings.runners().containsKey(row.saved().runner())
                        ? lane(row.saved().runner()).runner()::totalResources
                        : SpecResources::total));
    context = new HeldItem.Context(runQueue, settings, callbacks, this::dropped);
    settings.runners().keySet().forEach(this::lane);
    loop = Threads.named("agent").newThread(this::poll);
  }

  public static Builder builder(RunQueue queue) {
    return new Builder(requireNonNull(queue));
  }

  /** Returns the name under which {@link RunQueue#agents} lists it. */
  public String id() {
    return id;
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

  private RunnerLane lane(String runner) {
    return lanes.computeIfAbsent(runner, name -> new RunnerLane(name, settings));
  }

  private void poll() {
    long interval = settings.pollInterval().toNanos();
    long renewedAt = settings.nanoTime().getAsLong();
    String problem = "";
    while (!closed) {
      long seen = runQueue.changes.count();
      long wait = interval;
      try {
        if (settings.nanoTime().getAsLong() - renewedAt >= interval) {
          renewedAt = settings.nanoTime().getAsLong();
          renew();
          lanes.values().forEach(RunnerLane::checkHealth);
          lanes.values().forEach(lane -> lane.deletions().retry(lane.workers()));
          reportRunnerProblems();
          settings.queues().forEach(this::claimStopped);
        }
        announce();
        boolean heldUp = claim();
        heartbeat = Instant.now();
        if (!problem.isEmpty()) {
          log.info("The agent reaches its queue again");
          problem = "";
        }
        wait =
            Math.min(
                renewedAt + interval - settings.nanoTime().getAsLong(),
                heldUp ? RunnerLane.SLOW_NANOS : interval);
      } catch (RuntimeException | Error e) {
        if (!problem.equals(e.toString()) && !closed) {
          log.warn("The agent cannot reach its queue, and will keep trying", e);
        }
        problem = e.toString();
      }
      try {
        runQueue.changes.await(seen, wait);
      } catch (InterruptedException e) {
        return;
      }
    }
  }

  private void renew() {
    List<HeldItem> items = List.copyOf(held);
    if (!items.isEmpty()) {
      Map<Lease, Optional<StopRequest>> kept =
          runQueue.store.renew(items.stream().map(HeldItem::lease).toList(), settings.lease());
      for (HeldItem item : items) {
        Optional<StopRequest> stop = kept.get(item.lease());
        if (stop == null) {
          item.drop();
        } else {
          item.renewed(stop.orElse(null));
        }
      }
    }
  }

  /**
   * Stores a heartbeat for {@link RunQueue#agents}: at once if a runner's health has changed, and
   * else at each poll.
   */
  private void announce() {
    Map<String, Health> runners = new TreeMap<>();
    settings.runners().keySet().forEach(name -> runners.put(name, lane(name).health()));
    String healths = runners.values().stream().map(Health::isFresh).toList().toString();
    long now = settings.nanoTime().getAsLong();
    if (!healths.equals(announced) || now - announcedAt >= settings.pollInterval().toNanos()) {
      runQueue
          .store
          .agents()
          .heartbeat(
              id, AgentInfo.toJson(settings.queues(), held.size(), runners), settings.lease());
      announced = healths;
      announcedAt = now;
    }
  }

  /**
   * Tells the queue why runners are paused, so that items which no agent has touched say what they
   * wait for.
   */
  private void reportRunnerProblems() {
    for (RunnerLane lane : lanes.values()) {
      String problem = lane.problem();
      if (!problem.isEmpty() || reportedRunners.contains(lane.name())) {
        settings
            .queues()
            .forEach(
                queue ->
                    runQueue.store.setRunnerProblem(queue, lane.name(), problem, settings.lease()));
        if (problem.isEmpty()) {
          reportedRunners.remove(lane.name());
        } else {
          reportedRunners.add(lane.name());
        }
      }
    }
  }

  /** Takes the items that are to be stopped. A stop starts no run, so it does not wait for room. */
  private void claimStopped(String queue) {
    List<Row> rows = new ArrayList<>();
    try {
      for (int batch = 0;
          batch < MAX_STOP_BATCHES && rows.size() == batch * AgentSettings.BATCH;
          batch++) {
        rows.addAll(runQueue.store.claimStopped(queue, AgentSettings.BATCH, settings.lease()));
      }
    } finally {
      hold(rows, RunnerStates.ALL_WELL);
    }
  }

  /**
   * Takes items while there is room, giving each queue an equal share, and starting behind the last
   * one served. Returns true if it stopped to wait for a runner's submits, whose next items may
   * have the highest priority.
   */
  private boolean claim() {
    List<String> queues = settings.queues();
    long began = settings.nanoTime().getAsLong();
    for (int empty = 0; empty < queues.size() && !closed; ) {
      int room = settings.maxRuns();
      int batch = AgentSettings.BATCH;
      String queue = queues.get(turn);
      int blocked = 0;
      Set<String> passedOver = new HashSet<>();
      for (RunnerLane lane : lanes.values()) {
        room -= lane.runs();
        blocked += lane.blocked(queue);
        if (lane.isPassedOver()) {
          passedOver.add(lane.name());
        } else {
          batch = Math.min(batch, lane.room());
        }
      }
      boolean renewalIsDue =
          settings.nanoTime().getAsLong() - began > settings.pollInterval().toNanos();
      if (room <= 0 || batch == 0 || renewalIsDue) {
        return batch == 0;
      }
      int share = Math.min(Math.min(batch, room - blocked), Math.max(1, room / queues.size()));
      RunnerStates states = new RunnerStates(unhealthyRunners(), passedOver);
      List<Row> rows =
          share <= 0 ? List.of() : runQueue.store.claim(queue, share, settings.lease(), states);
      if (share > 0 && rows.isEmpty()) {
        rows = admission.claim(queue, share, settings.lease(), states);
      }
      hold(rows, states);
      turn = (turn + 1) % queues.size();
      empty = rows.size() < Math.max(1, share) ? empty + 1 : 0;
    }
    return false;
  }

  private Set<String> unhealthyRunners() {
    return lanes.values().stream()
        .filter(lane -> !lane.isHealthy())
        .map(RunnerLane::name)
        .collect(Collectors.toSet());
  }

  private void hold(List<Row> rows, RunnerStates states) {
    for (Row row : rows) {
      HeldItem item = new HeldItem(row, lane(states.runnerFor(row)), context);
      held.add(item);
      item.wake();
    }
  }

  private void dropped(HeldItem item) {
    held.remove(item);
    runQueue.changes.changed();
  }

  /**
   * Hands its items back to the queue, and leaves their runs going for the next agent. Blocks
   * briefly on the queue. It does not close the runners.
   */
  @Override
  public void close() {
    closed = true;
    runQueue.changes.changed();
    Threads.join(loop, Duration.ofSeconds(5));
    try {
      List.copyOf(held).forEach(HeldItem::handBack);
      runQueue.store.agents().remove(id);
    } catch (LaunchException e) {
      log.warn(
          "{} items pass to another agent only when their leases end. {}",
          held.size(),
          e.getMessage());
      List.copyOf(held).forEach(HeldItem::drop);
    }
    lanes.values().forEach(RunnerLane::close);
    callbacks.shutdownNow();
  }

  /** Builds an {@link Agent}. Only a runner is required. Not thread-safe. */
  public static final class Builder {
    private final RunQueue runQueue;
    private final Map<String, Runner> runners = new HashMap<>();
    private List<String> queues = List.of(Placement.DEFAULT_NAME);
    private int maxRuns = 8;
    private int maxRetries = 5;
    private RetryPolicy retryPolicy = retrying(status -> status.state() == RunState.PREEMPTED);
    private @Nullable LogStore logs;
    private boolean keepsMetrics = true;
    private Backoff backoff = new Backoff(10_000, 300_000);
    private Duration lostNodeWait = Duration.ofMinutes(5);
    private ResultCheck check = (item, run) -> {};
    private Duration pollInterval = Duration.ofSeconds(1);
    private Duration lease = Duration.ofSeconds(30);

    private Builder(RunQueue runQueue) {
      this.runQueue = runQueue;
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

    /**
     * Caps this agent's runs at once, over all its runners. The default is 8. A run that has ended
     * no longer counts, and one that waits for quota or for a node counts only against the items of
     * its own queue.
     */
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
      return retryPolicy(retrying(requireNonNull(policy)));
    }

    private static RetryPolicy retrying(Predicate<RunStatus> wanted) {
      return (item, attempt) ->
          wanted.test(attempt.status().orElseThrow())
              ? RetryPolicy.Decision.retry()
              : RetryPolicy.Decision.fail();
    }

    /**
     * Sets a policy that sees all attempts and may change the spec, such as {@link
     * RetryPolicy#longTraining}. It replaces {@link #retryOn}.
     */
    public Builder retryPolicy(RetryPolicy policy) {
      retryPolicy = requireNonNull(policy);
      return this;
    }

    /**
     * Copies every attempt's log to this store while it runs. An item goes on to its next attempt
     * or its end only once the log is stored.
     */
    public Builder keepLogs(LogStore store) {
      logs = requireNonNull(store);
      return this;
    }

    /**
     * Reads runs' logs only for sweeps and {@link #keepLogs}. Other items then have no {@link
     * RunQueue#metrics}, and cost no request while they run.
     */
    public Builder ignoreMetrics() {
      keepsMetrics = false;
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
      if (runners.isEmpty()
          || lease.compareTo(Durations.bounded(pollInterval.multipliedBy(2))) < 0) {
        throw new IllegalStateException(
            "An agent needs a runner, and a lease of at least two poll intervals");
      }
      Agent agent =
          new Agent(
              runQueue,
              new AgentSettings(
                  Map.copyOf(runners),
                  queues,
                  maxRuns,
                  maxRetries,
                  retryPolicy,
                  logs,
                  keepsMetrics,
                  backoff,
                  lostNodeWait,
                  check,
                  pollInterval,
                  lease,
                  runQueue.nanoTime));
      agent.loop.start();
      return agent;
    }
  }
}
