package dev.launch.internal.run;

import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.concurrent.Timer;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Runs users' callbacks. One thread does for callbacks that return promptly. While calls wait
 * behind slow ones, the threads are multiplied at each check, so that even hundreds of blocked
 * calls delay the next for only a moment.
 */
final class Dispatcher implements Executor {
  private static final long STUCK_MILLIS = 50;

  /** A thread that starts fewer calls than this between two checks is held up by them. */
  private static final int PROMPT_CALLS_PER_THREAD = 10;

  private static final int GROWTH = 4;
  private static final int MAX_THREADS_AT_CLOSE = 256;

  private final ThreadPoolExecutor pool;
  private final Timer timer;
  private final AtomicBoolean supervised = new AtomicBoolean();
  private final AtomicLong calls = new AtomicLong();

  Dispatcher(String threadName, Timer timer) {
    pool = Threads.pool(threadName, 1);
    this.timer = timer;
    pool.setMaximumPoolSize(Integer.MAX_VALUE);
  }

  @Override
  public void execute(Runnable callback) {
    pool.execute(
        () -> {
          calls.incrementAndGet();
          callback.run();
        });
    supervise();
  }

  private void supervise() {
    if (!supervised.get() && supervised.compareAndSet(false, true)) {
      long before = calls.get();
      timer.after(STUCK_MILLIS, () -> resize(before));
    }
  }

  private void resize(long callsBefore) {
    supervised.set(false);
    int size = pool.getCorePoolSize();
    if (pool.getQueue().isEmpty()) {
      if (size > 1) {
        pool.setCorePoolSize(1);
      }
      return;
    }
    int threads = Math.max(size, pool.getPoolSize());
    if (calls.get() - callsBefore < (long) threads * PROMPT_CALLS_PER_THREAD
        && pool.getActiveCount() >= threads) {
      pool.setCorePoolSize(Math.min(threads * GROWTH, threads + pool.getQueue().size()));
    }
    supervise();
  }

  /** Lets the waiting callbacks run, on other threads if the present ones are stuck. */
  void close() {
    if (!pool.getQueue().isEmpty()) {
      pool.setCorePoolSize(
          pool.getPoolSize() + Math.min(pool.getQueue().size(), MAX_THREADS_AT_CLOSE));
    }
    pool.shutdown();
  }
}
