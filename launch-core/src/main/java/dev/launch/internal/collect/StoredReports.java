package dev.launch.internal.collect;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.agent.Agent;
import dev.launch.internal.item.Lease;
import dev.launch.internal.metrics.PrintedReport;
import dev.launch.internal.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt's reports in the queue, which it compacts as they grow. One thread at a time may call
 * it. Its lock guards the counts that it shares with a compaction, and is never held during I/O.
 */
public final class StoredReports {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  private static final int MAX_CHUNKS = 500;
  private static final long MIN_CHARS_TO_COMPACT = 2 << 20;

  /** At this multiple of the size at which a compaction is due, the run's lines wait for it. */
  private static final int OVERDUE = 4;

  /** So many of the latest chunks stay as they are, since their reports may come again. */
  private static final int UNCOMPACTED_CHUNKS = 4;

  private final LogReaders readers;
  private final Store.Chunks store;
  final Lease lease;
  final int attempt;
  private final @Nullable String whole;
  private boolean mayHaveChunks;
  private int appendsSinceCompaction;

  @GuardedBy("this")
  private int chunks;

  @GuardedBy("this")
  private long compactedChars;

  @GuardedBy("this")
  private long looseChars;

  /**
   * Makes one, with no I/O.
   *
   * @param whole see {@link Curves#keepWhole}
   * @param takenOver whether another agent may have stored some
   */
  public StoredReports(
      LogReaders readers,
      Store.Chunks store,
      Lease lease,
      int attempt,
      @Nullable String whole,
      boolean takenOver) {
    this.readers = readers;
    this.store = store;
    this.lease = lease;
    this.attempt = attempt;
    this.whole = whole;
    mayHaveChunks = takenOver;
  }

  boolean isEmpty() {
    return chunks() == 0;
  }

  /** Looks up what is stored, and returns the cursor of its last chunk or an empty text. */
  String load() {
    List<Store.Chunk> all =
        mayHaveChunks ? readers.inQueue(() -> store.chunks(lease.id(), attempt)) : List.of();
    mayHaveChunks = true;
    appendsSinceCompaction = 0;
    measure(all);
    return MetricChunks.lastCursor(all);
  }

  private synchronized void measure(List<Store.Chunk> all) {
    chunks = all.size();
    compactedChars = all.stream().limit(1).mapToLong(chunk -> chunk.json().length()).sum();
    looseChars = all.stream().skip(1).mapToLong(chunk -> chunk.json().length()).sum();
  }

  /** Returns false if another agent has taken the item. */
  boolean append(
      List<PrintedReport> reports, List<String> warnings, String cursor, Set<String> failedPods) {
    String json = MetricChunks.write(reports, warnings, cursor, failedPods);
    boolean appended = store.append(lease, attempt, json);
    if (appended) {
      appendsSinceCompaction++;
      synchronized (this) {
        chunks++;
        looseChars += json.length();
      }
    }
    return appended;
  }

  /**
   * Starts a compaction if one is due. It can take seconds, so it runs on another thread, unless
   * the reports come faster than they are compacted. An agent compacts one attempt at a time, which
   * bounds the memory.
   */
  void compactIfDue() {
    if (appendsSinceCompaction < 2 * UNCOMPACTED_CHUNKS || !isDue(1)) {
      return;
    }
    appendsSinceCompaction = 0;
    int chunksSoFar = chunks();
    if (isDue(OVERDUE)) {
      readers.wholeCurves.acquireUninterruptibly();
      compactAndRelease(chunksSoFar);
    } else {
      readers.writeIn(0, () -> tryCompact(chunksSoFar));
    }
  }

  private synchronized int chunks() {
    return chunks;
  }

  /**
   * A compaction is due once the loose reports take half as much as the compacted ones, so that the
   * work for each report is constant.
   */
  private synchronized boolean isDue(int multiple) {
    return chunks > multiple * MAX_CHUNKS
        || looseChars > multiple * Math.max(MIN_CHARS_TO_COMPACT, compactedChars / 2);
  }

  /** If it fails or another compaction is under way, a later append starts it again. */
  private void tryCompact(int chunksSoFar) {
    try {
      if (readers.wholeCurves.tryAcquire()) {
        compactAndRelease(chunksSoFar);
      }
    } catch (RuntimeException | Error e) {
      log.debug("The metrics of item '{}' could not be compacted this time", lease.id(), e);
    }
  }

  private void compactAndRelease(int chunksSoFar) {
    try {
      if (isDue(1)) {
        compact(chunksSoFar);
      }
    } finally {
      readers.wholeCurves.release();
    }
  }

  /** Leaves out the chunks after the first {@code chunksSoFar}, whose lines may not be stored. */
  private void compact(int chunksSoFar) {
    int chunksBefore;
    long charsBefore;
    synchronized (this) {
      chunksBefore = chunks;
      charsBefore = looseChars;
    }
    List<Store.Chunk> all = new ArrayList<>(store.chunks(lease.id(), attempt));
    int count = Math.min(all.size(), chunksSoFar) - UNCOMPACTED_CHUNKS;
    if (count > 0) {
      List<Store.Chunk> older = all.subList(0, count);
      Store.Chunk compacted = MetricChunks.compact(older, whole);
      older.clear();
      store.compact(lease, compacted);
      all.add(0, compacted);
    }
    synchronized (this) {
      int chunksSince = chunks - chunksBefore;
      long charsSince = looseChars - charsBefore;
      measure(all);
      chunks += chunksSince;
      looseChars += charsSince;
    }
  }
}
