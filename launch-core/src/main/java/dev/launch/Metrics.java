package dev.launch;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.logs.ReportParser;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a run has reported. A program prints a line such as <code>
 * launch-report: {"step": 3, "loss": 0.41, "model": "/out/3.pt"}</code>, in which numbers are
 * metrics and texts are outputs. Immutable.
 *
 * <p>It holds up to 256 metrics and 256 outputs. A metric with more than 10,000 points is thinned
 * out evenly, and keeps its first and its last.
 */
public final class Metrics {
  private static final int MAX_NAMES = 256;
  private static final int MAX_POINTS = 10_000;

  private final Map<String, List<Point>> series = new TreeMap<>();
  private final Map<String, String> outputs = new TreeMap<>();
  private final List<String> warnings;

  private Metrics(Builder builder) {
    builder.series.forEach((name, points) -> series.put(name, List.copyOf(thinned(points))));
    builder.outputs.forEach((name, output) -> outputs.put(name, output.text()));
    warnings = List.copyOf(builder.warnings);
  }

  /** Starts metrics, for tests and for collecting what {@link SubmittedRun#followMetrics} gives. */
  public static Builder builder() {
    return new Builder();
  }

  /** Reads the reports in these lines, and whatever the patterns find. It closes the stream. */
  public static Metrics read(Stream<LogLine> lines, List<MetricPattern> patterns) {
    Builder metrics = builder();
    ReportParser parser = new ReportParser(patterns, metrics::warning);
    try (lines) {
      lines.forEach(line -> parser.parse(line).forEach(metrics::add));
    }
    return metrics.build();
  }

  /** Returns the names of the metrics, sorted. */
  public Set<String> names() {
    return Collections.unmodifiableSet(series.keySet());
  }

  /**
   * Returns a metric's points from all pods, in order of time. It is empty for a name that was
   * never reported.
   */
  public List<Point> series(String name) {
    return series.getOrDefault(name, List.of());
  }

  /** Returns a metric's latest value. */
  public OptionalDouble last(String name) {
    List<Point> points = series(name);
    return points.isEmpty()
        ? OptionalDouble.empty()
        : OptionalDouble.of(points.get(points.size() - 1).value);
  }

  /** Returns the last text under each name. */
  public Map<String, String> outputs() {
    return Collections.unmodifiableMap(outputs);
  }

  /**
   * Returns what is missing and why: one warning for broken lines, one for gaps in the log, and one
   * for names beyond the limit.
   */
  public List<String> warnings() {
    return warnings;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Metrics that
        && series.equals(that.series)
        && outputs.equals(that.outputs)
        && warnings.equals(that.warnings);
  }

  @Override
  public int hashCode() {
    return Objects.hash(series, outputs, warnings);
  }

  @Override
  public String toString() {
    return "Metrics{names=" + names() + ", outputs=" + outputs.keySet() + "}";
  }

  /**
   * Sorts by time, and beyond the limit keeps points that are evenly many steps apart. So thinning
   * again and again does not empty the early part.
   */
  private static List<Point> thinned(List<Point> points) {
    points.sort(Comparator.comparing(Point::time));
    if (points.size() <= MAX_POINTS) {
      return points;
    }
    double[] distance = new double[points.size()];
    for (int i = 1; i < distance.length; i++) {
      distance[i] =
          distance[i - 1]
              + Math.max(1, Math.abs((double) points.get(i).step - points.get(i - 1).step));
    }
    double spacing = distance[distance.length - 1] / (MAX_POINTS * 0.75);
    List<Point> kept = new ArrayList<>();
    for (int i = 0; i < distance.length; i++) {
      if (i == 0
          || i == distance.length - 1
          || (long) (distance[i] / spacing) > (long) (distance[i - 1] / spacing)) {
        kept.add(points.get(i));
      }
    }
    return kept;
  }

  /** One value of one metric. Immutable. */
  public static final class Point {
    private final long step;
    private final double value;
    private final Instant time;
    private final String pod;

    private Point(long step, double value, Instant time, String pod) {
      this.step = step;
      this.value = value;
      this.time = time;
      this.pod = pod;
    }

    /**
     * Returns the report's step. A report without one takes its pod's latest step, or one more than
     * the metric's last, whichever is higher. So they count from 1.
     */
    public long step() {
      return step;
    }

    /** Returns the value, which may be NaN or infinite. */
    public double value() {
      return value;
    }

