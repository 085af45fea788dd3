package dev.launch.internal.concurrent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;

/**
 * Lets threads wait until something has changed, without missing a change that came before they
 * began to wait. Thread-safe.
 */
public final class ChangeSignal {
  @GuardedBy("this")
  private long count;

  public synchronized void changed() {
    count++;
    notifyAll();
  }

  public synchronized long count() {
    return count;
  }

  /** Waits until the count is no longer {@code seen}, or the time has passed. */
  public synchronized void await(long seen, long nanos) throws InterruptedException {
    for (long deadline = System.nanoTime() + nanos;
        count == seen && deadline - System.nanoTime() > 0; ) {
      NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }
}
