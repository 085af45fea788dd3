package dev.launch.k8s.internal.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.internal.logs.LineReader;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells where one run of a container may have lost lines to log rotation, which the kubelet does
 * not report.
 *
 * <p>The kubelet serves only the newest file. A stream that follows reads its file to the end and
 * then opens whichever is newest, so a reader that is two rotations behind skips one. See {@code
 * ReadLogs} in https://github.com/kubernetes/cri-client/blob/master/pkg/logs/logs.go.
 */
final class Rotations {
  /** Less than any file holds when it is rotated. The default is 10 MiB. */
  private static final int SMALLEST_FILE = 1 << 20;

  /**
   * Less than any file lasts: the kubelet looks at sizes every 10 s, and cannot be set below 3 s.
   */
  private static final long SHORTEST_FILE_MILLIS = 1500;

  /**
   * A reader that has waited this long in all has reached the file's end, where the kubelet begins
   * to notice rotations.
   */
  private static final long CAUGHT_UP_MILLIS = 1000;

  /** A first line this soon after the container's start is the first that it wrote. */
  private static final long PROMPT_START_MILLIS = 2000;

  private static final long LONGEST_BURST_MILLIS = 60_000;
  private static final long STEADY_MILLIS = 10_000;
  private static final int HALF_A_USUAL_FILE = 5 << 20;

  private final LogSession session;
  private final String path;
  private final String container;
  private long charsRead;
  private long waitedNanos;
  private Instant fileStart = Instant.EPOCH;
  private long probedAt = System.nanoTime() - MILLISECONDS.toNanos(SHORTEST_FILE_MILLIS);

  Rotations(LogSession session, String path, String container) {
    this.session = session;
    this.path = path;
    this.container = container;
  }

  /** Notes a new request, of whose file we know the size only if it is read from the top. */
  void requested(boolean fromTheTop) {
    waitedNanos = 0;
    charsRead = fromTheTop ? 0 : SMALLEST_FILE;
  }

  void lineRead(int chars, long nanosWaited) {
    charsRead += chars;
    waitedNanos += nanosWaited;
  }

  boolean mayHaveHappened() {
    return charsRead >= SMALLEST_FILE;
  }

  /**
   * Returns whether a followed stream may have skipped a file between two lines. That looks like a
   * pause in the output, but one which we did not wait through. If the earlier line's file is still
   * the newest, it was only a pause.
   */
  boolean mayHaveSkipped(Instant earlier, Instant later, long nanosWaited) {
    long pause = later.toEpochMilli() - earlier.toEpochMilli();
    if (pause < SHORTEST_FILE_MILLIS || !mayHaveHappened()) {
      return false;
    }
    boolean waitedThrough = pause - NANOSECONDS.toMillis(nanosWaited) < SHORTEST_FILE_MILLIS;
    if (waitedThrough && NANOSECONDS.toMillis(waitedNanos) >= CAUGHT_UP_MILLIS) {
      return false;
    }
    if (!fileStart.isAfter(earlier)
        && System.nanoTime() - probedAt >= MILLISECONDS.toNanos(SHORTEST_FILE_MILLIS)) {
      probedAt = System.nanoTime();
      fileStart = requireNonNullElse(firstTime(), later);
    }
    return fileStart.isAfter(earlier);
  }

  /** Returns null if the newest file is empty, or cannot be had. */
  private @Nullable Instant firstTime() {
    try (InputStream in = openHead(false, 64)) {
      return LogPass.timeOf(new String(in.readNBytes(64), UTF_8));
    } catch (IOException e) {
      return null;
    }
  }

  /**
   * Returns whether a log that starts this long after its container has probably lost its
   * beginning. That takes a container which writes fast enough to have filled a file.
   */
  boolean mayHaveLostStart(Instant first, long delayMillis, boolean previous) {
    if (delayMillis <= PROMPT_START_MILLIS) {
      return false;
    }
    Instant secondLater = first.plusSeconds(1);
    session.api.pause(Math.min(1000, secondLater.toEpochMilli() - session.api.now()));
    long charsInOneSecond = 0;
    long chars = 0;
    Instant last = first;
    try (InputStream in = openHead(previous, SMALLEST_FILE)) {
      LineReader lines = new LineReader(in);
      for (String line = lines.next(); line != null; line = lines.next()) {
        last = requireNonNullElse(LogPass.timeOf(line), last);
        chars += line.length();
        charsInOneSecond = last.isAfter(secondLater) ? charsInOneSecond : chars;
      }
      charsInOneSecond += last.isAfter(secondLater) ? 0 : lines.rest().length();
    } catch (IOException e) {
      return true;
    }
    return couldHaveFilledAFile(
        charsInOneSecond, chars, last.toEpochMilli() - first.toEpochMilli(), delayMillis);
  }

  /**
   * Judges by the start of the log. A burst, such as a program's settings, says little about more
   * than a minute. A rate that has held for a while stands for all the time before.
   */
  static boolean couldHaveFilledAFile(
      long charsInOneSecond, long chars, long spanMillis, long delayMillis) {
    return charsInOneSecond * Math.min(delayMillis, LONGEST_BURST_MILLIS) / 1000 >= SMALLEST_FILE
        || (spanMillis >= STEADY_MILLIS && chars * delayMillis / spanMillis >= HALF_A_USUAL_FILE);
  }

  private InputStream openHead(boolean previous, int bytes) throws IOException {
    Map<String, String> query =
        Map.of(
            "container",
            container,
            "timestamps",
            "true",
            "previous",
            Boolean.toString(previous),
            "limitBytes",
            Integer.toString(bytes));
    return session.api.open(path, query, session.api.requestMillis(), session.lifetime);
  }
}
