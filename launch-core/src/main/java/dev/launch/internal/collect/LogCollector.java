package dev.launch.internal.collect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.internal.concurrent.ChangeSignal;
import dev.launch.internal.errors.Failures;
import java.util.Iterator;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows one run's log into its {@link AttemptOutput} until the run has ended, through any
 * trouble. One thread takes the lines, and a timer stores them. Thread-safe.
 */
public final class LogCollector implements AutoCloseable {
  private static final int MAX_BACKOFF_POLLS = 16;

  /** The longest pause for a run that nobody expects reports of, as when its Role has no logs. */
  private static final int MAX_UNWANTED_BACKOFF_POLLS = 64;

  private final LogReaders readers;
  private final SubmittedRun run;
  private final Consumer<String> warnings;
  private final Runnable onDone;
  private final UnreadPods unread;
  private final FollowedPods pods;
  private final Pacing pacing;
  private final ChangeSignal changes = new ChangeSignal();

  /** Is also the lock for itself and the fields that it guards, and is held during I/O. */
  private final AttemptOutput output;

  @GuardedBy("output")
  private long countedChars;

  @GuardedBy("output")
  private boolean flushIsDue;

  private boolean readToEnd;
  private boolean warnedOfSecrets;

  /** The open stream. Whoever wants it opened anew takes it away. */
  private final AtomicReference<@Nullable Stream<LogLine>> stream = new AtomicReference<>();

  private volatile int backoffPolls;
  private volatile boolean closed;
  private volatile boolean done;

  /** Makes one. It may give the same warning many times. */
  public LogCollector(
      LogReaders readers,
      SubmittedRun run,
      AttemptOutput output,
      Consumer<String> warnings,
      Runnable onDone) {
    this.readers = readers;
    this.run = run;
    this.output = output;
    this.warnings = warnings;
    this.onDone = onDone;
    unread = new UnreadPods(run::status);
    pods = new FollowedPods(readers.furtherPods);
    pacing = new Pacing(MILLISECONDS.toNanos(readers.pollMillis));
  }

  public void start() {
    statusChanged();
    readers.follow(this::collect);
  }

  /** Returns whether the run has ended, and all that can be had of its output is stored. */
  public boolean isDone() {
    return done;
  }

  /** Takes note of the run's present status. It does not block. */
  public void statusChanged() {
    RunStatus status = run.status();
    unread.look();
    // The stream of a run that has ended comes to its own end, and may hold the only copy of it.
    if (pods.update(status) && !status.state().isFinal()) {
      closeStream();
    }
    changes.changed();
  }

  private void collect() {
    try {
      while (!closed && !done) {
        long seen = changes.count();
        try {
          done = readOn();
          backoffPolls = 0;
        } catch (RuntimeException | Error e) {
          done = givesUp(e);
        }
        if (!done && !closed) {
          changes.await(seen, MILLISECONDS.toNanos(pauseMillis()));
        }
      }
    } catch (InterruptedException e) {
      close();
    } finally {
      synchronized (output) {
        readers.resized(countedChars, 0);
        countedChars = 0;
      }
    }
    if (done) {
      onDone.run();
    }
  }

  private long pauseMillis() {
    return readers.pollMillis * Math.max(1, backoffPolls);
  }

  /** Follows the log from where we are, and returns whether all of it is now stored. */
  private boolean readOn() throws InterruptedException {
    readToEnd = readToEnd || readRest();
    synchronized (output) {
      try {
        flush();
      } finally {
        // A collector that is closed stores nothing, so its last batch is left to the next agent.
        readToEnd &= !closed && !output.hasLostItsPlace();
      }
      if (readToEnd) {
        output.ended(run.status());
      }
    }
    return readToEnd;
  }

  /** Returns whether the run has ended, and all that can be had of its log has been read. */
  private boolean readRest() throws InterruptedException {
    boolean hasEnded = run.status().state().isFinal();
    LogOptions rest;
    synchronized (output) {
      rest = output.rest();
      if (hasEnded && output.isComplete()) {
        return true;
      }
    }
    if (!follow(rest) || !run.status().state().isFinal()) {
      return false;
    }
    Set<String> vanished = output.isWanted() ? vanishedPods() : Set.of();
    synchronized (output) {
      vanished.forEach(output::addGap);
    }
    return true;
  }

  /** Returns whether a stream of all pods has come to its own end. */
  private boolean follow(LogOptions rest) throws InterruptedException {
    String only = pods.only();
    if (only != null && output.isWanted()) {
      warnings.accept(
          "The agent follows as many pods as it can, so of this run only the first. The others' logs are read when there is room or the run has ended, if they are still there");
    }
    try (Stream<LogLine> lines = run.followLogs(only == null ? rest : rest.onlyPods(only))) {
      unread.following(only);
      stream.set(lines);
      if (closed || !Objects.equals(only, pods.only())) {
        return false;
      }
      Iterator<LogLine> next = lines.iterator();
      while (stream.get() != null && next.hasNext()) {
        LogLine line = next.next();
        take(line);
        restIfQuiet(line);
      }
      return stream.getAndSet(null) != null && only == null;
    }
  }

