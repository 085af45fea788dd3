package dev.launch.k8s.insight;

import static dev.launch.Timeline.Milestone.ADMITTED;
import static dev.launch.Timeline.Milestone.ALL_PODS_SCHEDULED;
import static dev.launch.Timeline.Milestone.CHILD_JOB_CREATED;
import static dev.launch.Timeline.Milestone.FIRST_POD_CREATED;
import static dev.launch.Timeline.Milestone.FIRST_SCHEDULING_DECISION;
import static dev.launch.Timeline.Milestone.IMAGE_PULLED;
import static dev.launch.Timeline.Milestone.LAST_POD_CREATED;
import static dev.launch.Timeline.Milestone.POD_GROUP_CREATED;
import static dev.launch.Timeline.Milestone.STARTED;
import static dev.launch.Timeline.Milestone.VOLUME_BOUND;
import static dev.launch.Timeline.Milestone.VOLUME_REQUESTED;
import static dev.launch.Timeline.Milestone.WORKLOAD_CREATED;

import dev.launch.Timeline;
import dev.launch.internal.chart.Html;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** The page of start-up times: percentiles for each stage, and a waterfall of the slowest runs. */
final class Report {
  private static final int SLOWEST = 25;
  private static final int PROBLEMS_SHOWN = 50;
  private static final String STYLE =
      """
      th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere }
      i { display: inline-block; width: .8em; height: .8em; margin-right: .5em }
      .runs { width: 100%; table-layout: fixed } .runs th:first-child { width: 18em } .runs th:nth-child(2) { width: 6em }
      .track { position: relative; height: 1.2em } .track b { position: absolute; top: 0; height: 100%; min-width: 2px }
      .track .thin { top: 70%; height: 30% } small { color: #666; display: block }
      """;

  /** A stage with no colour is left out of the waterfall. A thin one overlaps the others. */
  private record Stage(
      String name,
      String colour,
      boolean thin,
      Function<SampledRun, Optional<Instant>> from,
      Function<SampledRun, Optional<Instant>> to) {
    static Stage between(
        String name, String colour, Timeline.Milestone from, Timeline.Milestone to) {
      return new Stage(
          name,
          colour,
          to == VOLUME_BOUND || to == ADMITTED,
          run -> run.timeline().at(from),
          run -> run.timeline().at(to));
    }

    /** Times have whole seconds and come from several clocks, so a small negative is a zero. */
    Optional<Double> seconds(SampledRun run) {
      return from.apply(run)
          .flatMap(start -> to.apply(run).map(end -> Math.max(0, secondsBetween(start, end))));
    }
  }

  private static final Stage TOTAL =
      Stage.between("Total: workload created to started", "", WORKLOAD_CREATED, STARTED);
  private static final List<Stage> STAGES =
      List.of(
          new Stage(
              "Recorded to workload created",
              "",
              false,
              SampledRun::recorded,
              run -> run.timeline().at(WORKLOAD_CREATED)),
          Stage.between("Workload created to child job", "", WORKLOAD_CREATED, CHILD_JOB_CREATED),
          Stage.between("Workload created to PodGroup", "", WORKLOAD_CREATED, POD_GROUP_CREATED),
          Stage.between(
              "Workload created to first pod", "#56b4e9", WORKLOAD_CREATED, FIRST_POD_CREATED),
          Stage.between("Waiting for admission", "#0072b2", WORKLOAD_CREATED, ADMITTED),
          Stage.between("First pod to last pod", "", FIRST_POD_CREATED, LAST_POD_CREATED),
          Stage.between(
              "First pod to first scheduling decision",
              "",
              FIRST_POD_CREATED,
              FIRST_SCHEDULING_DECISION),
          Stage.between(
              "First pod to all scheduled", "#e69f00", FIRST_POD_CREATED, ALL_PODS_SCHEDULED),
          Stage.between("Volume requested to bound", "#222222", VOLUME_REQUESTED, VOLUME_BOUND),
          Stage.between("Scheduled to image pulled", "#cc79a7", ALL_PODS_SCHEDULED, IMAGE_PULLED),
          Stage.between("Image pulled to started", "#009e73", IMAGE_PULLED, STARTED),
          TOTAL);

