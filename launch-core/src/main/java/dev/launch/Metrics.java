package dev.launch;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.metrics.Curves;
import dev.launch.internal.metrics.PrintedReport;
import dev.launch.internal.metrics.ReportParser;
import dev.launch.internal.metrics.Series;
import java.time.Instant;
import java.util.AbstractList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.RandomAccess;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * What a run has reported. A program prints a line such as <code>
 * launch-report: {"step": 3, "loss": 0.41, "model": "/out/3.pt"}</code>, in which numbers are
 * metrics and texts are outputs. Immutable.
 *
 * <p>It holds up to 256 metrics and 256 outputs. A metric with more than 10,000 points is thinned
 * out evenly. It keeps its first, last, lowest and highest point, and its first NaN.
 */
public final class Metrics {
  private final Map<String, List<Point>> series = new TreeMap<>();
  private final Map<String, String> outputs;
  private final List<String> warnings;

  private Metrics(Curves curves) {
    curves.names().forEach(name -> series.put(name, new Points(curves.series(name).snapshot())));
    outputs = curves.outputs();
    warnings = curves.warnings();
  }

  /** Starts metrics, for tests and for collecting what {@link SubmittedRun#followMetrics} gives. */
  public static Builder builder() {
    return new Builder();
  }

  /** Reads the reports in these lines, and whatever the patterns find. It closes the stream. */
  public static Metrics read(Stream<LogLine> lines, List<MetricPattern> patterns) {
    return new Metrics(new Curves().addAll(lines, patterns));
  }

  /** As {@link #read}, but gives each report as its line comes, and logs the warnings. */
  public static Stream<Report> reports(Stream<LogLine> lines, List<MetricPattern> patterns) {
    ReportParser parser =
        new ReportParser(patterns, false, LoggerFactory.getLogger(Metrics.class)::warn);
    return lines.flatMap(line -> parser.parse(line).stream()).map(Report::new);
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
   * Returns what is missing and why, with one warning for each kind: broken lines, values that are
   * no numbers, gaps in the log, and names beyond the limit.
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

  /** Makes each point when it is asked for, since objects would take twice the memory. */
  private static final class Points extends AbstractList<Point> implements RandomAccess {
    private final Series series;

    Points(Series series) {
      this.series = series;
    }

    @Override
    public Point get(int index) {
      Objects.checkIndex(index, size());
      return new Point(
          series.step(index),
          series.value(index),
          Instant.EPOCH.plusNanos(series.nanos(index)),
          series.source(index).pod());
    }

    @Override
    public int size() {
      return series.size();
    }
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
    private final PrintedReport printed;

    private Report(PrintedReport printed) {
      this.printed = printed;
    }

    /** Makes one, for tests and your own runners. */
    public static Report of(
        Instant time,
        String pod,
        OptionalLong step,
        Map<String, Double> values,
        Map<String, String> outputs) {
      return new Report(
          new PrintedReport(
              PrintedReport.nanosOf(time),
              requireNonNull(pod),
              null,
              step.isPresent() ? Long.valueOf(step.getAsLong()) : null,
              false,
              new LinkedHashMap<>(values),
              new LinkedHashMap<>(outputs)));
    }

    public Instant time() {
      return Instant.EPOCH.plusNanos(printed.nanos());
    }

    public String pod() {
      return printed.pod();
    }

    /** Returns the step, if the line has one. */
    public OptionalLong step() {
      return printed.step() == null ? OptionalLong.empty() : OptionalLong.of(printed.step());
    }

    /** Returns its numbers, without the step. */
    public Map<String, Double> values() {
      return Collections.unmodifiableMap(printed.values());
    }

    /** Returns its texts. */
    public Map<String, String> outputs() {
      return Collections.unmodifiableMap(printed.outputs());
    }

    @Override
    public String toString() {
      return (printed.step() == null ? "" : "step " + printed.step() + " ")
          + values()
          + (outputs().isEmpty() ? "" : " " + outputs());
    }
  }

  /** Builds {@link Metrics}. Not thread-safe. */
  public static final class Builder {
    private final Curves curves = new Curves();

    private Builder() {}

    /** Lets this metric have 1,000,000 points before it is thinned. Call it before adding any. */
    public Builder keepWhole(String name) {
      curves.keepWhole(requireNonNull(name));
      return this;
    }

    /** Adds one point, behind those added before in this way. */
    public Builder add(String name, long step, double value) {
      return add(
          Report.of(Instant.EPOCH, "", OptionalLong.of(step), Map.of(name, value), Map.of()));
    }

    /** Adds a point as a pod has reported it. */
    public Builder add(String name, long step, double value, Instant time, String pod) {
      curves.add(
          name,
          step,
          value,
          PrintedReport.nanosOf(time),
          new Series.Source(requireNonNull(pod), null, false));
      return this;
    }

    /** Adds a report. Those of one pod must come in order. */
    public Builder add(Report report) {
      curves.add(report.printed);
      return this;
    }

    public Builder warning(String warning) {
      curves.warn(requireNonNull(warning));
      return this;
    }

    public Metrics build() {
      return new Metrics(curves);
    }
  }
}
