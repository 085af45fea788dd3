package dev.launch.internal.metrics;

import static java.util.Objects.requireNonNullElse;

import dev.launch.LogLine;
import dev.launch.MetricPattern;
import dev.launch.Metrics;
import dev.launch.PodSummary;
import dev.launch.RunStatus;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers one attempt's reports into a series for each metric. Not thread-safe. */
public final class Curves {
  public static final int MAX_POINTS = 10_000;

  /** The limit of the metric by which a sweep decides. */
  public static final int MAX_WHOLE_POINTS = 1_000_000;

  static final int MAX_NAMES = 256;

  /** The metric that tells where an attempt resumed, if its reports have no step. */
  static final String EPOCH = "epoch";

  /** The names are a stored format. */
  record Output(String text, long nanos, @Nullable String pod) {}

  /** All that later reports need of earlier ones. The names are a stored format. */
  public record Packed(
      Map<String, Series.Packed> series,
      Map<String, Output> outputs,
      Map<String, Long> stepOfPod,
      @Nullable Long highestStep) {}

  final Map<String, Series> series = new TreeMap<>();
  final Map<String, Output> outputs = new TreeMap<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Map<String, Long> stepOfPod = new HashMap<>();
  private final Map<Series.Source, Series.Source> sources = new HashMap<>();
  private @Nullable Long highestStep;
  private @Nullable String whole;
  private Set<String> failedPods = Set.of();

  /** Gives a metric the higher limit, and room beyond the limit on names. Call it first. */
  public Curves keepWhole(@Nullable String name) {
    whole = name;
    return this;
  }

  /**
   * Returns the pods whose outputs do not count: those that failed while others did their work.
   * What a run that failed as a whole has put out, such as its last checkpoint, still does.
   */
  public static Set<String> failedBesideOthers(RunStatus status) {
    return status.pods().stream().noneMatch(pod -> pod.phase().equals("Succeeded"))
        ? Set.of()
        : status.pods().stream()
            .filter(pod -> pod.exitCode().orElse(0) != 0)
            .map(PodSummary::name)
            .collect(Collectors.toSet());
  }

  /** Leaves out the outputs of these pods. Call it first. */
  public Curves withoutOutputsOf(Set<String> pods) {
    failedPods = pods;
    return this;
  }

  int limitOf(String name) {
    return whole != null && (name.equals(whole) || name.equals(EPOCH))
        ? MAX_WHOLE_POINTS
        : MAX_POINTS;
  }

  /** Adds a report. Those of one pod must come in order. */
  public void add(PrintedReport report) {
    if (report.step() != null) {
      stepOfPod.put(report.pod(), report.step());
      highestStep = Math.max(report.step(), requireNonNullElse(highestStep, Long.MIN_VALUE));
    }
    Long podsStep = stepOfPod.get(report.pod());
    Series.Source source =
        shared(new Series.Source(report.pod(), report.restart(), podsStep == null));
    report
        .values()
        .forEach(
            (name, value) -> {
              Series points = seriesFor(name);
              if (points != null) {
                long step =
                    report.step() != null ? report.step() : nextStep(points, report, podsStep);
                if (!(report.redrawn() && points.redraw(step, value, source))) {
                  addPoint(points, step, value, report.nanos(), source);
                }
              }
            });
    report
        .outputs()
        .forEach((name, text) -> addOutput(name, new Output(text, report.nanos(), report.pod())));
  }

  /** Adds a point whose step is settled. */
  public void add(String name, long step, double value, long nanos, Series.Source source) {
    Series points = seriesFor(name);
    if (points != null) {
      addPoint(points, step, value, nanos, shared(source));
    }
  }

  private static void addPoint(
      Series points, long step, double value, long nanos, Series.Source source) {
    points.stepOfPod.put(source.pod(), step);
    points.add(step, value, nanos, source);
  }

  private Series.Source shared(Series.Source source) {
    return sources.computeIfAbsent(source, same -> same);
  }

