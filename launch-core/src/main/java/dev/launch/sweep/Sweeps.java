package dev.launch.sweep;

import static java.util.Objects.requireNonNull;

import dev.launch.LaunchException;
import dev.launch.agent.Agent;
import dev.launch.agent.RunQueue;
import dev.launch.internal.util.Require;
import dev.launch.internal.util.Threads;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Schedules sweeps' trials on a queue, where an {@link Agent} must run them. Thread-safe, with one
 * daemon thread for each sweep that is under way.
 */
public final class Sweeps implements AutoCloseable {
  private final RunQueue queue;
  private final ThreadPoolExecutor schedulers;
  private final Set<Sweep> open = ConcurrentHashMap.newKeySet();

  private Sweeps(Builder builder) {
    queue = builder.queue;
    schedulers = Threads.pool("sweep", builder.maxSweeps);
  }

  public static Builder builder(RunQueue queue) {
    return new Builder(requireNonNull(queue));
  }

  /**
   * Starts a sweep, or joins the one of this id, repeating none of its trials. Blocks on the queue.
   *
   * @throws LaunchException if the id is taken by a sweep with another template, the queue fails,
   *     or this is closed
   */
  public synchronized Sweep start(SweepSpec spec) {
    if (schedulers.isShutdown()) {
      throw Sweep.closed();
    }
    Sweep sweep = new Sweep(spec, queue);
    open.add(sweep);
    schedulers.execute(
        () -> {
          sweep.schedule();
          open.remove(sweep);
        });
    return sweep;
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
    open.forEach(Sweep::abandon);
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
