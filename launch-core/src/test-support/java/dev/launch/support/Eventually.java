package dev.launch.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Waits on conditions. */
public final class Eventually {
  /** Generous, since tests share two cores with a cluster. Only a failing test waits this long. */
  public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("launch.patience", 180));

  /** Assertions that will come to hold. */
  public interface Check {
    void run() throws Exception;
  }

  private Eventually() {}

  public static void eventually(Check check) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (long pause = 5; ; pause = Math.min(200, pause * 2)) {
      try {
        check.run();
        return;
      } catch (Exception | AssertionError e) {
        if (System.nanoTime() - deadline > 0
            || e instanceof InterruptedException
            || Thread.currentThread().isInterrupted()) {
          throw new AssertionError("Still not so: " + e.getMessage(), e);
        }
      }
      LockSupport.parkNanos(MILLISECONDS.toNanos(pause));
    }
  }
}
