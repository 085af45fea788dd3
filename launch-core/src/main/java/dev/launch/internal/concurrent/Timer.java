package dev.launch.internal.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One thread for short tasks that are due later. Tasks given to a closed timer are dropped. */
public final class Timer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Timer.class);

  private final ScheduledThreadPoolExecutor executor;

  public Timer(String name) {
    executor =
        new ScheduledThreadPoolExecutor(
            1, Threads.named(name), new ThreadPoolExecutor.DiscardPolicy());
    executor.setRemoveOnCancelPolicy(true);
  }

  public void after(long millis, Runnable task) {
    Future<?> unused = schedule(millis, task);
  }

  /** As {@link #after}, for a task that may be cancelled. */
  public Future<?> schedule(long millis, Runnable task) {
    return executor.schedule(
        () -> {
          try {
            task.run();
          } catch (RuntimeException | Error e) {
            log.error("A timed task failed", e);
          }
        },
        millis,
        MILLISECONDS);
  }

  @Override
  public void close() {
    executor.shutdownNow();
  }
}
