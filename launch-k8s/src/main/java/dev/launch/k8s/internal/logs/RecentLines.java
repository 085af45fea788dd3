package dev.launch.k8s.internal.logs;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Instant;
import java.util.Arrays;

/**
 * Remembers the latest lines of one response, to tell a line that the kubelet sends again from one
 * that is only stamped out of order.
 */
final class RecentLines {
  /** Far more than stdout and stderr are ever stamped apart. */
  private static final long KEPT_NANOS = SECONDS.toNanos(1);

  /**
   * So many are kept however old they are, by which a quiet log survives a clock that is set back.
   */
  private static final int MIN_LINES = 256;

  private static final int MAX_LINES = 1 << 18;

  private long[] times = new long[8];
  private int[] hashes = new int[8];
  private int size;
  private boolean forgotSome;

  void add(Instant time, String text) {
    long nanos = nanos(time);
    if (size == times.length) {
      makeRoom(nanos);
    }
    times[size] = nanos;
    hashes[size++] = text.hashCode();
  }

  /** Forgets the older half if it is old enough, and else grows. */
  private void makeRoom(long now) {
    int half = size / 2;
    if (size >= MAX_LINES || (half >= MIN_LINES && now - times[half] > KEPT_NANOS)) {
      System.arraycopy(times, half, times, 0, half);
      System.arraycopy(hashes, half, hashes, 0, half);
      size = half;
      forgotSome = true;
    } else {
      times = Arrays.copyOf(times, size * 2);
      hashes = Arrays.copyOf(hashes, size * 2);
    }
  }

  /** Returns whether the line steps back in time to one that came before. */
  boolean startsReplay(Instant time, String text) {
    long nanos = nanos(time);
    if (size == 0 || nanos >= times[size - 1]) {
      return false;
    }
    for (int i = size - 1; i >= 0; i--) {
      if (times[i] == nanos && hashes[i] == text.hashCode()) {
        return true;
      }
    }
    return forgotSome && nanos < times[0];
  }

  boolean hasTimeOfLast(Instant time) {
    return size > 0 && times[size - 1] == nanos(time);
  }

  boolean hasTextOfLast(String text) {
    return size > 0 && hashes[size - 1] == text.hashCode();
  }

  private static long nanos(Instant time) {
    return time.getEpochSecond() * 1_000_000_000 + time.getNano();
  }
}
