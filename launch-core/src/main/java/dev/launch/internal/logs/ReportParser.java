package dev.launch.internal.logs;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import dev.launch.LogLine;
import dev.launch.MetricPattern;
import dev.launch.Metrics;
import dev.launch.internal.util.Require;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Finds the reports in a run's lines. It warns once of broken lines, and once of gaps. Not
 * thread-safe.
 */
public final class ReportParser {
  /** A number as JSON, Python or awk prints it. */
  public static final String NUMBER =
      "[-+]?(?:(?:\\d++(?:\\.\\d++)?|\\.\\d++)(?:[eE][-+]?\\d{1,4})?|(?i:nan|infinity|inf))";

  /** The metric that a {@code launch-objective:} line reports. */
  public static final String OBJECTIVE = "objective";

  private static final int MAX_NAME_CHARS = 128;
  private static final int MAX_OUTPUT_CHARS = 4096;
  private static final int MAX_REPORT_CHARS = 64 << 10;
  private static final int MAX_MATCHED_CHARS = 4096;
  private static final int MAX_DEPTH = 8;

  /** Behind a quote it is source code in a traceback, or a shell's trace. */
  private static final Pattern PREFIX = Pattern.compile("(?<!['\"`])launch-(report|objective):");

  private static final Pattern IS_NUMBER = Pattern.compile(NUMBER + "|[-+]?\\d++\\.");

  /** The parts of JSON, and of a dict as Python prints it. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "\\G\\s*+(?:(?<text>\"(?:[^\"\\\\]++|\\\\.)*+\"|'(?:[^'\\\\]++|\\\\.)*+')|(?<number>"
              + NUMBER
              + ")|(?<word>(?i:true|false|null|none))|(?<sign>[\\[\\]{}:,]))");

  /**
   * Starts a text that stands for a number, since JSON has no NaN. No token of a line holds a
   * newline.
   */
  private static final String NUMBER_MARK = "\n\n#";

  private final List<Pattern> patterns;
  private final Consumer<String> warnings;
  private boolean sawBrokenLine;
  private boolean sawGap;

  public ReportParser(List<MetricPattern> patterns, Consumer<String> warnings) {
    this.patterns = patterns.stream().map(pattern -> Pattern.compile(pattern.regex())).toList();
    this.warnings = warnings;
  }

  /** Returns the reports in a stream of lines, and logs the warnings. */
  public static Stream<Metrics.Report> reports(
      String runId, Stream<LogLine> lines, List<MetricPattern> patterns) {
    ReportParser parser =
        new ReportParser(
            patterns,
            warning -> LoggerFactory.getLogger(Metrics.class).warn("Run '{}': {}", runId, warning));
    return lines.flatMap(line -> parser.parse(line).stream());
  }

  /**
   * Returns the line's reports. It may have several, where ranks share a stream or a progress bar
   * never ends its line.
   */
  public List<Metrics.Report> parse(LogLine line) {
    if (line.isAfterGap() && !sawGap) {
      sawGap = true;
      warnings.accept("The log has a gap, so reports may be missing");
    }
    boolean hasPrefix = line.text().contains("launch-");
    if (!hasPrefix && patterns.isEmpty()) {
      return List.of();
    }
    List<String> pieces = Terminal.pieces(line.text());
    List<Metrics.Report> reports = new ArrayList<>();
    if (hasPrefix) {
      pieces.forEach(piece -> parsePrefixed(line, piece, reports));
    }
    if (reports.isEmpty()) {
      Draft draft = new Draft();
      pieces.forEach(
          piece ->
              patterns.forEach(
                  pattern -> match(pattern, Terminal.end(piece, MAX_MATCHED_CHARS), draft)));
      draft.addTo(reports, line);
    }
    return reports;
  }

