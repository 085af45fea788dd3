package dev.launch.internal.logs;

import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.launch.Cause;
import dev.launch.MetricPattern;
import dev.launch.RunSpec;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.errors.Require;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a spec that say how to read its log. They are stored with the run, so that any
 * JVM reads it the same way: never rename one.
 *
 * @param stallMillis 0 for no stall timeout
 * @param errorPatterns the kind of diagnosis, by regular expression
 */
public record LogSettings(
    long stallMillis,
    long firstOutputMillis,
    @Nullable String progressPattern,
    List<String> metricPatterns,
    Map<String, String> errorPatterns) {
  public static final LogSettings NONE = new LogSettings(0, 0, null, List.of(), Map.of());

  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();

  public LogSettings {
    metricPatterns = List.copyOf(metricPatterns);
    metricPatterns.forEach(MetricPattern::of);
    errorPatterns = Collections.unmodifiableMap(new TreeMap<>(errorPatterns));
    errorPatterns.forEach((regex, kind) -> Require.regex(regex, Cause.of(kind).name()));
    if (progressPattern != null) {
      Require.regex(progressPattern, "progressPattern");
    }
  }

  public static LogSettings of(RunSpec spec) {
    long stall = spec.stallTimeout().map(LogSettings::millis).orElse(0L);
    Map<String, String> errors = new TreeMap<>();
    spec.errorPatterns().forEach((regex, kind) -> errors.put(regex, kind.name()));
    return new LogSettings(
        stall,
        spec.firstOutputTimeout().map(LogSettings::millis).orElse(stall),
        spec.progressPattern().orElse(null),
        spec.metricPatterns().stream().map(MetricPattern::regex).toList(),
        errors);
  }

  private static long millis(Duration duration) {
    return Math.max(1, Durations.bounded(duration).toMillis());
  }

  /** Returns {@link #NONE} for an empty text, and for one that someone has garbled. */
  public static LogSettings parse(String json) {
    try {
      return json.isEmpty() ? NONE : requireNonNull(GSON.fromJson(json, LogSettings.class));
    } catch (RuntimeException e) {
      return NONE;
    }
  }

  public String toJson() {
    return GSON.toJson(this);
  }

  public List<MetricPattern> metrics() {
    return metricPatterns.stream().map(MetricPattern::of).toList();
  }

  /**
   * Returns the test of whether a line counts as output for the stall timeout. One that the pattern
   * cannot cope with does, since it may be the sign of a healthy run.
   */
  public Predicate<String> isProgress() {
    if (progressPattern == null) {
      return line -> true;
    }
    Pattern pattern = Pattern.compile(progressPattern);
    return line ->
        Terminal.pieces(line).stream()
            .anyMatch(piece -> UserPattern.finds(pattern, Terminal.end(piece, 16 << 10), true));
  }
}
