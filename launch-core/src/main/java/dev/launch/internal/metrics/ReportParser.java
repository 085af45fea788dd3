package dev.launch.internal.metrics;

import dev.launch.LogLine;
import dev.launch.MetricPattern;
import dev.launch.internal.errors.Require;
import dev.launch.internal.logs.Terminal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the reports in a run's lines. It gives each kind of warning once. Not thread-safe. */
public final class ReportParser {
  /** The metric that a {@code launch-objective:} line reports. */
  public static final String OBJECTIVE = "objective";

  private static final int MAX_OUTPUT_CHARS = 4096;
  private static final int MAX_OBJECTIVE_CHARS = 4096;

  /** Behind a quote it is source code in a traceback, or a shell's trace. */
  private static final Pattern PREFIX = Pattern.compile("(?<!['\"`])launch-(report|objective):");

  private final List<MetricPattern> patterns;
  private final boolean midway;
  private final Consumer<String> warnings;
  private final Set<String> warnedOf = new HashSet<>();

  /** The readers of each container, by its pod's name and its own. */
  private final Map<List<String>, List<Format>> formats = new HashMap<>();

  /** With {@code midway}, the lines do not start at the log's first. */
  public ReportParser(List<MetricPattern> patterns, boolean midway, Consumer<String> warnings) {
    this.patterns = patterns;
    this.midway = midway;
    this.warnings = warnings;
  }

  /**
   * Returns the line's reports. It may have several, where ranks share a stream or a progress bar
   * never ends its line.
   */
  public List<PrintedReport> parse(LogLine line) {
    LineFindings findings = new LineFindings(line);
    if (line.isAfterGap()) {
      findings.warn("gap", "The log has a gap, so reports may be missing");
    }
    boolean hasPrefix = line.text().contains("launch-");
    if (!hasPrefix && patterns.isEmpty()) {
      return List.of();
    }
    List<String> pieces = Terminal.pieces(line.text());
    if (hasPrefix) {
      pieces = pieces.stream().filter(piece -> !readPrefixed(piece, findings)).toList();
    }
    for (Format format : formatsOf(line)) {
      format.read(line, pieces, findings);
    }
    findings.add(findings.ofLine());
    return findings.reports;
  }

  private List<Format> formatsOf(LogLine line) {
    return formats.computeIfAbsent(
        List.of(line.pod(), line.container()),
        source -> patterns.stream().map(pattern -> Format.of(pattern, midway)).toList());
  }

  /** Returns whether the piece has a prefix, and so is not for the patterns. */
  private static boolean readPrefixed(String piece, LineFindings findings) {
    boolean found = false;
    for (Matcher prefix = PREFIX.matcher(piece); prefix.find(); found = true) {
      Draft draft = new Draft();
      try {
        if (prefix.group(1).equals(OBJECTIVE)) {
          readObjective(piece, prefix, draft);
        } else {
          readReport(new Dict(piece, prefix.end()), draft, findings);
        }
      } catch (IllegalArgumentException e) {
        // The line is not quoted, since it may hold a secret.
        findings.warn(
            "broken",
            "A '%s' line of pod %s at %s is broken, and no later one will be named: %s"
                .formatted(
                    prefix.group(), findings.line.pod(), findings.line.time(), e.getMessage()));
      }
      findings.add(draft);
    }
    return found;
  }

  private static void readObjective(String piece, Matcher prefix, Draft draft) {
    int end = Math.min(piece.length(), prefix.end() + MAX_OBJECTIVE_CHARS);
    if (!draft.add(OBJECTIVE, piece.substring(prefix.end(), end).strip())) {
      if (piece.substring(0, prefix.start()).isBlank()) {
        draft.values.put(OBJECTIVE, Double.NaN); // so that no earlier one stands in for it
      }
      throw new IllegalArgumentException("it must end with a number");
    }
  }

  private static void readReport(Dict dict, Draft draft, LineFindings findings) {
    dict.numbers.forEach(draft::add);
    dict.texts.forEach(
        (name, text) -> {
          if (text.length() <= MAX_OUTPUT_CHARS) {
            draft.outputs.put(name, text);
          } else {
            findings.warnOfUnread(name);
          }
        });
    dict.others.forEach(
        (name, value) -> {
          Require.that(!value.chars().allMatch(Character::isLetter), "it is not JSON");
          findings.warnOfUnread(name);
        });
  }

  private final class LineFindings implements Format.Findings {
    final LogLine line;
    final List<PrintedReport> reports = new ArrayList<>(0);
    private @Nullable Draft shared;

    LineFindings(LogLine line) {
      this.line = line;
    }

    @Override
    public Draft ofLine() {
      shared = shared != null ? shared : new Draft();
      return shared;
    }

    @Override
    public void add(Draft draft) {
      if (!draft.isEmpty()) {
        reports.add(draft.toReport(line));
      }
    }

    @Override
    public void warn(String kind, String warning) {
      if (warnedOf.add(kind)) {
        warnings.accept(warning);
      }
    }
  }
}
