package dev.launch.internal.run;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.internal.logs.LogSettings;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Ends a run that has printed nothing for its stall timeout. It looks at the log only when a
 * deadline is due, and keeps no stream or thread. Times are epoch milliseconds. Thread-safe.
 */
public final class StallTimer {
  private static final long LONGEST_RETRY_MILLIS = 30_000;

  /**
   * What a look at the logs has shown.
   *
   * @param lastOutput the time of the latest output that counts, or 0
   * @param logStart the time of the first line of the log that starts latest, or {@link #EMPTY}. It
   *     changes when a log is rotated, which may hide output. It is 0 for logs that never are
   */
  public record Reading(long lastOutput, long logStart) {
    public static final long EMPTY = -1;
  }

  /** The run, as its runner knows it. */
  public interface Host {
    long now();

    /** Runs a task later, on a thread that may block. */
    Future<?> schedule(long millis, Runnable task);

    /**
     * Looks for output after {@code since}. It may stop at any that is after {@code enough}, and
     * throws if it finds none and a log cannot be read.
     */
    Reading read(long since, long enough);

    /** Ends the run. If it throws, the logs are read again. */
    void stalled(String message);
  }

  private final LogSettings settings;
  private final Host host;

  @GuardedBy("this")
  private @Nullable Stretch stretch;

  public StallTimer(LogSettings settings, Host host) {
    this.settings = settings;
    this.host = host;
  }

  /** Tells since when the run has been running, or 0 if it is not. It does not block. */
  public synchronized void runningSince(long since) {
    if (since != (stretch == null ? 0 : stretch.start)) {
      if (stretch != null && stretch.alarm != null) {
        stretch.alarm.cancel(false);
      }
      stretch = since == 0 ? null : new Stretch(since);
      if (stretch != null) {
        // The first look is early, so that the second can tell a rotated log from a silent one.
        lookAt(stretch, since + Math.min(settings.stallMillis(), settings.firstOutputMillis()) / 2);
      }
    }
  }

  private synchronized void lookAt(Stretch current, long time) {
    if (current == stretch) {
      current.alarm = host.schedule(Math.max(0, time - host.now()), () -> look(current));
    }
  }

  private synchronized boolean isCurrent(Stretch some) {
    return some == stretch;
  }

  private void look(Stretch current) {
    long now = host.now();
    long retryAt = now + Math.min(LONGEST_RETRY_MILLIS, settings.stallMillis());
    long deadline;
    try {
      deadline =
          current.deadline(
              host.read(
                  Math.max(current.start, current.lastOutput), now - settings.stallMillis() / 2),
              now);
    } catch (RuntimeException | Error unreadable) {
      current.notBefore = now + settings.stallMillis();
      lookAt(current, retryAt);
      return;
    }
    try {
      if (deadline <= now && isCurrent(current)) {
        host.stalled(
            (settings.progressPattern() == null
                    ? "No pod has printed anything"
                    : "No pod has printed a line that matches " + settings.progressPattern())
                + " for "
                + (now - Math.max(current.start, current.lastOutput)) / 1000
                + " s");
      }
    } finally {
      // Output may begin at any time, and from then on the shorter limit holds.
      lookAt(current, deadline <= now ? retryAt : Math.min(deadline, now + settings.stallMillis()));
    }
  }

  /** A time in which the run was running without a break. Its looks never overlap. */
  private final class Stretch {
    final long start;
    @Nullable Future<?> alarm;
    long lastOutput;
    long notBefore;
    @Nullable Reading last;

    Stretch(long start) {
      this.start = start;
    }

    long deadline(Reading reading, long now) {
      if (reading.lastOutput() >= start) {
        lastOutput = Math.max(lastOutput, Math.min(now, reading.lastOutput()));
      }
      if (last == null && reading.logStart() != 0) {
        notBefore =
            Math.max(
                notBefore,
                reading.logStart() == Reading.EMPTY
                    ? now + settings.stallMillis() / 2
                    : reading.logStart() + settings.stallMillis());
      } else if (last != null
          && last.logStart() != reading.logStart()
          && last.logStart() != Reading.EMPTY) {
        // Output that counts may have come until the log was rotated.
        notBefore =
            Math.max(
                notBefore,
                (reading.logStart() == Reading.EMPTY ? now : reading.logStart())
                    + settings.stallMillis());
      }
      last = reading;
      return Math.max(
          notBefore,
          lastOutput == 0
              ? start + settings.firstOutputMillis()
              : lastOutput + settings.stallMillis());
    }
  }
}
