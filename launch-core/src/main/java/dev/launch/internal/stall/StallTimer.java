package dev.launch.internal.stall;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.internal.logs.LogSettings;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Looks at a run's output, and ends the run once its {@link Silence} is a stall. Thread-safe. */
public final class StallTimer {
  /** A stall is noticed up to two of these parts of its timeout late. */
  private static final int LOOKS_PER_TIMEOUT = 8;

  private static final long SHORTEST_PAUSE_MILLIS = 100;

  /** The run, as its runner knows it. */
  public interface Host {
    /** Returns milliseconds on a clock that is never set. */
    default long now() {
      return NANOSECONDS.toMillis(System.nanoTime());
    }

    /** Runs a task later, on a thread that may block. */
    Future<?> schedule(long millis, Runnable task);

    /** Returns what looks at the run from now on. It must not block. */
    Probe newProbe();
  }

  /** Looks at a run that is running without a break. Only {@link #close} overlaps other calls. */
  public interface Probe {
    /** Throws if some of the output cannot be read, and the rest shows no change. */
    Silence.Look look();

    /** Ends the run. If it throws, the looks go on. */
    void stalled(String message);

    /** Must not block. */
    default void close() {}
  }

  private final LogSettings settings;
  private final Host host;

  @GuardedBy("this")
  private long runningSince;

  @GuardedBy("this")
  private @Nullable Probe probe;

  @GuardedBy("this")
  private @Nullable Future<?> alarm;

  public StallTimer(LogSettings settings, Host host) {
    this.settings = settings;
    this.host = host;
  }

  /**
   * Tells since when the run has been running, on any clock, or 0 if it is not. It does not block.
   */
  public synchronized void runningSince(long since) {
    if (since == runningSince) {
      return;
    }
    runningSince = since;
    if (probe != null) {
      requireNonNull(alarm).cancel(false);
      probe.close();
    }
    probe = since == 0 ? null : host.newProbe();
    if (probe != null) {
      lookIn(0, probe, Silence.UNKNOWN);
    }
  }

  private synchronized void lookIn(long millis, Probe current, Silence silence) {
    if (current == probe) {
      alarm = host.schedule(millis, () -> look(current, silence));
    }
  }

  private synchronized boolean isCurrent(Probe some) {
    return some == probe;
  }

  private void look(Probe current, Silence before) {
    long pause = Math.min(settings.stallMillis(), settings.firstOutputMillis()) / LOOKS_PER_TIMEOUT;
    Silence silence = before;
    try {
      long began = host.now();
      Silence.Look look = current.look();
      silence = before.after(look, began, host.now());
      if (!silence.isStall(settings)) {
        pause = Math.min(pause, silence.stallsAt(settings) - host.now());
      } else if (isCurrent(current)) {
        current.stalled(
            (settings.progressPattern() == null
                    ? "No pod has printed anything"
                    : "No pod has printed a line that matches " + settings.progressPattern())
                + " for "
                + silence.millis() / 1000
                + " s");
      }
    } catch (RuntimeException | Error unreadable) {
      silence = silence.afterFailure();
    }
    lookIn(Math.max(SHORTEST_PAUSE_MILLIS, pause), current, silence);
  }
}
