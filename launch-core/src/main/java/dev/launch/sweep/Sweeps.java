package dev.launch.sweep;

import dev.launch.LaunchException;
import dev.launch.agent.Agent;
import dev.launch.agent.RunQueue;
import dev.launch.agent.internal.Backend;
import dev.launch.internal.Require;
import dev.launch.internal.Threads;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Schedules sweeps' trials on a queue, where an {@link Agent} must run them. Thread-safe, with one
 * daemon thread for each sweep that is under way.
 */
public final class Sweeps implements AutoCloseable {
  private final Backend backend;
  private final ThreadPoolExecutor schedulers;
  private final Set<Sweep> open = ConcurrentHashMap.newKeySet();

  private Sweeps(RunQueue queue, int maxSweeps) {
    backend = Backend.of(queue);
    schedulers = Threads.pool("sweep", Require.atLeast(1, maxSweeps, "maxSweeps"));
  }

  /** Returns a scheduler for up to {@code maxSweeps} at once; further ones wait their turn. */
  public static Sweeps on(RunQueue queue, int maxSweeps) {
    return new Sweeps(queue, maxSweeps);
  }

  /**
   * Starts a sweep, or joins the one of this id, repeating none of its trials. Blocks on the queue.
   *
   * @throws LaunchException if the queue fails, or this is closed
   */
  public synchronized Sweep start(SweepSpec spec) {
    if (schedulers.isShutdown()) {
      throw new LaunchException(LaunchException.Reason.CLOSED, "The sweep scheduler is closed");
    }
    Sweep sweep = new Sweep(spec, backend);
    open.add(sweep);
    schedulers.execute(
        () -> {
          sweep.schedule();
          open.remove(sweep);
        });
    return sweep;
  }

  /** Stops scheduling, and releases those who wait. The sweeps can be started again later. */
  @Override
  public synchronized void close() {
    schedulers.shutdownNow();
    open.forEach(Sweep::abandon);
  }
}