  private void parsePrefixed(LogLine line, String piece, List<Metrics.Report> reports) {
    for (Matcher prefix = PREFIX.matcher(piece); prefix.find(); ) {
      Draft draft = new Draft();
      try {
        if (prefix.group(1).equals(OBJECTIVE)) {
          String value =
              piece
                  .substring(
                      prefix.end(), Math.min(piece.length(), prefix.end() + MAX_MATCHED_CHARS))
                  .strip();
          Require.that(IS_NUMBER.matcher(value).matches(), "it must end with a number");
          draft.number(OBJECTIVE, value);
        } else {
          flatten("", object(piece, prefix.end()), draft);
        }
        draft.addTo(reports, line);
      } catch (IllegalArgumentException | JsonParseException e) {
        if (!sawBrokenLine) {
          sawBrokenLine = true;
          // The line is not quoted, since it may hold a secret.
          warnings.accept(
              "A '%s' line of pod %s at %s was passed over, as any other broken one is: %s"
                  .formatted(
                      prefix.group(),
                      line.pod(),
                      line.time(),
                      e instanceof JsonParseException ? "it is not JSON" : e.getMessage()));
        }
      }
    }
  }

  /** Reads the object that starts here, and leaves what follows it. */
  private static JsonObject object(String piece, int from) {
    Matcher token =
        TOKEN.matcher(piece).region(from, Math.min(piece.length(), from + MAX_REPORT_CHARS));
    StringBuilder json = new StringBuilder();
    int depth = 0;
    do {
      Require.that(
          token.find() && (depth > 0 || "{".equals(token.group("sign"))),
          "it must go on with a JSON object of up to 64 kB");
      String part = token.group().strip();
      depth +=
          part.equals("{") || part.equals("[") ? 1 : part.equals("}") || part.equals("]") ? -1 : 0;
      Require.that(depth <= MAX_DEPTH, "it is nested too deeply");
      json.append(
              token.group("number") != null
                  ? new JsonPrimitive(NUMBER_MARK + part)
                  : part.equalsIgnoreCase("none") ? "null" : part)
          .append(' ');
    } while (depth > 0);
    return JsonParser.parseString(json.toString()).getAsJsonObject();
  }

  /** A nested object gives names such as {@code val.loss}. Nulls and lists are left out. */
  private static void flatten(String path, JsonObject object, Draft draft) {
    object
        .asMap()
        .forEach(
            (key, value) -> {
              String name = path + key.replace(NUMBER_MARK, "");
              Require.that(
                  !name.isEmpty() && name.length() <= MAX_NAME_CHARS,
                  "a name must have 1 to " + MAX_NAME_CHARS + " characters");
              if (value instanceof JsonObject nested) {
                flatten(name + ".", nested, draft);
              } else if (value instanceof JsonPrimitive plain) {
                String text = plain.getAsString();
                if (text.startsWith(NUMBER_MARK)) {
                  draft.number(name, text.substring(NUMBER_MARK.length()));
                } else {
                  Require.that(
                      text.length() <= MAX_OUTPUT_CHARS,
                      "an output may have " + MAX_OUTPUT_CHARS + " characters at most");
                  draft.outputs.put(name, text);
                }
              }
            });
  }

  private static void match(Pattern pattern, String piece, Draft draft) {
    boolean named =
        pattern.pattern().contains("(?<name>") && pattern.pattern().contains("(?<value>");
    for (Matcher found = pattern.matcher(piece); found.find(); ) {
      if (pattern.pattern().contains("(?<step>")) {
        draft.numberIfValid("step", found.group("step"));
      }
      draft.numberIfValid(
          named ? found.group("name") : found.group(1),
          named ? found.group("value") : found.group(2));
    }
  }

  private static final class Draft {
    final Map<String, Double> values = new LinkedHashMap<>();
    final Map<String, String> outputs = new LinkedHashMap<>();
    OptionalLong step = OptionalLong.empty();

    void numberIfValid(@Nullable String name, @Nullable String text) {
      if (name != null
          && text != null
          && name.length() <= MAX_NAME_CHARS
          && IS_NUMBER.matcher(text).matches()) {
        number(name, text);
      }
    }

    void number(String name, String text) {
      String lower = text.toLowerCase(Locale.ROOT);
      double value =
          lower.contains("nan")
              ? Double.NaN
              : lower.contains("inf")
                  ? (text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY)
                  : Double.parseDouble(text);
      if (name.equals("step") && Math.abs(value) < 0x1p62) {
        step = OptionalLong.of(Math.round(value));
      } else {
        values.put(name, value);
      }
    }

    void addTo(List<Metrics.Report> reports, LogLine line) {
      if (step.isPresent() || !values.isEmpty() || !outputs.isEmpty()) {
        reports.add(Metrics.Report.of(line.time(), line.pod(), step, values, outputs));
      }
    }
  }
}
