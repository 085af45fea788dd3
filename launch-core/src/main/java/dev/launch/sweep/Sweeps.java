package dev.launch.sweep;

import static java.util.Objects.requireNonNull;

import dev.launch.LaunchException;
import dev.launch.agent.Agent;
import dev.launch.agent.RunQueue;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.errors.Require;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Schedules sweeps' trials on a queue, where an {@link Agent} must run them. Thread-safe, with one
 * daemon thread for each sweep that is under way.
 */
public final class Sweeps implements AutoCloseable {
  private final RunQueue queue;
  private final ThreadPoolExecutor schedulers;
  private final Queue<Scheduler> running = new ConcurrentLinkedQueue<>();

  private Sweeps(Builder builder) {
    queue = builder.queue;
    schedulers = Threads.pool("sweep", builder.maxSweeps);
  }

  public static Builder builder(RunQueue queue) {
    return new Builder(requireNonNull(queue));
  }

  /**
   * Starts a sweep, or joins the one of this id, repeating none of its trials. The spec's budgets
   * replace the stored ones, and a finished sweep goes on if they allow more. Blocks on the queue,
   * until it has read every trial.
   *
   * @throws LaunchException if the id is taken by a sweep with another template, metric, space,
   *     direction or strategy, the queue fails, or this is closed
   */
  public Sweep start(SweepSpec spec) {
    if (schedulers.isShutdown()) {
      throw closed();
    }
    StoredSweep stored = new StoredSweep(spec.id(), queue);
    stored.join(spec);
    Scheduler scheduler = new Scheduler(spec, stored, this::schedule);
    schedule(scheduler);
    return new Sweep(stored, scheduler);
  }

  private synchronized void schedule(Scheduler scheduler) {
    if (schedulers.isShutdown()) {
      scheduler.abandon();
      throw closed();
    }
    running.add(scheduler);
    schedulers.execute(
        () -> {
          scheduler.run();
          running.remove(scheduler);
        });
  }

  static LaunchException closed() {
    return new LaunchException(LaunchException.Reason.CLOSED, "The sweep scheduler is closed");
  }

  /**
   * Returns the ids of the queue's sweeps, and of any other groups, sorted. Blocks on the queue.
   */
  public List<String> ids() {
    return queue.groups();
  }

  /**
   * Reads a stored sweep, to look at it, wait for it or change its state. This adds no trials and
   * takes no thread, so what it shows is read again only by {@link Sweep#await}. A sweep that only
   * release 0.1.0 has started is taken to minimize. Blocks on the queue.
   *
   * @throws LaunchException if the queue fails
   */
  public Optional<Sweep> open(String id) {
    StoredSweep stored = new StoredSweep(id, queue);
    if (stored.group.state().isEmpty()) {
      return Optional.empty();
    }

    stored.readState();
    stored.readTrials(true);
    return Optional.of(new Sweep(stored, null));
  }

  /**
   * Forgets a sweep and its trials if all have ended, and returns whether it did. This does not
   * delete the trials' runs, and the id is free for a new sweep. Blocks on the queue.
   *
   * @throws LaunchException if the queue fails
   */
  public boolean delete(String id) {
    return queue.group(id).delete();
  }

  /**
   * Stops scheduling, and releases those who wait. Trials go on, and the sweeps can be started
   * again later. Does not block, and is safe to repeat.
   */
  @Override
  public synchronized void close() {
    running.forEach(Scheduler::abandon);
    schedulers.shutdownNow();
  }

  /** Builds a {@link Sweeps}. No setter is required. Not thread-safe. */
  public static final class Builder {
    private final RunQueue queue;
    private int maxSweeps = 8;

    private Builder(RunQueue queue) {
      this.queue = queue;
    }

    /**
     * Caps the sweeps at once, paused ones included; the default is 8. A further one starts no
     * trial until its turn comes.
     */
    public Builder maxSweeps(int sweeps) {
      maxSweeps = Require.atLeast(1, sweeps, "maxSweeps");
      return this;
    }

    public Sweeps build() {
      return new Sweeps(this);
    }
  }
}
