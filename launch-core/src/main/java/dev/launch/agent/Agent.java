package dev.launch.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.errors.Require;
import dev.launch.internal.item.ItemRules;
import dev.launch.internal.text.Hashes;
import dev.launch.internal.worker.AgentSettings;
import dev.launch.internal.worker.Worker;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes items from queues in turn, runs them, and submits preempted ones again. Several agents may
 * share a queue: when one dies, another takes over its items and attaches to their runs.
 *
 * <p>Thread-safe. Its threads are daemons, so keep the JVM alive yourself.
 */
public final class Agent implements AutoCloseable {
  /** What an agent is doing. Later releases may add states. */
  public enum State {
    /** It holds no item. */
    POLLING,
    /** It holds at least one item. */
    RUNNING,
    /** It has been closed. */
    STOPPED
  }

  private final String id;
  private final Worker worker;

  private Agent(RunQueue queue, AgentSettings settings) {
    id =
        requireNonNullElse(System.getenv("HOSTNAME"), "agent")
            + "-"
            + ProcessHandle.current().pid()
            + "-"
            + Hashes.random(6);
    worker = new Worker(id, queue.store, queue.changes, settings);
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
    return worker.isClosed()
        ? State.STOPPED
        : worker.heldItems() == 0 ? State.POLLING : State.RUNNING;
  }

  /** Returns when the agent last reached its queue, which it tries at every poll interval. */
  public Instant heartbeat() {
    return worker.reachedQueueAt();
  }

  /** Returns how many items it holds. */
  public int heldItems() {
    return worker.heldItems();
  }

  /**
   * Hands its items back to the queue, and leaves their runs going for the next agent. Blocks
   * briefly on the queue, and on the runs that it is deleting. It does not close the runners.
   */
  @Override
  public void close() {
    worker.close();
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
    private @Nullable ResultCheck check;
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
      runners.put(RunQueue.name(name, "A runner's name"), requireNonNull(runner));
      return this;
    }

    /** Names the queues to take from, in place of {@code default}. */
    public Builder queues(String... names) {
      Require.atLeast(1, names.length, "The number of queues");
      queues =
          Stream.of(names).map(name -> RunQueue.name(name, "A queue's name")).distinct().toList();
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
      RunQueue queue = runQueue;
      RetryPolicy policy = retryPolicy;
      ResultCheck result = check;
      return new Agent(
          queue,
          new AgentSettings(
              Map.copyOf(runners),
              queues,
              maxRuns,
              new ItemRules(maxRetries, backoff::millis, lostNodeWait, pollInterval, lease),
              item -> ask(policy, queue.view(item)),
              result == null ? null : (item, run) -> result.check(queue.view(item), run),
              logs,
              keepsMetrics,
              queue.nanoTime));
    }

    private static AgentSettings.Decision ask(RetryPolicy policy, QueueItem item) {
      RetryPolicy.Decision decision =
          requireNonNull(
              policy.decide(item, item.attempts().get(item.attempt() - 1)), "it returned null");
      return new AgentSettings.Decision(decision.state, decision.renewsBudget, decision.spec);
    }
  }
}
