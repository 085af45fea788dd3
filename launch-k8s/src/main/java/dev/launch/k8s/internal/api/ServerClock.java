package dev.launch.k8s.internal.api;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Instant;

/**
 * The API server's time, as its Date headers tell. It follows {@link System#nanoTime}, so this
 * JVM's own clock does not matter.
 */
final class ServerClock {
  /** The header is rounded down to the second. */
  private static final long ROUNDING_MILLIS = 1000;

  /** Keeps servers whose clocks differ slightly from moving ours to and fro. */
  private static final long TOLERANCE_MILLIS = 500;

  private volatile long offset =
      System.currentTimeMillis() - NANOSECONDS.toMillis(System.nanoTime());

  long now() {
    return NANOSECONDS.toMillis(System.nanoTime()) + offset;
  }

  /**
   * Corrects the time if it cannot be squared with a response that has just arrived, and took this
   * long.
   */
  void observe(Instant date, long tookMillis) {
    long ahead = now() - date.toEpochMilli();
    if (ahead < -TOLERANCE_MILLIS || ahead > ROUNDING_MILLIS + tookMillis + TOLERANCE_MILLIS) {
      offset = date.toEpochMilli() + ROUNDING_MILLIS / 2 - NANOSECONDS.toMillis(System.nanoTime());
    }
  }
}
