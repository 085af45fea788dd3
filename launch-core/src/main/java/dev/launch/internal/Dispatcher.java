package dev.launch.internal;

import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Runs users' callbacks. One thread does for callbacks that return promptly; another is added
 * whenever all are stuck in a call while more calls wait.
 */
final class Dispatcher implements Executor {
  private static final long STUCK_MILLIS = 50;

  private final ThreadPoolExecutor pool = Threads.pool("listener", 1);
  private final Timer timer;
  private final AtomicBoolean supervised = new AtomicBoolean();
  private final AtomicLong calls = new AtomicLong();

  Dispatcher(Timer timer) {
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
    if (calls.get() == callsBefore) {
      pool.setCorePoolSize(Math.max(size, pool.getPoolSize()) + 1);
    }
    supervise();
  }

  /** Lets the waiting callbacks run, on another thread if the present ones are stuck. */
  void close() {
    if (!pool.getQueue().isEmpty()) {
      pool.setCorePoolSize(pool.getPoolSize() + 1);
    }
    pool.shutdown();
  }
}
