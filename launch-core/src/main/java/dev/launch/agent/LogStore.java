package dev.launch.agent;

import dev.launch.LogLine;
import dev.launch.internal.collect.DirectoryLogStore;
import dev.launch.internal.errors.Require;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Where agents keep the log of each attempt: see {@link Agent.Builder#keepLogs}. Yours to
 * implement, for example on object storage. It must be thread-safe, and may block. A call that
 * throws is made again.
 */
public interface LogStore {
  /**
   * Returns a store in this folder, with 256 MiB for each attempt. See {@link #directory(Path,
   * long)}.
   */
  static LogStore directory(Path folder) {
    return directory(folder, 256L << 20);
  }

  /**
   * Returns a store in this folder, which all agents of a queue must share. Of a log beyond the cap
   * it keeps the start and the end, and flags the gap. Does no I/O.
   */
  static LogStore directory(Path folder, long maxBytesPerAttempt) {
    Require.that(
        maxBytesPerAttempt >= 4096,
        "maxBytesPerAttempt must be at least 4096, not " + maxBytesPerAttempt);
    return new DirectoryLogStore(folder, maxBytesPerAttempt);
  }

  /**
   * Returns the lines stored so far, which is none for an attempt that it does not know. They have
   * no cursors. Close the stream unless you read it to its end.
   */
  Stream<LogLine> read(String itemId, int attempt);

  /** Returns the cursor of the attempt's last {@link #append}, or an empty text. */
  String cursor(String itemId, int attempt);

  /**
   * Stores the lines and the new cursor together, if the stored cursor is the expected one, and
   * returns whether it was. That keeps an agent that has stalled from repeating lines. When the run
   * has ended, one last call has no lines, and a cursor that marks the log as complete. Store that
   * too. If that call throws, it is not made again.
   */
  boolean append(
      String itemId, int attempt, String expectedCursor, List<LogLine> lines, String cursor);

  /** Removes the logs of all of an item's attempts, if there are any. */
  void delete(String itemId);
}
