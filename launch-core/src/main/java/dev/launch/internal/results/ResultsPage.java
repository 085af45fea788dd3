package dev.launch.internal.results;

import dev.launch.internal.chart.Axis;
import dev.launch.internal.chart.Chart;
import dev.launch.internal.chart.Html;
import dev.launch.internal.macros.Values;
import dev.launch.sweep.Curve;
import dev.launch.sweep.Direction;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.Trial;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** A sweep's results, as one page. */
public final class ResultsPage {
  /**
   * The points of all curves together, which keeps the page of a large sweep to a few megabytes.
   */
  private static final int CURVE_POINTS = 60_000;

  private static final int MAX_PARAMETER_CHARTS = 48;

  private static final String STYLE =
      """
      body { overflow-wrap: anywhere }
      .parameters { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24em, 100%), 1fr)); gap: 1em }
      .trials { overflow: auto; max-height: 80vh }
      table { font-variant-numeric: tabular-nums; min-width: 100% }
      th, td { white-space: nowrap }
      th:last-child, td:last-child { text-align: left; min-width: 12em; white-space: normal }
      th { position: sticky; top: 0; background: #fff }
      .key span { margin-right: 1.5em; white-space: nowrap }
      .finished { color: #0072b2 } .pruned { color: #8a8a8a } .running { color: #009e73 }
      .failed, .stopped { color: #cc79a7 } .best { color: #d55e00 }
      .line.pruned { stroke-dasharray: 4 3 } .line.best { stroke-width: 2.5 } svg .dot.best { stroke-width: 10 }
      .many path:not(.best, .grid) { opacity: .4 } .many .dot:not(.best) { stroke-width: 4 }
      """;

  private final Predicate<String> isLogScaled;
  private final String metric;
  private final List<Trial> bestFirst;
  private final Optional<Trial> best;

  /** Those that have a value to show, in the order in which they are drawn. */
  private final List<Trial> bestLast;

  private ResultsPage(String metric, Predicate<String> isLogScaled, List<Trial> trials) {
    this.isLogScaled = isLogScaled;
    this.metric = metric.isEmpty() ? "objective" : metric;
    bestFirst =
        trials.stream()
            .sorted(
                Comparator.comparing((Trial trial) -> trial.objective().isEmpty())
                    .thenComparingDouble(
                        trial -> trial.direction().loss(trial.lastValue().orElse(Double.NaN))))
            .toList();
    best = bestFirst.stream().findFirst().filter(trial -> trial.objective().isPresent());
    bestLast =
        new ArrayList<>(bestFirst.stream().filter(trial -> trial.lastValue().isPresent()).toList());
    Collections.reverse(bestLast);
  }

  /**
   * Returns the page.
   *
   * @param strategy its name, or empty
   * @param metric its name, or empty
   * @param isLogScaled tells by a parameter's name whether it is searched on a log scale
   */
  public static String of(
      Sweep sweep, String strategy, String metric, Predicate<String> isLogScaled) {
    List<Trial> trials = sweep.trials();
    ResultsPage page = new ResultsPage(metric, isLogScaled, trials);
    String counts =
        trials.stream()
            .collect(Collectors.groupingBy(Trial::state, TreeMap::new, Collectors.counting()))
            .entrySet()
            .stream()
            .map(count -> ", " + count.getValue() + " " + lowerCase(count.getKey()))
            .collect(Collectors.joining());
    String summary =
        "The sweep is %s%s. It has %s trial%s%s. %s"
            .formatted(
                lowerCase(sweep.state()),
                sweep
                    .spentBudget()
                    .map(
                        budget ->
                            budget == Sweep.Budget.TARGET
                                ? ", and has reached its target"
                                : ", and has spent its budget of " + lowerCase(budget))
                    .orElse(""),
                trials.size(),
                trials.size() == 1 ? "" : "s",
                counts.replaceFirst(",", ":"),
                strategy.isEmpty() ? "" : "Its strategy is " + strategy + ".");
    return Html.head("Sweep " + sweep.id(), STYLE + Chart.STYLE)
        + """
        <body class='%s'><h1>Sweep %s</h1><p>%s<p>%s
        <p class=key><span class=best>● best</span> <span class=finished>● finished</span> <span class=pruned>× pruned, at its last value</span>
        <span class=running>● running</span> <span class=failed>× failed or stopped</span> <span>◇ off the scale</span>
        <h2>Best value over time</h2>%s
        <h2>Learning curves</h2>%s
        <h2>Parameters</h2>%s
        <h2>Trials</h2><div class=trials>%s</div>
        """
            .formatted(
                trials.size() > 100 ? "many" : "",
                Html.escape(sweep.id()),
                Html.escape(summary),
                page.describeBest(),
                page.bestOverTime(),
                page.curves(),
                page.parameters(),
                ResultsTable.html(page.bestFirst));
  }