    /** Returns when it was printed. */
    public Instant time() {
      return time;
    }

    public String pod() {
      return pod;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Point that
          && step == that.step
          && Double.compare(value, that.value) == 0
          && time.equals(that.time)
          && pod.equals(that.pod);
    }

    @Override
    public int hashCode() {
      return Objects.hash(step, value, time, pod);
    }

    @Override
    public String toString() {
      return value + " at step " + step;
    }
  }

  /** What one line has reported. Immutable. */
  public static final class Report {
    private final Instant time;
    private final String pod;
    private final OptionalLong step;
    private final Map<String, Double> values;
    private final Map<String, String> outputs;

    private Report(
        Instant time,
        String pod,
        OptionalLong step,
        Map<String, Double> values,
        Map<String, String> outputs) {
      this.time = requireNonNull(time);
      this.pod = requireNonNull(pod);
      this.step = requireNonNull(step);
      this.values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
      this.outputs = Collections.unmodifiableMap(new LinkedHashMap<>(outputs));
    }

    /** Makes one, for tests and your own runners. */
    public static Report of(
        Instant time,
        String pod,
        OptionalLong step,
        Map<String, Double> values,
        Map<String, String> outputs) {
      return new Report(time, pod, step, values, outputs);
    }

    public Instant time() {
      return time;
    }

    public String pod() {
      return pod;
    }

    /** Returns the step, if the line has one. */
    public OptionalLong step() {
      return step;
    }

    /** Returns its numbers, without the step. */
    public Map<String, Double> values() {
      return values;
    }

    /** Returns its texts. */
    public Map<String, String> outputs() {
      return outputs;
    }

    @Override
    public String toString() {
      return (step.isPresent() ? "step " + step.getAsLong() + " " : "")
          + values
          + (outputs.isEmpty() ? "" : " " + outputs);
    }
  }

  /** Builds {@link Metrics}. Not thread-safe. */
  public static final class Builder {
    private record Output(String text, Instant time) {}

    private final Map<String, List<Point>> series = new HashMap<>();
    private final Map<String, Output> outputs = new HashMap<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private final Map<String, Long> stepOfPod = new HashMap<>();
    private final Map<List<String>, Long> stepOfPodAndName = new HashMap<>();

    private Builder() {}

    /** Adds one point, behind those added before in this way. */
    public Builder add(String name, long step, double value) {
      return add(
          new Report(Instant.EPOCH, "", OptionalLong.of(step), Map.of(name, value), Map.of()));
    }

    /** Adds a point as a pod has reported it. */
    public Builder add(String name, long step, double value, Instant time, String pod) {
      if (hasRoom(series, name)) {
        addPoint(new Report(time, pod, OptionalLong.of(step), Map.of(), Map.of()), name, value);
      }
      return this;
    }

    /** Adds a report. Those of one pod must come in order. */
    public Builder add(Report report) {
      report.step.ifPresent(step -> stepOfPod.put(report.pod, step));
      report.values.forEach(
          (name, value) -> {
            if (hasRoom(series, name)) {
              addPoint(report, name, value);
            }
          });
      report.outputs.forEach(
          (name, text) -> {
            if (hasRoom(outputs, name)) {
              outputs.merge(
                  name,
                  new Output(text, report.time),
                  (old, next) -> next.time().isBefore(old.time()) ? old : next);
            }
          });
      return this;
    }

    private void addPoint(Report report, String name, double value) {
      List<String> source = List.of(report.pod, name);
      Long last = stepOfPodAndName.get(source);
      long step =
          report.step.orElse(
              last == null
                  ? stepOfPod.getOrDefault(report.pod, 1L)
                  : Math.max(last + 1, stepOfPod.getOrDefault(report.pod, 0L)));
      stepOfPodAndName.put(source, step);
      List<Point> points = series.computeIfAbsent(name, key -> new ArrayList<>());
      points.add(new Point(step, value, report.time, report.pod));
      if (points.size() > 2 * MAX_POINTS) {
        series.put(name, thinned(points));
      }
    }

    private boolean hasRoom(Map<String, ?> named, String name) {
      boolean room = named.size() < MAX_NAMES || named.containsKey(name);
      if (!room) {
        warning("More than " + MAX_NAMES + " names were reported, and the later ones are left out");
      }
      return room;
    }

    public Builder warning(String warning) {
      warnings.add(requireNonNull(warning));
      return this;
    }

    public Metrics build() {
      return new Metrics(this);
    }
  }
}
