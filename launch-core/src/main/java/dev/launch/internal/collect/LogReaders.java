package dev.launch.internal.collect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.internal.concurrent.Threads;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** The threads that one agent's {@link LogCollector}s run on, and the limits that they share. */
public final class LogReaders implements AutoCloseable {
  /** How many pods an agent follows, beside the first of each run. */
  public static final int MAX_FURTHER_PODS = 2000;

  private static final int WRITERS = 32;

  /** Leaves the other connections of the application's pool to it, and to the leases. */
  private static final int MAX_QUEUE_CALLS = 3;

  private static final long MAX_BATCH_CHARS = 1 << 20;
  private static final long MAX_CHARS_OF_ALL_BATCHES = 32 << 20;

  /** How long a line waits to be stored, and the first pause after a failure. */
  final long pollMillis;

  /** The pods that may still be followed. */
  final Semaphore furtherPods;

  /** Is held while all of an attempt's points are in memory. */
  final Semaphore wholeCurves = new Semaphore(1);

  private final ThreadPoolExecutor followers =
      Threads.unboundedPool(Threads.virtual("agent-follow"));
  private final ScheduledThreadPoolExecutor writers =
      new ScheduledThreadPoolExecutor(
          WRITERS, Threads.named("agent-logs"), new ThreadPoolExecutor.DiscardPolicy());
  private final Semaphore queueCalls = new Semaphore(MAX_QUEUE_CALLS, true);
  private final AtomicLong batchedChars = new AtomicLong();

  public LogReaders(Duration pollInterval, int maxFurtherPods) {
    pollMillis = Math.max(1, Math.min(1000, pollInterval.toMillis()));
    furtherPods = new Semaphore(maxFurtherPods);
    writers.setKeepAliveTime(5, SECONDS);
    writers.allowCoreThreadTimeOut(true);
  }

  void follow(Runnable task) {
    followers.execute(task);
  }

  void writeIn(long millis, Runnable task) {
    Future<?> unused = writers.schedule(task, millis, MILLISECONDS);
  }

  <T> T inQueue(Supplier<T> call) {
    return holding(queueCalls, call);
  }

  /** Makes a call that has all of an item's points in memory, once no other such call is going. */
  public <T> T oneAtATime(Supplier<T> call) {
    return holding(wholeCurves, call);
  }

  private static <T> T holding(Semaphore permits, Supplier<T> call) {
    permits.acquireUninterruptibly();
    try {
      return call.get();
    } finally {
      permits.release();
    }
  }

  /** Notes a batch's change in size, and returns whether it must be stored before it grows on. */
  boolean resized(long before, long after) {
    long all = batchedChars.addAndGet(after - before);
    return after >= MAX_BATCH_CHARS || (after > 0 && all >= MAX_CHARS_OF_ALL_BATCHES);
  }

  @Override
  public void close() {
    followers.shutdownNow();
    writers.shutdownNow();
  }
}
