package dev.launch.internal.diagnosis;

import static java.util.Objects.requireNonNull;

import dev.launch.Cause;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.logs.Terminal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the end of one pod's log, line by line, and keeps what a diagnosis needs of it.
 * Thread-safe.
 */
public final class PodLog {
  /** How many of a log's last lines to read. The error may lie far above its end. */
  public static final int LINES = 3000;

  private static final int MAX_LINE_CHARS = 1000;
  private static final int MAX_RANKS = 256;

  /**
   * PyTorch's prefix has the global rank. That of {@code torchrun --tee} has only the local one.
   */
  private static final Pattern PREFIX =
      Pattern.compile("^(?:\\[default\\d+]:)?(?:\\[rank(\\d{1,7})]: ?)?");

  private static final Pattern PROGRESS =
      Pattern.compile(
          "(?i)launch-report:|\\b(step|epoch|iter|iteration)\\b\\W{0,3}\\d|\\bloss\\b\\W{1,4}\\d|\\dit/s");
  private static final Pattern SUMMARY_RANK =
      Pattern.compile("^\\s+rank\\s*: (\\d{1,7}) \\(local_rank");
  private static final Pattern SUMMARY_EXIT = Pattern.compile("^\\s+exitcode\\s*: (-?\\d{1,3}) ");
  private static final Pattern WORKER_FAILED =
      Pattern.compile("failed \\(exitcode: (-?\\d{1,3})\\) local_rank: \\d+");

  /**
   * The first worker of this pod that ended badly, as torchrun tells. A negative code is a signal.
   */
  private record Exit(int code, String line, @Nullable Integer rank, Instant time) {}

  private final ErrorPatterns patterns;
  private final ProcessOutput unranked;
  private final Map<Integer, ProcessOutput> ranks = new TreeMap<>();
  private final Set<Integer> summarized = new TreeSet<>();
  private final StringBuilder tail = new StringBuilder();
  private @Nullable Exit exit;
  private @Nullable Integer summaryRank;
  private boolean inRootCause;
  private boolean workersFinished;

  public PodLog(ErrorPatterns patterns) {
    this.patterns = patterns;
    unranked = new ProcessOutput(patterns, null);
  }

  public synchronized void accept(String text, Instant time) {
    tail.append(LogTails.end(text)).append('\n');
    if (tail.length() > 8 * LogTails.MAX_BYTES) {
      tail.replace(0, tail.length(), LogTails.end(tail.toString()));
    }
    for (String piece : Terminal.pieces(text)) {
      acceptPiece(
          piece.length() <= MAX_LINE_CHARS
              ? piece
              : piece.substring(
                  0, piece.offsetByCodePoints(0, piece.codePointCount(0, MAX_LINE_CHARS) - 1)),
          time);
    }
  }

  private void acceptPiece(String piece, Instant time) {
    if (readTorchrun(piece, time)) {
      return;
    }
    // An exception may start behind a progress bar that has not ended its line.
    int behindBar = piece.contains("]: Traceback") ? Math.max(0, piece.indexOf("[rank")) : 0;
    Matcher prefix = PREFIX.matcher(piece.substring(behindBar));
    boolean ranked = prefix.find() && prefix.group(1) != null && ranks.size() < MAX_RANKS;
    String line = piece.substring(behindBar + prefix.end());
    ProcessOutput output =
        ranked
            ? ranks.computeIfAbsent(
                Integer.valueOf(prefix.group(1)), rank -> new ProcessOutput(patterns, rank))
            : unranked;
    if (output.accept(line, time)) {
      if (ranked && line.startsWith("Traceback")) {
        unranked.outlived();
      }
    } else if (PROGRESS.matcher(line).find()) {
      unranked.progressed();
      ranks.values().forEach(ProcessOutput::progressed);
      exit = null; // torchrun has started its workers again
    }
  }

  /**
   * See https://docs.pytorch.org/docs/stable/elastic/errors.html. Its "Root Cause" is only that of
   * this node.
   */
  private boolean readTorchrun(String line, Instant time) {
    Matcher found = WORKER_FAILED.matcher(line);
    if (found.find()) {
      exit = new Exit(Integer.parseInt(found.group(1)), line.substring(found.start()), null, time);
      inRootCause = false;
    } else if (line.contains("Error waiting on exit barrier")) {
      // Its workers all exited 0, so what it lost since is no error of theirs.
      workersFinished = true;
    } else if (line.startsWith("Root Cause (first observed failure)")) {
      inRootCause = true;
    } else if (found.usePattern(SUMMARY_RANK).reset().find()) {
      summaryRank = Integer.valueOf(found.group(1));
      summarized.add(summaryRank);
    } else if (found.usePattern(SUMMARY_EXIT).reset().find()) {
      int code = Integer.parseInt(found.group(1));
      // The summary may name a worker that torchrun itself has stopped since.
      if (inRootCause && (exit == null || exit.code() == code)) {
        exit =
            new Exit(
                code,
                line.strip().replaceAll("\\s+", " "),
                summaryRank,
                exit == null ? time : exit.time());
      }
    } else {
      return false;
    }
    return true;
  }

  /** Returns its last output, not yet masked or cut. */
  public synchronized String tail() {
    return tail.toString();
  }

  /** Returns the errors that its processes have not got over. */
  synchronized List<Finding> findings() {
    if (workersFinished) {
      return List.of();
    }
    List<Finding> found = new ArrayList<>();
    ranks.values().forEach(output -> Stream.ofNullable(output.finding()).forEach(found::add));
    Finding plain = unranked.finding();
    if (exit == null) {
      Stream.ofNullable(plain).forEach(found::add);
      return found;
    }
    // An exception that nothing caught ends Python with code 1, and not with a signal from outside.
    boolean killed = exit.code() == -9 || exit.code() == -11;
    boolean explained =
        found.stream()
            .anyMatch(
                finding -> !killed || Objects.equals(finding.rank(), requireNonNull(exit).rank()));
    if (plain != null && !(killed && plain.raised() && !plain.isVictim())) {
      found.add(plain.withRank(explained ? null : exit.rank()));
      explained |= !killed || !plain.isVictim();
    }
    boolean ofAnotherRank =
        exit.rank() != null
            && !ranks.isEmpty()
            && found.stream()
                .allMatch(
                    finding ->
                        finding.isVictim()
                            && finding.rank() != null
                            && !finding.rank().equals(requireNonNull(exit).rank()));
    if (!explained || (ofAnotherRank && exit.code() != -15)) {
      found.add(
          Finding.own(
              exit.code() < 0 ? Cause.KILLED : Cause.PROGRAM_ERROR,
              exit.line(),
              exit.rank(),
              exit.time()));
    }
    return found;
  }

  /** Returns whether torchrun has told of a worker that ended badly. */
  synchronized boolean workerFailed() {
    return exit != null;
  }

  /** Returns the ranks that torchrun has listed, and that printed no error. */
  synchronized List<Integer> silentRanks() {
    List<Finding> found = findings();
    return summarized.stream()
        .filter(rank -> found.stream().noneMatch(finding -> rank.equals(finding.rank())))
        .toList();
  }
}
