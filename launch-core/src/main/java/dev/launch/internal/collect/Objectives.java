package dev.launch.internal.collect;

import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunStatus;
import dev.launch.internal.metrics.Curves;
import dev.launch.internal.metrics.ReportParser;
import dev.launch.internal.metrics.Series;
import dev.launch.internal.spec.RunIdEnv;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Picks a finished trial's objective from its reports. */
public final class Objectives {
  private static final int MAX_NAMES_SHOWN = 10;

  private Objectives() {}

  /** Returns the metric by which a trial's sweep decides. */
  public static String metricOf(RunSpec trial) {
    return trial.env().getOrDefault(RunIdEnv.METRIC, ReportParser.OBJECTIVE);
  }

  /**
   * Returns the metric's latest value in time, over the pods that did not fail. If that is not a
   * finite number, it warns and returns null.
   */
  public static @Nullable String of(
      Curves curves, String metric, RunStatus status, int attempt, Consumer<String> warn) {
    Series points = curves.series(metric);
    Predicate<Series.Source> counts = ofPodsThatSucceeded(status);
    int last = points.size() - 1;
    while (last >= 0 && !counts.test(points.source(last))) {
      last--;
    }
    if (last >= 0 && Double.isFinite(points.value(last))) {
      return Double.toString(points.value(last));
    }
    String missing =
        metric.equals(ReportParser.OBJECTIVE)
            ? "The run printed no line that ends with 'launch-objective:' and a number"
            : "Attempt %d ended with no finite value for the metric '%s'. It reported %s"
                .formatted(
                    attempt, metric, curves.names().stream().limit(MAX_NAMES_SHOWN).toList());
    warn.accept(
        Stream.concat(Stream.of(missing), curves.warnings().stream())
            .collect(Collectors.joining(". ")));
    return null;
  }

  private static Predicate<Series.Source> ofPodsThatSucceeded(RunStatus status) {
    Map<String, PodSummary> pods =
        status.pods().stream()
            .collect(Collectors.toMap(PodSummary::name, pod -> pod, (earlier, later) -> later));
    // A pod is also Failed if only its sidecars had to be stopped, and an operator may delete one
    // that has done its work. So it takes an interruption to rule those out.
    boolean wasRetried =
        status.interruptions() > 0
            && pods.values().stream().anyMatch(pod -> pod.phase().equals("Succeeded"));
    return source -> {
      PodSummary pod = pods.get(source.pod());
      return pod == null
          ? !wasRetried
          : (source.restart() == null || source.restart() >= pod.restarts())
              && !hasFailed(pod, wasRetried);
    };
  }

  private static boolean hasFailed(PodSummary pod, boolean wasRetried) {
    return pod.exitCode().orElse(0) != 0
        || (pod.phase().equals("Failed") && (wasRetried || pod.exitCode().isEmpty()));
  }
}
