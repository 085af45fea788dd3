package dev.launch.internal.collect;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.launch.Metrics;
import dev.launch.internal.store.Store;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of an attempt's metrics: chunks of reports, which are replayed in order. The
 * field names are a stored format.
 */
public final class MetricChunks {
  private static final Gson GSON =
      new GsonBuilder().disableHtmlEscaping().serializeSpecialFloatingPointValues().create();

  /**
   * One chunk.
   *
   * @param cursor that of the last line that was read
   * @param series the points of earlier chunks, once they have been compacted into this one
   */
  private record Stored(
      String cursor,
      Map<String, List<Point>> series,
      List<Report> reports,
      List<String> warnings) {}

  private record Point(long step, double value, long nanos, String pod) {}

  private record Report(
      long nanos,
      String pod,
      @Nullable Long step,
      Map<String, Double> values,
      Map<String, String> outputs) {
    static Report of(Metrics.Report report) {
      return new Report(
          toNanos(report.time()),
          report.pod(),
          report.step().isPresent() ? Long.valueOf(report.step().getAsLong()) : null,
          report.values(),
          report.outputs());
    }

    Metrics.Report toReport() {
      return Metrics.Report.of(
          Instant.EPOCH.plusNanos(nanos),
          pod,
          step == null ? OptionalLong.empty() : OptionalLong.of(step),
          values,
          outputs);
    }
  }

  private MetricChunks() {}

  private static long toNanos(Instant time) {
    return ChronoUnit.NANOS.between(Instant.EPOCH, time);
  }

  private static Stored parse(Store.Chunk chunk) {
    return GSON.fromJson(chunk.json(), Stored.class);
  }

  static String write(List<Metrics.Report> reports, List<String> warnings, String cursor) {
    return GSON.toJson(
        new Stored(cursor, Map.of(), reports.stream().map(Report::of).toList(), warnings));
  }

  static String lastCursor(List<Store.Chunk> chunks) {
    return chunks.isEmpty() ? "" : parse(chunks.get(chunks.size() - 1)).cursor();
  }

  /** Returns the highest step that an attempt's reports have named. */
  public static OptionalLong lastStep(List<Store.Chunk> chunks) {
    return chunks.stream()
        .flatMap(chunk -> parse(chunk).reports().stream())
        .flatMap(report -> Stream.ofNullable(report.step()))
        .mapToLong(step -> step)
        .max();
  }

  /**
   * Returns one attempt's metrics. An agent that died between storing reports and storing their
   * lines leaves those reports to be stored again, so repeats are dropped.
   */
  public static Metrics read(List<Store.Chunk> chunks) {
    Metrics.Builder metrics = Metrics.builder();
    Set<Report> seen = new HashSet<>();
    for (Store.Chunk chunk : chunks) {
      Stored stored = parse(chunk);
      stored
          .series()
          .forEach(
              (name, points) ->
                  points.forEach(
                      point ->
                          metrics.add(
                              name,
                              point.step(),
                              point.value(),
                              Instant.EPOCH.plusNanos(point.nanos()),
                              point.pod())));
      stored.reports().stream()
          .filter(report -> !seen.contains(report))
          .forEach(report -> metrics.add(report.toReport()));
      seen.addAll(stored.reports());
      stored.warnings().forEach(metrics::warning);
    }
    return metrics.build();
  }

  /** Returns one chunk that says as much as these, with each metric thinned out to its limit. */
  static Store.Chunk compact(List<Store.Chunk> chunks) {
    Metrics metrics = read(chunks);
    Map<String, List<Point>> series = new TreeMap<>();
    metrics
        .names()
        .forEach(
            name ->
                series.put(
                    name,
                    metrics.series(name).stream()
                        .map(
                            point ->
                                new Point(
                                    point.step(),
                                    point.value(),
                                    toNanos(point.time()),
                                    point.pod()))
                        .toList()));
    // Later reports with no step go on from their pod's latest.
    Map<String, Report> steps = new TreeMap<>();
    chunks.stream()
        .flatMap(chunk -> parse(chunk).reports().stream())
        .filter(report -> report.step() != null)
        .forEach(
            report ->
                steps.put(
                    report.pod(),
                    new Report(report.nanos(), report.pod(), report.step(), Map.of(), Map.of())));
    List<Report> reports = new ArrayList<>(steps.values());
    reports.add(new Report(0, "", null, Map.of(), metrics.outputs()));
    Store.Chunk last = chunks.get(chunks.size() - 1);
    return new Store.Chunk(
        last.attempt(),
        last.number(),
        GSON.toJson(new Stored(lastCursor(chunks), series, reports, metrics.warnings())));
  }

  /**
   * Returns the metrics of all attempts. In each metric, a later attempt replaces the earlier ones
   * from its first step on, since it resumed from there.
   */
  public static Metrics merge(List<Store.Chunk> chunks) {
    Map<String, List<Metrics.Point>> series = new TreeMap<>();
    Metrics.Builder merged = Metrics.builder();
    for (List<Store.Chunk> ofAttempt :
        chunks.stream()
            .collect(Collectors.groupingBy(Store.Chunk::attempt, TreeMap::new, Collectors.toList()))
            .values()) {
      Metrics attempt = read(ofAttempt);
      for (String name : attempt.names()) {
        long first =
            attempt.series(name).stream().mapToLong(Metrics.Point::step).min().orElseThrow();
        List<Metrics.Point> points = series.computeIfAbsent(name, key -> new ArrayList<>());
        points.removeIf(point -> point.step() >= first);
        points.addAll(attempt.series(name));
      }
      merged.add(
          Metrics.Report.of(Instant.EPOCH, "", OptionalLong.empty(), Map.of(), attempt.outputs()));
      attempt.warnings().forEach(merged::warning);
    }
    series.forEach(
        (name, points) ->
            points.forEach(
                point -> merged.add(name, point.step(), point.value(), point.time(), point.pod())));
    return merged.build();
  }
}