  private static long nextStep(Series points, PrintedReport report, @Nullable Long podsStep) {
    Long last = points.stepOfPod.get(report.pod());
    if (last != null) {
      return Math.max(last + 1, requireNonNullElse(podsStep, 0L));
    }
    if (podsStep != null) {
      return podsStep;
    }
    // A pod that first reports after another's second point has replaced it. Ranks keep in step.
    int latest = points.size() - 1;
    return latest >= 0 && points.step(latest) > 1 && points.nanos(latest) < report.nanos()
        ? points.step(latest) + 1
        : 1;
  }

  /** Returns null if there is no room for the name. */
  @Nullable Series seriesFor(String name) {
    Series known = series.get(name);
    return known != null || !(name.equals(whole) || hasRoom(series, name))
        ? known
        : series.computeIfAbsent(name, added -> new Series(limitOf(added)));
  }

  void addOutput(String name, Output output) {
    if (!failedPods.contains(requireNonNullElse(output.pod(), "")) && hasRoom(outputs, name)) {
      outputs.merge(name, output, (old, next) -> next.nanos() < old.nanos() ? old : next);
    }
  }

  private boolean hasRoom(Map<String, ?> named, String name) {
    boolean room = named.size() < MAX_NAMES || named.containsKey(name);
    if (!room) {
      warn("More than " + MAX_NAMES + " names were reported, and the later ones are left out");
    }
    return room;
  }

  public void warn(String warning) {
    warnings.add(warning);
  }

  /** Returns the names of the metrics, sorted. */
  public List<String> names() {
    return List.copyOf(series.keySet());
  }

  /** Returns a metric's points in order of time. It is empty for a name that was never reported. */
  public Series series(String name) {
    return series.getOrDefault(name, new Series(MAX_POINTS)).settle();
  }

  /** As {@link #series}, and forgets the metric, so that a copy of all takes no more memory. */
  Series remove(String name) {
    Series points = series(name);
    series.remove(name);
    return points;
  }

  public Map<String, String> outputs() {
    Map<String, String> texts = new TreeMap<>();
    outputs.forEach((name, output) -> texts.put(name, output.text()));
    return texts;
  }

  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  /** Returns the highest step that a report has named. */
  public @Nullable Long highestStep() {
    return highestStep;
  }

  /** Moves these metrics, and the outputs and warnings, into a builder. */
  public Metrics toMetrics(List<String> names, Metrics.Builder metrics) {
    for (String name : names) {
      Series points = remove(name);
      for (int i = 0; i < points.size(); i++) {
        metrics.add(
            name,
            points.step(i),
            points.value(i),
            Instant.EPOCH.plusNanos(points.nanos(i)),
            points.source(i).pod());
      }
    }
    warnings.forEach(metrics::warning);
    return metrics
        .add(Metrics.Report.of(Instant.EPOCH, "", OptionalLong.empty(), Map.of(), outputs()))
        .build();
  }

  public Metrics toMetrics() {
    return toMetrics(names(), Metrics.builder());
  }

  /** Adds the reports in these lines, and closes the stream. */
  public Curves addAll(Stream<LogLine> lines, List<MetricPattern> patterns) {
    ReportParser parser = new ReportParser(patterns, false, this::warn);
    try (lines) {
      lines.forEach(line -> parser.parse(line).forEach(this::add));
    }
    return this;
  }

  public Packed pack() {
    Map<String, Series.Packed> packed = new TreeMap<>();
    series.forEach((name, points) -> packed.put(name, points.pack()));
    return new Packed(packed, outputs, stepOfPod, highestStep);
  }

  /** Starts from what was packed. Call it before any report is added. */
  public void unpack(Packed packed) {
    packed
        .series()
        .forEach((name, points) -> series.put(name, Series.unpack(points, limitOf(name))));
    packed.outputs().forEach(this::addOutput);
    stepOfPod.putAll(packed.stepOfPod());
    highestStep = packed.highestStep();
  }
}
