package dev.launch.k8s.internal.logs;

import java.time.Instant;

/**
 * How far one container's log has been read. Stdout and stderr are stamped apart, so times may
 * repeat or step back: a position is the newest time seen, and the lines from its first on.
 *
 * @param restart which run of the container
 */
record Position(int restart, Instant newest, int lines) {
  /** A line may be stamped a little earlier than the one before it. */
  private static final long DISORDER_MILLIS = 250;

  static Position start(int restart) {
    return new Position(restart, Instant.EPOCH, 0);
  }

  boolean isStart() {
    return lines == 0;
  }

  /** Returns a time from which the log holds every line that this position counts. */
  Instant justBefore() {
    return newest.minusMillis(DISORDER_MILLIS);
  }

  Position after(Instant time) {
    return time.isAfter(newest)
        ? new Position(restart, time, 1)
        : new Position(restart, newest, lines + 1);
  }
}
