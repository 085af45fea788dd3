package dev.launch.internal.collect;

import static java.util.Objects.requireNonNull;

import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.MetricPattern;
import dev.launch.Metrics;
import dev.launch.agent.LogStore;
import dev.launch.internal.item.Lease;
import dev.launch.internal.logs.ReportParser;
import dev.launch.internal.store.Store;
import dev.launch.internal.util.Failures;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes one attempt's lines, and stores them and their reports in batches. A batch that cannot be
 * stored is kept for the next try. Not thread-safe.
 */
public final class AttemptOutput {
  private static final int FULL_CHARS = 256 << 10;
  private static final int MAX_CHUNKS = 500;

  /** So many of the latest chunks stay as they are, since their reports may come again. */
  private static final int UNCOMPACTED_CHUNKS = 4;

  private final Store.Chunks metrics;
  private final @Nullable LogStore logs;
  private final Lease lease;
  private final int attempt;
  private final ReportParser parser;
  private final boolean expectsReports;
  private final List<LogLine> lines = new ArrayList<>();
  private final List<Metrics.Report> reports = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private long chars;
  private @Nullable LogLine last;

  /** The cursor of the last line that is stored, or null if that must be looked up. */
  private @Nullable String stored;

  private boolean mayHaveChunks;
  private int chunks;
  private volatile boolean reported;

  /**
   * Makes one, with no I/O.
   *
   * @param takenOver whether another agent may have stored some of it
   */
  public AttemptOutput(
      Store.Chunks metrics,
      @Nullable LogStore logs,
      Lease lease,
      int attempt,
      List<MetricPattern> patterns,
      boolean expectsReports,
      boolean takenOver) {
    this.metrics = metrics;
    this.logs = logs;
    this.lease = lease;
    this.attempt = attempt;
    this.expectsReports = expectsReports;
    parser = new ReportParser(patterns, warnings::add);
    mayHaveChunks = takenOver;
  }

  /** Returns whether it has any reports, once all of it has been read. Any thread may call it. */
  public boolean hasReports() {
    return reported;
  }

  boolean keepsLines() {
    return logs != null;
  }

  /** Returns whether anyone is likely to miss a line. Any thread may call it. */
  boolean isWanted() {
    return logs != null || expectsReports || reported;
  }

  /** Returns the options with which to read on behind the last line that was taken. */
  LogOptions rest() {
    if (stored == null) {
      List<Store.Chunk> earlier = mayHaveChunks ? metrics.chunks(lease.id(), attempt) : List.of();
      chunks = earlier.size();
      reported |= chunks > 0;
      stored = logs != null ? logs.cursor(lease.id(), attempt) : MetricChunks.lastCursor(earlier);
      mayHaveChunks = true;
    }
    String cursor = last != null ? last.cursor() : stored;
    return cursor.isEmpty() ? LogOptions.all() : LogOptions.all().after(cursor);
  }

  void add(LogLine line) {
    List<Metrics.Report> found = parser.parse(line);
    if (!found.isEmpty()) {
      reports.addAll(found);
      reported = true;
    }
    if (logs != null) {
      lines.add(line);
    }
    chars += logs != null || !found.isEmpty() ? line.text().length() + 200 : 0;
    last = line;
  }

  /** Adds an empty line which says that the end of a pod's log may be missing. */
  void addGap(String pod) {
    String cursor = rest().cursor().orElse("");
    add(
        LogLine.builder(Instant.now(), "")
            .source(pod, "main", 0)
            .afterGap(true)
            .cursor(() -> cursor)
            .build());
  }

  boolean isFull() {
    return chars >= FULL_CHARS;
  }

  /**
   * Stores the batch. Returns false if another agent has taken the item or added to the log, so
   * that reading must start again from what is stored.
   */
  boolean flush() {
    if (last == null) {
      return true;
    }
    String cursor = last.cursor();
    if (cursor.isEmpty() && !last.text().isEmpty()) {
      forget(null);
      throw Failures.unsupported("The runner's log lines have no cursor");
    }
    // The reports go first, since the log's cursor says where the next agent goes on.
    if (!reports.isEmpty() || !warnings.isEmpty()) {
      if (!metrics.append(lease, attempt, MetricChunks.write(reports, warnings, cursor))) {
        forget(null);
        return false;
      }
      reports.clear();
      warnings.clear();
      chunks++;
    }
    boolean appended =
        logs == null
            || logs.append(lease.id(), attempt, requireNonNull(stored), List.copyOf(lines), cursor);
    forget(appended ? cursor : null);
    if (chunks > MAX_CHUNKS) {
      compact();
    }
    return appended;
  }

  private void forget(@Nullable String storedUpTo) {
    lines.clear();
    reports.clear();
    chars = 0;
    last = null;
    stored = storedUpTo;
  }

  private void compact() {
    List<Store.Chunk> all = metrics.chunks(lease.id(), attempt);
    if (all.size() > UNCOMPACTED_CHUNKS) {
      metrics.compact(lease, MetricChunks.compact(all.subList(0, all.size() - UNCOMPACTED_CHUNKS)));
    }
    chunks = UNCOMPACTED_CHUNKS + 1;
  }

  /** Flags the end of the log of an attempt whose run can no longer be found. */
  public void flagLoss() {
    addGap(UnreadPods.UNSEEN);
    flush();
  }
}
