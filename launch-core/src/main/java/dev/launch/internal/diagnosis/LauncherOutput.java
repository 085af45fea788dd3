package dev.launch.internal.diagnosis;

import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a pod's launcher says of its workers: torchrun, accelerate, DeepSpeed, Lightning or
 * mpirun.
 */
final class LauncherOutput {
  /**
   * The first worker that ended badly. A negative code is a signal.
   *
   * @param lastLine what was printed just before, if that was no progress
   */
  record Exit(
      int code, String line, @Nullable String lastLine, @Nullable Integer rank, Instant time) {}

  private static final Pattern WORKER_FAILED =
      Pattern.compile(
          String.join(
              "|",
              "failed \\(exitcode: (-?\\d{1,3})\\) local_rank: \\d++.*",
              "exits with return code = (-?\\d{1,3})",
              "Child process with PID \\d++ terminated with code (-?\\d{1,3})",
              "process \\d++ terminated with exit code (\\d{1,3})"));
  private static final Pattern WORKER_SIGNALLED =
      Pattern.compile(
          String.join(
              "|",
              "process \\d++ terminated with signal SIG(\\w++)",
              "process rank \\d++ with PID \\d++ on node \\S++ exited on signal (\\d{1,2}).*",
              "died with <Signals\\.SIG\\w++: (\\d{1,2})>"));

  /**
   * As {@code accelerate launch} ends with one process. A command of the program's own has no
   * Python.
   */
  private static final Pattern SCRIPT_FAILED =
      Pattern.compile(
          "CalledProcessError: Command '\\['[^']*python.*(returned non-zero exit status (\\d{1,3}))");

  private static final Map<String, Integer> SIGNALS =
      Map.of("KILL", 9, "SEGV", 11, "BUS", 7, "TERM", 15);
  private static final Pattern OWN_RANK = Pattern.compile("(?:^\\[rank: |process rank )(\\d{1,7})");
  private static final Pattern SUMMARY_RANK =
      Pattern.compile("^\\s+rank\\s*: (\\d{1,7}) \\(local_rank");
  private static final Pattern SUMMARY_EXIT = Pattern.compile("^\\s+exitcode\\s*: (-?\\d{1,3}) ");

  /** The ranks that torchrun's summary lists. */
  final Set<Integer> summarized = new TreeSet<>();

  @Nullable Exit exit;

  /** Whether the workers all exited 0, so that what torchrun lost since is no error of theirs. */
  boolean workersFinished;

  /** The line in which torchrun says that it was itself told to stop. */
  @Nullable String stopped;

  private @Nullable Integer summaryRank;
  private boolean inRootCause;

  /** Takes a line, and returns whether it is the launcher's. */
  boolean accept(String line, @Nullable String lastLine, Instant time) {
    stopped = stopped == null && line.contains("death signal") ? line.strip() : stopped;
    Matcher found = WORKER_FAILED.matcher(line);
    if (found.find()) {
      ended(Integer.parseInt(firstGroup(found)), line, found.group(), lastLine, time);
    } else if (found.usePattern(WORKER_SIGNALLED).reset().find()) {
      String signal = firstGroup(found);
      ended(
          -(signal.matches("\\d+") ? Integer.parseInt(signal) : SIGNALS.getOrDefault(signal, 6)),
          line,
          found.group(),
          lastLine,
          time);
    } else if (found.usePattern(SCRIPT_FAILED).reset().find()) {
      ended(Integer.parseInt(found.group(2)), line, "The script " + found.group(1), lastLine, time);
    } else {
      return readSummary(line, time);
    }
    return true;
  }

  private static String firstGroup(Matcher found) {
    return IntStream.rangeClosed(1, found.groupCount())
        .mapToObj(found::group)
        .filter(Objects::nonNull)
        .findFirst()
        .orElseThrow();
  }

  /** A launcher may itself run under another, which then tells of the same end. */
  private void ended(int code, String line, String words, @Nullable String lastLine, Instant time) {
    Matcher rank = OWN_RANK.matcher(line);
    if (exit == null || words.startsWith("failed")) {
      exit =
          new Exit(
              code,
              words.startsWith("exits") ? "A worker " + words : words,
              lastLine,
              rank.find() ? Integer.valueOf(rank.group(1)) : null,
              time);
      inRootCause = false;
    }
  }

  /**
   * See https://docs.pytorch.org/docs/stable/elastic/errors.html. Its "Root Cause" is only that of
   * this node.
   */
  private boolean readSummary(String line, Instant time) {
    Matcher found = SUMMARY_RANK.matcher(line);
    if (found.find()) {
      summaryRank = Integer.valueOf(found.group(1));
      summarized.add(summaryRank);
    } else if (line.contains("Error waiting on exit barrier")) {
      workersFinished = true;
    } else if (line.startsWith("Root Cause (first observed failure)")) {
      inRootCause = true;
    } else if (found.usePattern(SUMMARY_EXIT).reset().find()) {
      int code = Integer.parseInt(found.group(1));
      // The summary may name a worker that torchrun itself has stopped since.
      if (inRootCause && (exit == null || exit.code() == code)) {
        String words = line.strip().replaceAll("\\s+", " ");
        exit =
            exit == null
                ? new Exit(code, words, null, summaryRank, time)
                : new Exit(code, words, exit.lastLine(), summaryRank, exit.time());
      }
    } else {
      // The rest of the summary only repeats what the workers have printed.
      return exit != null && line.matches("\\s+traceback : Signal .*");
    }
    return true;
  }
}