  /** Rests for a poll interval, or until the run's status changes. */
  private void restIfQuiet(LogLine line) throws InterruptedException {
    if (pacing.mayRestAfter(line, System.nanoTime())) {
      long seen = changes.count();
      if (!closed && !run.status().state().isFinal()) {
        changes.await(seen, MILLISECONDS.toNanos(readers.pollMillis));
      }
      pacing.rested(System.nanoTime());
    }
  }

  private void take(LogLine line) throws InterruptedException {
    boolean full;
    synchronized (output) {
      if (output.hasLostItsPlace()) {
        closeStream();
        return;
      }
      output.add(line);
      full = recount();
      if (output.hasBatch() && !flushIsDue) {
        flushIsDue = true;
        readers.writeIn(readers.pollMillis / 8, this::flushWhenDue);
      }
    }
    unread.printed(line);
    if (line.mayHoldSecrets() && !warnedOfSecrets && output.isWanted()) {
      warnedOfSecrets = true;
      warnings.accept(
          "A Secret of the run cannot be read, so its values cannot be masked. The run's outputs are left out, and a kept log may hold the values. Let the runner get the Secret");
    }
    // While the store is down the stream stays open and unread, since it may outlast its pod.
    while (full && stream.get() != null && !tryFlush()) {
      changes.await(changes.count(), MILLISECONDS.toNanos(pauseMillis()));
    }
  }

  /** Returns whether the batch is full. */
  @GuardedBy("output")
  private boolean recount() {
    long before = countedChars;
    countedChars = closed || done ? 0 : output.chars();
    return readers.resized(before, countedChars);
  }

  private void flushWhenDue() {
    synchronized (output) {
      flushIsDue = !closed && !done && !tryFlush();
      if (flushIsDue) {
        readers.writeIn(pauseMillis(), this::flushWhenDue);
      }
    }
  }

  private boolean tryFlush() {
    try {
      synchronized (output) {
        if (output.hasBatch()) {
          flush();
          backoffPolls = 0;
        }
      }
      return true;
    } catch (RuntimeException | Error e) {
      noteFailure(e);
      return false;
    }
  }

  @GuardedBy("output")
  private void flush() {
    try {
      if (!closed && !output.flush()) {
        throw new LaunchException(
            LaunchException.Reason.UNAVAILABLE, "Another agent is storing the log");
      }
    } finally {
      recount();
      if (output.hasLostItsPlace()) {
        closeStream();
      }
    }
  }

  /**
   * Returns the pods that may have printed more after we last read them, and whose logs have gone.
   */
  private Set<String> vanishedPods() {
    Set<String> missed = unread.atEnd();
    if (!missed.isEmpty()) {
      try (Stream<LogLine> ends = run.logs(LogOptions.all().tail(1))) {
        UnreadPods.removeThoseWithLogs(missed, ends);
      }
    }
    return missed;
  }

  /**
   * Returns whether to give up on an ended run's log, since only metrics would be lost. If a kept
   * log can never be read, it ends in a gap.
   */
  private boolean givesUp(Throwable failure) {
    boolean patient =
        output.keepsLines()
            || (output.isWanted()
                && Failures.isInconclusive(failure)
                && backoffPolls < MAX_BACKOFF_POLLS);
    boolean hopeless =
        failure instanceof LaunchException known
            && !Failures.isInconclusive(known)
            && known.reason() != LaunchException.Reason.FORBIDDEN
            && known.reason() != LaunchException.Reason.CLOSED;
    noteFailure(failure);
    if (!run.status().state().isFinal()) {
      return false;
    }
    if (!patient) {
      tryFlush();
    } else if (hopeless && !readToEnd) {
      try {
        synchronized (output) {
          output.addGap(UnreadPods.UNSEEN);
        }
        readToEnd = true;
      } catch (RuntimeException | Error e) {
        noteFailure(e);
      }
    }
    return !patient;
  }

  private void noteFailure(Throwable failure) {
    int most = output.isWanted() ? MAX_BACKOFF_POLLS : MAX_UNWANTED_BACKOFF_POLLS;
    int polls = backoffPolls;
    backoffPolls = Math.min(most, Math.max(1, polls * 2));
    if (output.isWanted() && !closed) {
      warnings.accept(
          "Its "
              + (output.keepsLines() ? "log" : "metrics")
              + " could not be stored: "
              + Failures.describe(failure));
    }
  }

  private void closeStream() {
    Stream<LogLine> open = stream.getAndSet(null);
    if (open != null) {
      open.close();
    }
  }

  /** Stops reading. What is not stored yet is left to the next agent. It does not block. */
  @Override
  public void close() {
    closed = true;
    pods.close();
    closeStream();
    changes.changed();
  }
}
