package dev.launch.k8s.internal.logs;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.internal.errors.Failures;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The bounded queue from the readers of a run's containers to the caller. */
final class LineQueue {
  private static final int SMALL_CHARS = 64 << 10;

  /**
   * Reader and caller take turns at a full queue, and on a busy machine each turn waits for a core.
   * With a small one, a loud container's lines would come faster than they are handed on.
   */
  private static final int LARGE_CHARS = 1 << 20;

  /** A queue that holds no more than this after the caller's absence is that of a quiet run. */
  private static final int QUIET_CHARS = 4 << 10;

  private static final long CALLER_AWAY_NANOS = MILLISECONDS.toNanos(50);

  private final Semaphore largeQueues;
  private final Runnable checkRunner;
  private final Deque<LogLine> lines = new ArrayDeque<>();
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition linesOrEnd = lock.newCondition();
  private final Condition room = lock.newCondition();
  private long chars;
  private boolean isLarge;

  /** When the queue was last empty, and whether a reader has waited for the caller since. */
  private long untakenSince;

  private boolean rested;

  private boolean ended;
  private boolean closed;
  private @Nullable LaunchException failure;

  /**
   * Makes an empty one.
   *
   * @param largeQueues gives a queue that is full the right to grow, until it is empty again
   * @param checkRunner throws if the runner is closed
   */
  LineQueue(Semaphore largeQueues, Runnable checkRunner) {
    this.largeQueues = largeQueues;
    this.checkRunner = checkRunner;
  }

  /**
   * Blocks while the caller is behind. Lines are built under the lock, so that their cursors are in
   * the queue's order.
   */
  void add(Supplier<LogLine> line) throws InterruptedException {
    lock.lock();
    try {
      while (!closed && !hasRoom()) {
        awaitBriefly(room);
      }
      if (closed) {
        return;
      }
      long now = System.nanoTime();
      if (lines.isEmpty()) {
        untakenSince = now;
        rested = false;
      }
      LogLine built = line.get();
      chars += weight(built);
      lines.add(built);
      linesOrEnd.signal();
      // While the caller is away, lines gather in the socket, and one read then takes them all.
      if (!rested && chars <= QUIET_CHARS && now - untakenSince > CALLER_AWAY_NANOS) {
        rested = true;
        awaitBriefly(room);
      }
    } finally {
      lock.unlock();
    }
  }

  private boolean hasRoom() {
    isLarge = isLarge || (chars > SMALL_CHARS && largeQueues.tryAcquire());
    return chars <= (isLarge ? LARGE_CHARS : SMALL_CHARS);
  }

  private static int weight(LogLine line) {
    return line.text().length() + 200;
  }

  /** Blocks for the next line. Returns null at the end, and throws a reader's failure there. */
  @Nullable LogLine take() throws InterruptedException {
    lock.lock();
    try {
      while (lines.isEmpty() && !ended) {
        awaitBriefly(linesOrEnd);
      }
      LogLine line = lines.poll();
      if (line == null && failure != null && !closed) {
        throw Failures.again(failure);
      }
      chars -= line == null ? 0 : weight(line);
      if (lines.isEmpty()) {
        emptied();
      }
      return line;
    } finally {
      lock.unlock();
    }
  }

  private void emptied() {
    if (isLarge) {
      isLarge = false;
      largeQueues.release();
    }
    room.signalAll();
  }

  /** Waits for a second at most, and then fails if the runner is closed. */
  @SuppressWarnings("WaitNotInLoop") // the callers loop
  private void awaitBriefly(Condition condition) throws InterruptedException {
    if (!condition.await(1, SECONDS)) {
      checkRunner.run();
    }
  }

  /** Ends the stream after the lines that it holds, with the first failure if there is one. */
  void end(@Nullable LaunchException problem) {
    lock.lock();
    try {
      ended = true;
      failure = failure != null ? failure : problem;
      linesOrEnd.signalAll();
    } finally {
      lock.unlock();
    }
  }

  /** Ends the stream at once, and drops its lines. */
  void close() {
    lock.lock();
    try {
      closed = true;
      lines.clear();
      emptied();
      end(null);
    } finally {
      lock.unlock();
    }
  }
}
