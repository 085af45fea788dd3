package dev.launch.internal.collect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Threads;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one run's log into its {@link AttemptOutput} until the run has ended, through any trouble.
 * Thread-safe.
 */
public final class LogCollector implements AutoCloseable {
  /** A run with more pods is not followed, since each would take a thread. */
  private static final int MAX_FOLLOWED_PODS = 16;

  /** A run that has never reported is read ever less often, up to this many turns apart. */
  private static final int MAX_IDLE_TURNS = 64;

  private static final int MAX_BACKOFF_TURNS = 16;

  private final LogReaders readers;
  private final SubmittedRun run;
  private final Runnable onChange;
  private final UnreadPods unread;

  /** Is held during I/O, so only this class's own threads take it. */
  private final Object working = new Object();

  @GuardedBy("working")
  private final AttemptOutput output;

  @GuardedBy("working")
  private boolean followedToEnd;

  @GuardedBy("working")
  private boolean readToEnd;

  @GuardedBy("working")
  private int idleTurns = 1;

  @GuardedBy("working")
  private int backoffTurns;

  @GuardedBy("this")
  private @Nullable Future<?> nextTurn;

  @GuardedBy("this")
  private long nextTurnAt;

  @GuardedBy("this")
  private boolean closed;

  @GuardedBy("this")
  private @Nullable RunStatus lastSeen;

  private volatile @Nullable Stream<LogLine> stream;
  private volatile String problem = "";
  private volatile boolean done;

  /**
   * Makes one, which starts at the first {@link #statusChanged}. It calls {@code onChange} when it
   * is done, or has a new problem.
   */
  public LogCollector(
      LogReaders readers, SubmittedRun run, AttemptOutput output, Runnable onChange) {
    this.readers = readers;
    this.run = run;
    this.output = output;
    this.onChange = onChange;
    unread = new UnreadPods(run::status);
    readers.runs.incrementAndGet();
  }

  /** Returns whether the run has ended, and all that can be had of its output is stored. */
  public boolean isDone() {
    return done;
  }

  /** Returns its latest trouble, or nothing. */
  public String problem() {
    return problem;
  }

  /**
   * Takes a turn at once if the run has started or is stopping, since a pod's log may soon be gone.
   * It does not block.
   */
  public void statusChanged(RunStatus status) {
    unread.look();
    turnIfChanged(status);
  }

  private synchronized void turnIfChanged(RunStatus status) {
    if (lastSeen == null
        || lastSeen.state() != status.state()
        || lastSeen.interruptions() != status.interruptions()) {
      turnIn(0);
    }
    lastSeen = status;
  }

  private synchronized void turnIn(long millis) {
    long at = System.nanoTime() + MILLISECONDS.toNanos(millis);
    if (!closed && (nextTurn == null || at - nextTurnAt < 0)) {
      if (nextTurn != null) {
        nextTurn.cancel(false);
      }
      nextTurnAt = at;
      nextTurn = readers.schedule(millis, this::turn);
    }
  }

  private synchronized boolean beginTurn() {
    nextTurn = null;
    return !closed && !done;
  }

  private void turn() {
    synchronized (working) {
      if (beginTurn()) {
        RunStatus status = run.status();
        try {
          collect(status);
          backoffTurns = 0;
        } catch (RuntimeException | Error e) {
          failed(e, status);
        }
      }
    }
  }

  @GuardedBy("working")
  private void collect(RunStatus status) {
    flush();
    boolean ended = status.state().isFinal();
    boolean stopping =
        ended || status.state() == RunState.STOPPING || status.state() == RunState.SUSPENDED;
    if (stream != null) {
      if (!stopping && !readers.hasFewRuns()) {
        stopFollowing();
      } else {
        return;
      }
    }
    if (ended) {
      finish();
      return;
    }
    // A stream is opened before the pods start, so that it does not miss a short life.
    boolean worthFollowing =
        output.isWanted()
            && backoffTurns == 0
            && status.pods().size() <= MAX_FOLLOWED_PODS
            && (readers.hasFewRuns() || status.state() == RunState.STOPPING);
    if (followedToEnd || (worthFollowing && follow())) {
      return;
    }
    if (status.state() != RunState.QUEUED
        && (status.state() != RunState.STARTING || !status.pods().isEmpty())) {
      read();
      idleTurns = output.isWanted() ? 1 : Math.min(MAX_IDLE_TURNS, idleTurns * 2);
    }
    turnIn(readers.turnMillis() * idleTurns);
  }

