package dev.launch.internal.collect;

import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.internal.item.Progress;
import dev.launch.internal.logs.ReportParser;
import dev.launch.internal.run.RunIdEnv;
import dev.launch.internal.util.Failures;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the objective that a finished run has printed, or the last value of its sweep's metric. */
public final class Objectives {
  private static final String PREFIX = "launch-objective:";
  private static final Pattern TERMINAL_CODES = Pattern.compile("\u001B\\[[0-9;?]{0,32}[A-Za-z]");
  private static final Pattern NUMBER =
      Pattern.compile("(?i)[-+]?([\\d.]{1,400}(e[-+]?\\d{1,9})?|nan|inf|infinity)");

  private static final int MAX_NAMES_SHOWN = 10;

  private Objectives() {}

  /**
   * Returns the objective that is the latest in time, over all pods that did not fail, and warns if
   * there is none.
   */
  public static @Nullable String read(
      SubmittedRun run, RunSpec spec, int attempt, Consumer<String> warn) {
    String objective = null;
    String metric = spec.env().get(RunIdEnv.METRIC);
    ReportParser parser = new ReportParser(spec.metricPatterns(), warning -> {});
    Set<String> reported = new TreeSet<>();
    Predicate<LogLine> counts = ofPodsThatSucceeded(run.status());
    Instant latest = Instant.MIN;
    try (Stream<LogLine> lines = run.logs()) {
      for (LogLine line : (Iterable<LogLine>) lines::iterator) {
        String value =
            !counts.test(line)
                ? null
                : metric != null
                    ? valueOf(metric, parser.parse(line), reported)
                    : line.text().contains(PREFIX) ? valueIn(line.text(), warn) : null;
        if (value != null && !line.time().isBefore(latest)) {
          latest = line.time();
          objective = value;
        }
      }
    } catch (LaunchException e) {
      if (Failures.isInconclusive(e)) {
        throw e;
      }
      objective = null;
      warn.accept("The objective cannot be read: " + e.getMessage());
    }
    if (Progress.objectiveOf(objective).isEmpty()) {
      warn.accept(
          metric == null
              ? "The run printed no line that ends with '" + PREFIX + "' and a number"
              : "Attempt "
                  + attempt
                  + " ended with no finite value for the metric '"
                  + metric
                  + "'. It reported "
                  + reported);
    }
    return objective;
  }

  /** Returns the last value of a metric, or null, and notes the first few names that it sees. */
  private static @Nullable String valueOf(
      String metric, List<Metrics.Report> reports, Set<String> names) {
    Double value = null;
    for (Metrics.Report report : reports) {
      report.values().keySet().stream().limit(MAX_NAMES_SHOWN - names.size()).forEach(names::add);
      value = report.values().getOrDefault(metric, value);
    }
    return value == null ? null : value.toString();
  }

  private static Predicate<LogLine> ofPodsThatSucceeded(RunStatus status) {
    Map<String, PodSummary> pods =
        status.pods().stream()
            .collect(Collectors.toMap(PodSummary::name, pod -> pod, (earlier, later) -> later));
    // A pod is also Failed if only its sidecars had to be stopped, so with exit code 0 it takes
    // more to rule it out.
    boolean wasRetried =
        status.interruptions() > 0
            && pods.values().stream().anyMatch(pod -> pod.phase().equals("Succeeded"));
    return line -> {
      PodSummary pod = pods.get(line.pod());
      return pod == null || (line.restart() >= pod.restarts() && !hasFailed(pod, wasRetried));
    };
  }

  private static boolean hasFailed(PodSummary pod, boolean wasRetried) {
    return pod.exitCode().orElse(0) != 0
        || (pod.phase().equals("Failed") && (wasRetried || pod.exitCode().isEmpty()));
  }

  /**
   * Returns the line's last objective, which may stand behind a progress bar or a rank's prefix, or
   * null.
   */
  private static @Nullable String valueIn(String line, Consumer<String> warn) {
    String found = null;
    for (String piece : TERMINAL_CODES.matcher(line).replaceAll("").split("\r", -1)) {
      int at = piece.lastIndexOf(PREFIX);
      // A quoted one is source code in a traceback, or a shell's trace.
      if (at < 0 || (at > 0 && "'\"`".indexOf(piece.charAt(at - 1)) >= 0)) {
        continue;
      }
      String value = piece.substring(at + PREFIX.length()).strip();
      if (NUMBER.matcher(value).matches()) {
        found = value;
      } else if (piece.substring(0, at).isBlank()) {
        found = "";
      } else {
        warn.accept(
            "A line has '" + PREFIX + "' with more than a number behind it, and was passed over");
      }
    }
    return found;
  }
}
