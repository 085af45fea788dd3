package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

class BenchTest {
  /** At this size the figures mean nothing. They show that every reader gets all its runs. */
  private static Map<String, Map<String, Double>> measure(List<String> parts) throws Exception {
    return new Bench(20, new PrintStream(OutputStream.nullOutputStream(), true, UTF_8))
        .measure(parts);
  }

  @Test
  void theQuickPartsStillRun() throws Exception {
    assertThat(measure(List.of("submit", "parse", "capacity")))
        .containsKeys("The client's CPU per submit (ms)", "Heap of the capacity view (MB)");
  }

  @Test
  @EnabledIfSystemProperty(named = "launch.wholeBench", matches = "true")
  void everyPartStillRuns() throws Exception {
    Map<String, Map<String, Double>> figures = measure(Bench.PARTS);

    assertThat(figures.get("CPU to attach, third round (s)")).containsOnlyKeys(Readers.ALL);
    assertThat(figures)
        .containsKeys(
            "CPU per watch event (us)",
            "Heap as runs pass through (MB)",
            "Heap of the capacity view (MB)",
            "Items drained a second",
            "A claim (ms)",
            "CPU per pod event in one run (us)",
            "Threads to follow an ended run's logs",
            "The latest that it stored a line (s)");
  }
}
