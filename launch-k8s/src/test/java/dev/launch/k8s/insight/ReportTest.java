package dev.launch.k8s.insight;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Timeline;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void percentilesAreByNearestRankAndOnlyTheSlowestAreDrawn() {
    List<SampledRun> runs =
        IntStream.rangeClosed(1, 1000)
            .mapToObj(
                seconds ->
                    new SampledRun(
                        "run-" + seconds,
                        "Job",
                        null,
                        Timeline.of(
                            Map.of(
                                Timeline.Milestone.WORKLOAD_CREATED,
                                Instant.EPOCH,
                                Timeline.Milestone.STARTED,
                                Instant.ofEpochSecond(seconds)),
                            List.of())))
            .toList();

    assertThat(new Sample("ml", runs, List.of()).toHtml())
        .contains("to started<td>1000<td>500 s<td>900 s<td>990 s", "run-976<")
        .doesNotContain("run-975<");
    assertThat(new Sample("runai-vision", runs.subList(0, 1), List.of()).toJson())
        .contains("\"projectName\": \"vision\"");
  }
}
