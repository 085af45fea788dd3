package dev.launch.internal.results;

import dev.launch.agent.QueueItem;
import dev.launch.internal.chart.Axis;
import dev.launch.internal.chart.Html;
import dev.launch.internal.macros.Values;
import dev.launch.sweep.Trial;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The table of trials, as CSV and as HTML. */
public final class ResultsTable {
  /** What a spreadsheet would run as a formula, or turn into a number, a date or a boolean. */
  private static final Pattern NOT_TAKEN_AS_TEXT =
      Pattern.compile(
          "(?is)[\\s\\p{Cc}'=+\\-@＝＋－＠#\\d].*|[.($]\\d.*|true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[-/ ]?\\d{1,4}");

  private ResultsTable() {}

  static List<String> parameterNames(List<Trial> trials) {
    return trials.stream()
        .flatMap(trial -> trial.parameters().keySet().stream())
        .distinct()
        .toList();
  }

  private static Map<String, Function<Trial, Optional<?>>> columns(List<Trial> trials) {
    Map<String, Function<Trial, Optional<?>>> columns = new LinkedHashMap<>();
    columns.put("trial", trial -> Optional.of(trial.index()));
    columns.put("state", trial -> Optional.of(trial.state()));
    columns.put("objective", trial -> trial.objective().stream().boxed().findAny());
    columns.put("last_value", trial -> trial.lastValue().stream().boxed().findAny());
    columns.put("last_step", trial -> trial.curve().lastStep().stream().boxed().findAny());
    parameterNames(trials)
        .forEach(
            name ->
                columns.put(
                    "param:" + name, trial -> Optional.ofNullable(trial.parameters().get(name))));
    columns.put("attempts", trial -> Optional.of(trial.item().attempts().size()));
    columns.put(
        "enqueued_at",
        trial -> Optional.of(trial.item().enqueuedAt().truncatedTo(ChronoUnit.SECONDS)));
    columns.put(
        "ended_at",
        trial -> trial.item().endedAt().map(time -> time.truncatedTo(ChronoUnit.SECONDS)));
    columns.put(
        "reason",
        trial ->
            trial
                .item()
                .cancelReason()
                .or(() -> trial.item().failure().map(QueueItem.Failure::message))
                .or(
                    () ->
                        trial.item().warnings().stream()
                            .filter(any -> trial.objective().isEmpty())
                            .reduce((earlier, later) -> later)));
    return columns;
  }

  /** Returns the table as CSV, by RFC 4180. */
  public static String csv(List<Trial> trials) {
    Map<String, Function<Trial, Optional<?>>> columns = columns(trials);
    StringBuilder csv =
        new StringBuilder(
            columns.keySet().stream()
                .map(ResultsTable::csvCell)
                .collect(Collectors.joining(",", "", "\r\n")));
    trials.forEach(
        trial ->
            csv.append(
                columns.values().stream()
                    .map(column -> column.apply(trial).map(ResultsTable::csvCell).orElse(""))
                    .collect(Collectors.joining(",", "", "\r\n"))));
    return csv.toString();
  }

  private static String csvCell(Object value) {
    String text = value instanceof Number ? value.toString() : Values.text(value);
    if (value instanceof String && NOT_TAKEN_AS_TEXT.matcher(text).matches()) {
      text = "'" + text;
    }
    return text.matches("[-+\\w.:]+") ? text : '"' + text.replace("\"", "\"\"") + '"';
  }

  /** Leaves out the times, and rounds the numbers. */
  static String html(List<Trial> trials) {
    Map<String, Function<Trial, Optional<?>>> columns = columns(trials);
    columns.keySet().removeAll(Set.of("enqueued_at", "ended_at"));
    StringBuilder html = new StringBuilder("<table><thead><tr>");
    columns
        .keySet()
        .forEach(
            name ->
                html.append("<th>")
                    .append(
                        Html.escape(
                            name.startsWith("param:")
                                ? name.substring("param:".length())
                                : name.replace('_', ' '))));
    html.append("<tbody>");
    for (Trial trial : trials) {
      html.append("\n<tr>");
      columns
          .values()
          .forEach(
              column ->
                  html.append("<td>")
                      .append(
                          Html.escape(
                              column.apply(trial).map(ResultsTable::shortText).orElse(""))));
    }
    return html.append("</table>").toString();
  }

  static String shortText(Object value) {
    return value instanceof Double number ? Axis.text(number, 5) : Values.text(value);
  }
}
