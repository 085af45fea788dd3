package dev.launch.internal.collect;

import dev.launch.LogLine;
import java.time.Instant;

/**
 * Says when the reader of a run's log may rest, so that a quiet run's lines gather in the stream.
 * Waking for each line costs more than storing it. Times are those of {@link System#nanoTime}. Not
 * thread-safe.
 */
final class Pacing {
  /** A run that prints more than this between two rests is loud. */
  private static final long QUIET_CHARS = 16 << 10;

  /** For how many poll intervals a loud run is read with no rest. */
  private static final int LOUD_POLLS = 5;

  private final long pollNanos;
  private boolean hasRead;
  private long restsFrom;
  private long charsSinceRest;

  /**
   * The timestamp of the line that was read soonest after it was printed, and our own time at that
   * moment. They tell how the two clocks differ.
   */
  private Instant promptestTime = Instant.MIN;

  private long promptestReadAt;

  /** When the last rest ended, by the clock that stamps the lines. */
  private Instant restEnd = Instant.MIN;

  Pacing(long pollNanos) {
    this.pollNanos = pollNanos;
  }

  /** Takes each line as it is read. */
  boolean mayRestAfter(LogLine line, long now) {
    if (!hasRead || line.time().isAfter(byTheLinesClock(now))) {
      promptestTime = line.time();
      promptestReadAt = now;
    }
    if (!hasRead) {
      hasRead = true;
      restsFrom = now + pollNanos; // one line does not show how loud a run is
    }
    charsSinceRest += line.text().length() + 1;
    if (charsSinceRest > QUIET_CHARS) {
      charsSinceRest = 0;
      restsFrom = now + LOUD_POLLS * pollNanos;
    }
    // The lines that gathered during one rest must not wait through another.
    return now - restsFrom >= 0 && !line.time().isBefore(restEnd);
  }

  /** Counts 100 ppm less time than has passed, which allows for a node whose clock runs slow. */
  private Instant byTheLinesClock(long now) {
    long passed = now - promptestReadAt;
    return promptestTime.plusNanos(passed - passed / 10_000);
  }

  void rested(long ended) {
    restEnd = byTheLinesClock(ended);
    restsFrom = ended + pollNanos / 20;
    charsSinceRest = 0;
  }
}
