package dev.launch.internal.collect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Metrics;
import dev.launch.internal.metrics.Curves;
import dev.launch.internal.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetricChunksTest {
  /** The file is in a released format, so it never changes. */
  @Test
  void storedChunksOpenWhole() throws IOException {
    List<Store.Chunk> chunks;
    try (InputStream in = getClass().getResourceAsStream("/metric-chunks-0.3.0.jsonl")) {
      chunks =
          new String(in.readAllBytes(), UTF_8)
              .lines()
              .map(json -> new Store.Chunk(1, 0, json))
              .toList();
    }

    Curves curves = MetricChunks.read(chunks, null);
    Metrics metrics = curves.toMetrics();

    assertThat(metrics.series("loss"))
        .map(point -> point + " of " + point.pod() + " at " + point.time().getEpochSecond())
        .containsExactly(
            "0.5 at step 10 of a at 1", "NaN at step 20 of a at 2", "0.25 at step 21 of a at 3");
    assertThat(metrics.outputs()).isEqualTo(Map.of("model", "/out/é.pt"));
    assertThat(metrics.warnings()).containsExactly("careful");
    assertThat(curves.highestStep()).isEqualTo(20);
    assertThat(MetricChunks.lastCursor(chunks)).isEqualTo("c3");
  }
}
