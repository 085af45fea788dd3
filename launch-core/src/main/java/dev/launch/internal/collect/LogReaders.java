package dev.launch.internal.collect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.internal.util.Threads;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;

/**
 * The threads that read the logs of one runner's runs.
 *
 * <p>Following a log misses nothing, and takes a few threads for each run. So a few runs are
 * followed. Many are read in turns, from their cursors, and followed only while they stop.
 */
public final class LogReaders implements AutoCloseable {
  private static final int THREADS = 8;
  private static final int MAX_FOLLOWED = 16;
  private static final int MAX_FOLLOWED_AMONG_MANY = 4;
  private static final long MILLIS_PER_RUN = 8;
  private static final long LONGEST_TURN_MILLIS = 8000;

  private final ScheduledThreadPoolExecutor pool;
  private final long pollMillis;
  private final IntSupplier expectedRuns;
  final AtomicInteger runs = new AtomicInteger();

  @GuardedBy("this")
  private int followed;

  /**
   * Takes a count of the runs that are going or being submitted, so that a burst of them is not
   * followed at first.
   */
  public LogReaders(String runner, Duration pollInterval, IntSupplier expectedRuns) {
    this.expectedRuns = expectedRuns;
    pollMillis = Math.max(1, Math.min(1000, pollInterval.toMillis()));
    pool =
        new ScheduledThreadPoolExecutor(
            THREADS, Threads.named("agent-logs-" + runner), new ThreadPoolExecutor.DiscardPolicy());
    pool.setKeepAliveTime(5, SECONDS);
    pool.allowCoreThreadTimeOut(true);
    pool.setRemoveOnCancelPolicy(true);
  }

  Future<?> schedule(long millis, Runnable task) {
    return pool.schedule(task, millis, MILLISECONDS);
  }

  /** Returns how long followed lines wait to be stored. */
  long flushMillis() {
    return pollMillis;
  }

  /** Returns the time between two reads of a log that is not followed. */
  long turnMillis() {
    return Math.max(pollMillis, Math.min(LONGEST_TURN_MILLIS, runs.get() * MILLIS_PER_RUN));
  }

  boolean hasFewRuns() {
    return Math.max(runs.get(), expectedRuns.getAsInt()) <= MAX_FOLLOWED;
  }

  boolean tryFollow() {
    int most = hasFewRuns() ? MAX_FOLLOWED : MAX_FOLLOWED_AMONG_MANY;
    synchronized (this) {
      boolean room = followed < most;
      followed += room ? 1 : 0;
      return room;
    }
  }

  synchronized void stoppedFollowing() {
    followed--;
  }

  @Override
  public void close() {
    pool.shutdownNow();
  }
}
