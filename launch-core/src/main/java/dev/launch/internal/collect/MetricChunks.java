package dev.launch.internal.collect;

import static java.util.Objects.requireNonNullElse;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.launch.internal.metrics.Curves;
import dev.launch.internal.metrics.JoinedCurves;
import dev.launch.internal.metrics.PrintedReport;
import dev.launch.internal.metrics.Series;
import dev.launch.internal.store.Store;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of an attempt's metrics: chunks of reports, which are replayed in order. The
 * field names are a stored format.
 */
public final class MetricChunks {
  private static final Gson GSON =
      new GsonBuilder().disableHtmlEscaping().serializeSpecialFloatingPointValues().create();

  /** How far back a repeated report is recognized. One batch has far fewer. */
  private static final int REMEMBERED_REPORTS = 50_000;

  /**
   * One chunk.
   *
   * @param cursor that of the last line that was read
   * @param packed what earlier chunks held, once they have been compacted into this one
   * @param failedPods in the last chunk, the pods whose outputs do not count
   * @param series the same, as 0.2.0 compacted them
   */
  private record Stored(
      String cursor,
      Curves.@Nullable Packed packed,
      @Nullable Map<String, List<Point>> series,
      List<PrintedReport> reports,
      List<String> warnings,
      @Nullable Set<String> failedPods) {}

  private record Point(long step, double value, long nanos, String pod) {}

  /** What a report has in common with its repeat. */
  private record Identity(long nanos, int content) {
    static Identity of(PrintedReport report) {
      return new Identity(
          report.nanos(),
          Objects.hash(report.pod(), report.step(), report.values(), report.outputs()));
    }
  }

  private MetricChunks() {}

  private static Stored parse(Store.Chunk chunk) {
    return GSON.fromJson(chunk.json(), Stored.class);
  }

  static String write(
      List<PrintedReport> reports, List<String> warnings, String cursor, Set<String> failedPods) {
    return GSON.toJson(
        new Stored(
            cursor, null, null, reports, warnings, failedPods.isEmpty() ? null : failedPods));
  }

  static String lastCursor(List<Store.Chunk> chunks) {
    return chunks.isEmpty() ? "" : parse(chunks.get(chunks.size() - 1)).cursor();
  }

  /**
   * Returns one attempt's curves. An agent that died between storing reports and storing their
   * lines leaves those reports to be stored again, so repeats are dropped.
   *
   * @param whole see {@link Curves#keepWhole}
   */
  public static Curves read(List<Store.Chunk> chunks, @Nullable String whole) {
    Set<String> failedPods =
        chunks.isEmpty() ? null : parse(chunks.get(chunks.size() - 1)).failedPods();
    Curves curves =
        new Curves().keepWhole(whole).withoutOutputsOf(requireNonNullElse(failedPods, Set.of()));
    Set<Identity> recent = new HashSet<>();
    Set<Identity> older = Set.of();
    for (Store.Chunk chunk : chunks) {
      Stored stored = parse(chunk);
      addCompacted(stored, curves);
      for (PrintedReport report : stored.reports()) {
        if (!recent.contains(Identity.of(report)) && !older.contains(Identity.of(report))) {
          curves.add(report);
        }
      }
      if (recent.size() > REMEMBERED_REPORTS) {
        older = recent;
        recent = new HashSet<>();
      }
      stored.reports().stream().map(Identity::of).forEach(recent::add);
      stored.warnings().forEach(curves::warn);
    }
    return curves;
  }

  private static void addCompacted(Stored stored, Curves curves) {
    if (stored.packed() != null) {
      curves.unpack(stored.packed());
    }
    if (stored.series() != null) {
      // Beside its points, such a chunk has the last report with a step of each pod that made one.
      Set<String> podsWithSteps =
          stored.reports().stream()
              .filter(report -> report.step() != null)
              .map(PrintedReport::pod)
              .collect(Collectors.toSet());
      stored
          .series()
          .forEach(
              (name, points) -> {
                for (Point point : points) {
                  Series.Source source =
                      new Series.Source(point.pod(), null, !podsWithSteps.contains(point.pod()));
                  curves.add(name, point.step(), point.value(), point.nanos(), source);
                }
              });
    }
  }

  /** Returns one chunk that says as much as these, with each metric thinned out to its limit. */
  static Store.Chunk compact(List<Store.Chunk> chunks, @Nullable String whole) {
    Store.Chunk last = chunks.get(chunks.size() - 1);
    Curves curves = read(chunks, whole);
    return new Store.Chunk(
        last.attempt(),
        last.number(),
        GSON.toJson(
            new Stored(
                lastCursor(chunks), curves.pack(), null, List.of(), curves.warnings(), null)));
  }

  /**
   * What an item's attempts have reported.
   *
   * @param curves one for each metric, through all attempts
   * @param highestStep the highest that the last attempt named
   * @param advanced whether the last attempt came further than those before, in a way that its
   *     highest step does not show
   */
  public record Joined(Curves curves, @Nullable Long highestStep, boolean advanced) {}

  /** Joins the attempts from the first up to the last. */
  public static Joined join(List<Store.Chunk> chunks, int lastAttempt, @Nullable String whole) {
    JoinedCurves joined = new JoinedCurves(whole);
    Map<Integer, List<Store.Chunk>> attempts =
        chunks.stream()
            .collect(
                Collectors.groupingBy(Store.Chunk::attempt, TreeMap::new, Collectors.toList()));
    Joined result = new Joined(joined.curves(), null, false);
    for (Map.Entry<Integer, List<Store.Chunk>> attempt : attempts.entrySet()) {
      Curves curves = read(attempt.getValue(), whole);
      boolean advanced = joined.add(curves);
      if (attempt.getKey() == lastAttempt) {
        result = new Joined(joined.curves(), curves.highestStep(), advanced);
      }
    }
    return result;
  }

  /** Joins all attempts. */
  public static Curves join(List<Store.Chunk> chunks, @Nullable String whole) {
    return join(chunks, 0, whole).curves();
  }
}
