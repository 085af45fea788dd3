package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BenchTest {
  /** At this size the figures mean nothing. It shows that every reader still gets all its runs. */
  @Test
  void everyPartStillRuns() throws Exception {
    Map<String, Map<String, Double>> figures =
        new Bench(20, new PrintStream(OutputStream.nullOutputStream(), true, UTF_8))
            .measure(Bench.PARTS);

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
