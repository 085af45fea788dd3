package dev.launch.bench;

import com.google.gson.GsonBuilder;
import dev.launch.k8s.testing.TestCluster;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Runs the parts that are named, or all. Figures are to be compared within one run only. */
public final class Bench {
  static final List<String> PARTS =
      List.of("attach", "submit", "parse", "events", "scale", "capacity", "queue", "wide", "logs");

  /** Runs only if it is named, since it takes minutes and does not depend on {@code --runs}. */
  private static final String SEARCH = "search";

  /** Runs only if it is named, since it needs Docker and a registry. */
  private static final String IMAGE = "image";

  /** Runs only if it is named, since it needs a node and gigabytes of disk. */
  private static final String FILES = "files";

  /** Runs only if it is named, since it needs a node. */
  private static final String DRAIN = "drain";

  final int runs;
  private final PrintStream progress;
  private final Map<String, Map<String, Double>> figures = new LinkedHashMap<>();

  Bench(int runs, PrintStream progress) {
    this.runs = runs;
    this.progress = progress;
  }

  public static void main(String[] args) throws Exception {
    List<String> parts = new ArrayList<>(List.of(args));
    boolean json = parts.remove("--json");
    int at = parts.indexOf("--runs");
    int runs = at < 0 || at + 1 == parts.size() ? 10_000 : Integer.parseInt(parts.remove(at + 1));
    parts.remove("--runs");
    if (!parts.stream()
            .allMatch(
                part -> PARTS.contains(part) || Set.of(IMAGE, SEARCH, FILES, DRAIN).contains(part))
        || runs < 20) {
      System.err.println(
          "usage: examples/run.sh bench ["
              + String.join("|", PARTS)
              + "|search|image|files|drain]... [--runs N] [--json]\nIt needs at least 20 runs, and starts a cluster of its own.");
      System.exit(2);
    }
    Map<String, Map<String, Double>> figures =
        new Bench(runs, json ? System.err : System.out).measure(parts.isEmpty() ? PARTS : parts);
    if (json) {
      System.out.println(
          new GsonBuilder()
              .setPrettyPrinting()
              .serializeSpecialFloatingPointValues()
              .create()
              .toJson(figures));
    }
    System.exit(0);
  }

  Map<String, Map<String, Double>> measure(List<String> parts) throws Exception {
    if (parts.contains("queue")) {
      QueueBench.measure(this);
      QueueSizeBench.measure(this);
    }
    if (parts.contains(IMAGE)) {
      ImageBench.measure(this);
    }
    if (parts.contains(SEARCH)) {
      new SearchBench(this, 20).measure();
    }
    if (parts.contains(FILES)) {
      FilesBench.measure(this);
    }
    if (parts.contains(DRAIN)) {
      DrainBench.measure(this);
    }
    if (Set.of("queue", SEARCH, IMAGE, FILES, DRAIN).containsAll(parts)) {
      return figures;
    }
    Fleet.Templates templates;
    try (TestCluster cluster = TestCluster.startControlPlane("--controllers=serviceaccount")) {
      Fleet fleet = new Fleet(cluster);
      templates = fleet.load("few", 10);
      if (parts.contains("submit")) {
        ClusterBench.submit(this, fleet);
      }
      if (parts.contains("attach")) {
        fleet.load(Fleet.OWNER, runs);
        ClusterBench.attach(this, fleet);
      }
    }
    ReplayBench replay = new ReplayBench(this, templates);
    if (parts.contains("parse")) {
      PrunerBench.measure(this, templates);
    }
    if (parts.contains("events")) {
      replay.events();
    }
    if (parts.contains("scale")) {
      replay.scale();
    }
    if (parts.contains("wide")) {
      WideBench wide = new WideBench(this, templates);
      wide.events();
      wide.logs();
    }
    if (parts.contains("logs")) {
      KeptLogsBench.measure(this, templates);
    }
    if (parts.contains("capacity")) {
      replay.capacity();
    }
    return figures;
  }

  void report(String measure, String subject, double value) {
    Map<String, Double> row = figures.computeIfAbsent(measure, key -> new LinkedHashMap<>());
    row.put(subject, value);
    Double ours = row.get("launch");
    String ratio =
        ours == null || subject.equals("launch") || value <= 0
            ? ""
            : String.format(Locale.ROOT, "   launch / this = %.2f", ours / value);
    progress.printf(
        Locale.ROOT,
        Math.abs(value) < 1 ? "%-52s %-22s %12.4f%s%n" : "%-52s %-22s %10.2f%s%n",
        measure,
        subject,
        value,
        ratio);
  }
}