  private static String lowerCase(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  private String describeBest() {
    return best.map(
            trial ->
                "The %s %s is <b>%s</b>, of trial %s, with %s."
                    .formatted(
                        trial.direction() == Direction.MINIMIZE ? "lowest" : "highest",
                        Html.escape(metric),
                        Axis.text(trial.objective().orElseThrow(), 6),
                        trial.index(),
                        Html.escape(
                            trial.parameters().entrySet().stream()
                                .map(
                                    entry ->
                                        entry.getKey()
                                            + " = "
                                            + ResultsTable.shortText(entry.getValue()))
                                .collect(Collectors.joining(", ")))))
        .orElse("No trial has finished with a result.");
  }

  private String bestOverTime() {
    if (best.isEmpty()) {
      return "<p>There is none yet.";
    }
    Instant start =
        bestFirst.stream()
            .map(trial -> trial.item().enqueuedAt())
            .min(Comparator.naturalOrder())
            .orElseThrow();
    ToDoubleFunction<Trial> seconds =
        trial -> Duration.between(start, trial.item().endedAt().orElse(start)).toMillis() / 1000.0;
    double end = bestFirst.stream().mapToDouble(seconds).max().orElseThrow();
    int unit = end > 3 * 3600 ? 3600 : end > 180 ? 60 : 1;
    List<Trial> finished =
        bestLast.stream().filter(trial -> trial.objective().isPresent()).toList();
    Chart chart =
        new Chart(
            1060,
            300,
            (unit == 3600 ? "hours" : unit == 60 ? "minutes" : "seconds") + " since the start",
            Axis.linear(DoubleStream.of(0, end / unit)),
            metric,
            valueAxis(finished));
    List<Chart.Point> steps = new ArrayList<>();
    double leading = Double.NaN;
    for (Trial trial : finished.stream().sorted(Comparator.comparingDouble(seconds)).toList()) {
      double value = trial.objective().orElseThrow();
      if (trial.direction().loss(value) < trial.direction().loss(leading)) {
        steps.add(new Chart.Point(seconds.applyAsDouble(trial) / unit, leading));
        steps.add(new Chart.Point(seconds.applyAsDouble(trial) / unit, value));
        leading = value;
      }
    }
    steps.add(new Chart.Point(end / unit, leading));
    finished.forEach(trial -> mark(chart, trial, seconds.applyAsDouble(trial) / unit));
    chart.line(steps, "best", "The best so far");
    return chart.toSvg();
  }

  private String curves() {
    List<Trial> trials = bestLast.stream().filter(trial -> trial.curve().size() > 0).toList();
    if (trials.isEmpty()) {
      return "<p>There are none. Curves are kept if the sweep names a metric that its trials report.";
    }
    Map<Trial, List<Chart.Point>> lines = new LinkedHashMap<>();
    for (Trial trial : trials) {
      Curve curve = trial.curve();
      int points = Math.min(curve.size(), Math.max(2, Math.min(500, CURVE_POINTS / trials.size())));
      lines.put(
          trial,
          IntStream.range(0, points)
              .map(i -> i * (curve.size() - 1) / Math.max(1, points - 1))
              .mapToObj(report -> new Chart.Point((double) curve.step(report), curve.value(report)))
              .toList());
    }
    // Leave outliers out of the axis range.
    Axis ends = valueAxis(trials);
    DoubleStream values =
        lines.entrySet().stream()
            .filter(
                line -> ends.holds(line.getKey().lastValue().orElseThrow()) || lines.size() == 1)
            .flatMap(line -> line.getValue().stream())
            .mapToDouble(Chart.Point::y);
    Chart chart =
        new Chart(
            1060,
            400,
            "step",
            Axis.linear(lines.values().stream().flatMap(List::stream).mapToDouble(Chart.Point::x)),
            metric,
            Axis.fitting(values, true));
    lines.forEach(
        (trial, points) -> {
          chart.line(points, cssClass(trial), tooltip(trial));
          points.stream()
              .filter(point -> !Double.isNaN(point.y()))
              .reduce((earlier, later) -> later)
              .ifPresent(last -> chart.mark(last, shape(trial), cssClass(trial), tooltip(trial)));
        });
    return chart.toSvg();
  }

  private String parameters() {
    List<String> varied =
        ResultsTable.parameterNames(bestLast).stream()
            .filter(
                name ->
                    bestLast.stream().map(trial -> trial.parameters().get(name)).distinct().count()
                        > 1)
            .toList();
    if (varied.isEmpty()) {
      return "<p>No parameter differs between the trials that have a value.";
    }
    return varied.stream()
            .limit(MAX_PARAMETER_CHARTS)
            .map(this::parameter)
            .collect(Collectors.joining("\n", "<div class=parameters>", "</div>"))
        + (varied.size() > MAX_PARAMETER_CHARTS
            ? "<p>The other parameters are only in the table."
            : "");
  }

  private String parameter(String name) {
    Map<Trial, Object> values = new LinkedHashMap<>();
    bestLast.forEach(
        trial ->
            Optional.ofNullable(trial.parameters().get(name))
                .ifPresent(value -> values.put(trial, value)));
    boolean numbers = values.values().stream().allMatch(Number.class::isInstance);
    List<String> categories =
        values.values().stream().map(Values::text).distinct().sorted().toList();
    ToDoubleFunction<Object> place =
        value ->
            numbers
                ? ((Number) value).doubleValue()
                : Collections.binarySearch(categories, Values.text(value));
    DoubleStream places = values.values().stream().mapToDouble(place);
    Axis across =
        !numbers
            ? Axis.ofCategories(categories)
            : isLogScaled.test(name) ? Axis.logarithmic(places) : Axis.fitting(places, false);
    Chart chart = new Chart(420, 270, name, across, metric, valueAxis(bestLast));
    // The trials of one category are set a little apart, so that they do not hide each other.
    values.forEach(
        (trial, value) ->
            mark(
                chart,
                trial,
                place.applyAsDouble(value)
                    + (numbers ? 0 : (trial.index() * 0.618 % 1 - 0.5) * 0.4)));
    return chart.toSvg();
  }

  private static Axis valueAxis(List<Trial> trials) {
    return Axis.fitting(
        trials.stream().mapToDouble(trial -> trial.lastValue().orElseThrow()), true);
  }

  private void mark(Chart chart, Trial trial, double x) {
    chart.mark(
        new Chart.Point(x, trial.lastValue().orElseThrow()),
        shape(trial),
        cssClass(trial),
        tooltip(trial));
  }

  private static Chart.Mark shape(Trial trial) {
    return trial.state() == Trial.State.FINISHED || trial.state() == Trial.State.RUNNING
        ? Chart.Mark.DOT
        : Chart.Mark.CROSS;
  }

  private String cssClass(Trial trial) {
    return best.equals(Optional.of(trial)) ? "best" : lowerCase(trial.state());
  }

  private static String tooltip(Trial trial) {
    return "Trial "
        + trial.index()
        + ", "
        + lowerCase(trial.state())
        + ": "
        + Axis.text(trial.lastValue().orElseThrow(), 5);
  }
}