  @GuardedBy("working")
  private void read() {
    try (Stream<LogLine> lines = run.logs(output.rest())) {
      lines.forEach(this::take);
    }
    flush();
  }

  private void take(LogLine line) {
    synchronized (working) {
      output.add(line);
      unread.printed(line.pod());
      if (output.isFull()) {
        flush();
      }
    }
  }

  @GuardedBy("working")
  private void flush() {
    if (!output.flush()) {
      stopFollowing();
      followedToEnd = false;
      readToEnd = false;
      throw new LaunchException(
          LaunchException.Reason.UNAVAILABLE, "Another agent is storing the log");
    }
  }

  @GuardedBy("working")
  private boolean follow() {
    LogOptions rest = output.rest();
    if (!readers.tryFollow()) {
      return false;
    }
    Stream<LogLine> lines;
    try {
      lines = run.followLogs(rest);
    } catch (RuntimeException e) {
      readers.stoppedFollowing();
      throw e;
    }
    unread.following();
    stream = lines;
    Threads.start("agent-follow", () -> consume(lines));
    return true;
  }

  @SuppressWarnings("ReferenceEquality") // a stream is only ever the same as itself
  private void consume(Stream<LogLine> lines) {
    RuntimeException failure = null;
    try (lines) {
      for (Iterator<LogLine> next = lines.iterator(); !isClosed() && next.hasNext(); ) {
        LogLine line = next.next();
        synchronized (working) {
          if (stream != lines) {
            break;
          }
          take(line);
        }
        turnIn(readers.flushMillis());
      }
    } catch (RuntimeException e) {
      failure = e;
    } finally {
      readers.stoppedFollowing();
    }
    synchronized (working) {
      if (stream == lines) {
        stream = null;
        followedToEnd = failure == null;
      }
      if (failure != null) {
        failed(failure, RunStatus.of(RunState.RUNNING));
      } else {
        turnIn(0);
      }
    }
  }

  private void stopFollowing() {
    Stream<LogLine> open = stream;
    stream = null;
    if (open != null) {
      open.close();
    }
  }

  @GuardedBy("working")
  private void finish() {
    if (!readToEnd) {
      if (!followedToEnd) {
        read();
      }
      if (output.isWanted()) {
        vanishedPods().forEach(output::addGap);
      }
      readToEnd = true;
    }
    flush();
    done = true;
    onChange.run();
  }

  /**
   * Returns the pods that may have printed more after we last read them, and whose logs have gone.
   */
  @GuardedBy("working")
  private Set<String> vanishedPods() {
    Set<String> pods = unread.atEnd(followedToEnd);
    if (!pods.isEmpty()) {
      try (Stream<LogLine> ends = run.logs(LogOptions.all().tail(1))) {
        UnreadPods.removeThoseWithLogs(pods, ends);
      }
    }
    return pods;
  }

  /**
   * Tries again later. It gives up on an ended run's log if that can never be read, or if only
   * metrics would be lost.
   */
  @GuardedBy("working")
  private void failed(Throwable failure, RunStatus status) {
    boolean hopeless =
        failure instanceof LaunchException known
            && !Failures.isInconclusive(known)
            && known.reason() != LaunchException.Reason.FORBIDDEN
            && known.reason() != LaunchException.Reason.CLOSED;
    boolean patient =
        output.keepsLines()
            || (output.isWanted()
                && Failures.isInconclusive(failure)
                && backoffTurns < MAX_BACKOFF_TURNS);
    backoffTurns = Math.min(MAX_BACKOFF_TURNS, Math.max(1, backoffTurns * 2));
    if (status.state().isFinal() && !patient) {
      done = true;
    } else if (status.state().isFinal() && hopeless && !readToEnd) {
      readToEnd = true;
      output.addGap(UnreadPods.UNSEEN);
    }
    if (output.isWanted() && !isClosed()) {
      problem =
          "Its "
              + (output.keepsLines() ? "log" : "metrics")
              + " could not be stored: "
              + Failures.describe(failure);
    }
    turnIn(readers.turnMillis() * Math.max(backoffTurns, idleTurns));
    onChange.run();
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  /** Stops reading. What is not stored yet is left to the next agent. It does not block. */
  @Override
  public void close() {
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
      if (nextTurn != null) {
        nextTurn.cancel(false);
      }
    }
    readers.runs.decrementAndGet();
    stopFollowing();
  }
}