  private final StringBuilder html = new StringBuilder();

  private Report() {}

  static String page(String namespace, List<SampledRun> runs, List<String> problems) {
    Report report = new Report();
    report.html.append(Html.head("Start-up times in " + namespace, STYLE));
    report.add(
        "<h1>Start-up times in %s</h1><p>%s workloads, of which %s have not started.",
        namespace, runs.size(), runs.stream().filter(run -> TOTAL.seconds(run).isEmpty()).count());
    report.percentiles(runs);
    report.waterfall(runs);
    if (!problems.isEmpty()) {
      report.add("<h2>Problems (%s)</h2><ul>", problems.size());
      problems.stream().limit(PROBLEMS_SHOWN).forEach(problem -> report.add("<li>%s", problem));
      report.add("</ul>");
    }
    return report.html.append("</html>\n").toString();
  }

  private void percentiles(List<SampledRun> runs) {
    add("<h2>Stages</h2><table><tr><th>Stage<th>Runs<th>p50<th>p90<th>p99");
    for (Stage stage : STAGES) {
      List<Double> sorted =
          runs.stream().flatMap(run -> stage.seconds(run).stream()).sorted().toList();
      add(
          "<tr><td><i style='background:%s'></i>%s<td>%s",
          stage.colour().isEmpty() ? "none" : stage.colour(), stage.name(), sorted.size());
      for (int percent : new int[] {50, 90, 99}) {
        add(
            "<td>%s",
            sorted.isEmpty() ? "–" : text(sorted.get((sorted.size() * percent + 99) / 100 - 1)));
      }
    }
    add("</table>");
  }

  private void waterfall(List<SampledRun> runs) {
    List<SampledRun> slowest =
        runs.stream()
            .filter(run -> TOTAL.seconds(run).isPresent())
            .sorted(
                Comparator.comparing((SampledRun run) -> TOTAL.seconds(run).orElseThrow())
                    .reversed())
            .limit(SLOWEST)
            .toList();
    double scale = Math.max(1, slowest.stream().findFirst().flatMap(TOTAL::seconds).orElse(1.0));
    add(
        "<h2>The slowest %s</h2><table class=runs><tr><th>Run<th>Total<th>0 to %s",
        slowest.size(), text(scale));
    for (SampledRun run : slowest) {
      double total = TOTAL.seconds(run).orElseThrow();
      add("<tr><td>%s", run.name());
      run.timeline().evictions().stream()
          .limit(1)
          .forEach(eviction -> add("<small>Evicted: %s</small>", eviction.message()));
      add(
          "<td>%s<td><div class=track><b style='left:0;width:%s%%;background:#ddd'></b>",
          text(total), percent(total / scale));
      for (Stage stage : STAGES.stream().sorted(Comparator.comparing(Stage::thin)).toList()) {
        double seconds = stage.colour().isEmpty() ? 0 : stage.seconds(run).orElse(0.0);
        double start =
            seconds == 0
                ? 0
                : secondsBetween(
                    TOTAL.from().apply(run).orElseThrow(), stage.from().apply(run).orElseThrow());
        double width = Math.min(total, start + seconds) - Math.max(0, start);
        if (width > 0) {
          add(
              "<b class='%s' style='left:%s%%;width:%s%%;background:%s' title='%s: %s'></b>",
              stage.thin() ? "thin" : "",
              percent(Math.max(0, start) / scale),
              percent(width / scale),
              stage.colour(),
              stage.name(),
              text(seconds));
        }
      }
      add("</div>");
    }
    add(
        "</table><p><small>Colours are those of the stages. Grey is time that no known stage covers.</small>");
  }

  private static double secondsBetween(Instant start, Instant end) {
    return Duration.between(start, end).toMillis() / 1000.0;
  }

  private static String percent(double share) {
    return String.format(Locale.ROOT, "%.2f", share * 100);
  }

  private static String text(double seconds) {
    return String.format(Locale.ROOT, seconds == Math.rint(seconds) ? "%.0f s" : "%.1f s", seconds);
  }

  private void add(String markup, Object... values) {
    html.append(Html.format(markup, values));
  }
}
