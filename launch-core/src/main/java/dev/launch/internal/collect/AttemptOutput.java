package dev.launch.internal.collect;

import static java.util.Objects.requireNonNull;

import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.MetricPattern;
import dev.launch.RunStatus;
import dev.launch.agent.Agent;
import dev.launch.agent.LogStore;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.metrics.Curves;
import dev.launch.internal.metrics.PrintedReport;
import dev.launch.internal.metrics.ReportParser;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one attempt's lines, and stores them and their reports in batches. A batch that cannot be
 * stored is kept for the next try. Not thread-safe.
 */
public final class AttemptOutput {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  /** About what the objects of a line take, and those of one reported value. */
  private static final int CHARS_PER_LINE = 200;

  private static final int CHARS_PER_VALUE = 100;

  /**
   * The mark before the stored cursor of a log that has been read to the run's end. It names when
   * the item was enqueued, since an earlier item of this id may have left its log in the store.
   */
  private static final String COMPLETE = "complete-%s:";

  private static final String ANY_MARK = "^" + COMPLETE.formatted("\\d+");

  private final StoredReports storedReports;
  private final @Nullable LogStore logs;
  private final String itemId;
  private final String mark;
  private final List<MetricPattern> patterns;
  private final boolean expectsReports;
  private final List<LogLine> lines = new ArrayList<>();
  private final List<PrintedReport> reports = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private @Nullable ReportParser parser;
  private long chars;
  private @Nullable LogLine last;

  /** The cursor of the last line that is stored, or null if that must be looked up. */
  private @Nullable String stored;

  private boolean hasLostItsPlace;
  private volatile boolean reported;

  /** Makes one, with no I/O. */
  public AttemptOutput(
      StoredReports storedReports,
      @Nullable LogStore logs,
      Instant enqueued,
      List<MetricPattern> patterns,
      boolean expectsReports) {
    this.storedReports = storedReports;
    this.logs = logs;
    this.patterns = patterns;
    this.expectsReports = expectsReports;
    itemId = storedReports.lease.id();
    mark = COMPLETE.formatted(enqueued.toEpochMilli());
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

  /** Returns whether an earlier agent has stored all that can be had of the log. */
  boolean isComplete() {
    return stored().startsWith(mark);
  }

  /** Returns the options with which to read on after the last line that was taken. */
  LogOptions rest() {
    String cursor = cursor();
    hasLostItsPlace = false;
    LogOptions all = LogOptions.all().masked();
    return cursor.isEmpty() ? all : all.after(cursor);
  }

  private String cursor() {
    return last != null ? last.cursor() : stored().replaceFirst(ANY_MARK, "");
  }

  private String stored() {
    if (stored == null) {
      String ofReports = storedReports.load();
      reported |= !storedReports.isEmpty();
      stored = logs != null ? logs.cursor(itemId, storedReports.attempt) : ofReports;
      parser = new ReportParser(patterns, !stored.isEmpty(), warnings::add);
    }
    return stored;
  }

  /** Adds a line that was read with the options of {@link #rest}. */
  void add(LogLine line) {
    List<PrintedReport> found = requireNonNull(parser).parse(line);
    for (PrintedReport report : found) {
      reports.add(line.mayHoldSecrets() ? report.withoutOutputs() : report);
      chars += CHARS_PER_LINE + (long) CHARS_PER_VALUE * report.values().size();
      reported = true;
    }
    if (logs != null) {
      lines.add(line);
    }
    chars += logs != null || !found.isEmpty() ? line.text().length() + CHARS_PER_LINE : 0;
    last = line;
  }

  /**
   * Adds an empty line which says that a pod's last lines may be missing. It adds none to a log
   * that is complete, or is to be read again.
   */
  void addGap(String pod) {
    if (hasLostItsPlace || isComplete()) {
      return;
    }
    String cursor = cursor();
    add(
        LogLine.builder(Instant.now(), "")
            .source(pod, "main", 0)
            .afterGap(true)
            .cursor(() -> cursor)
            .build());
  }

  /** Returns about how much memory the batch takes. */
  long chars() {
    return chars;
  }

  boolean hasBatch() {
    return chars > 0 || !warnings.isEmpty();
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
      if (!storedReports.append(reports, warnings, cursor, Set.of())) {
        forget(null);
        return false;
      }
      reports.clear();
      warnings.clear();
    }
    boolean appended =
        logs == null
            || logs.append(
                itemId, storedReports.attempt, requireNonNull(stored), List.copyOf(lines), cursor);
    forget(appended ? cursor : null);
    storedReports.compactIfDue();
    return appended;
  }

  /** Notes that the run has ended, and how, once all of it is stored. */
  void ended(RunStatus status) {
    if (logs != null && !isComplete()) {
      markComplete(logs);
    }
    Set<String> failedPods = Curves.failedBesideOthers(status);
    if (reported && !failedPods.isEmpty()) {
      storedReports.append(List.of(), List.of(), cursor(), failedPods);
    }
  }

  /**
   * Tells an agent that takes the item over after its pods have gone that no line is missing. A
   * failure is ignored, since without the mark that agent only flags one gap too many.
   */
  private void markComplete(LogStore store) {
    try {
      store.append(itemId, storedReports.attempt, stored(), List.of(), mark + cursor());
    } catch (RuntimeException e) {
      log.debug("The log of item '{}' could not be marked as complete", itemId, e);
    }
  }

  /** Returns whether reading must start again, with the options of {@link #rest}. */
  boolean hasLostItsPlace() {
    return hasLostItsPlace;
  }

  private void forget(@Nullable String storedUpTo) {
    lines.clear();
    reports.clear();
    chars = 0;
    last = null;
    stored = storedUpTo;
    hasLostItsPlace = storedUpTo == null;
  }

  /** Flags the end of the log of an attempt whose run can no longer be found. */
  public void flagLoss() {
    addGap(UnreadPods.UNSEEN);
    flush();
  }
}
