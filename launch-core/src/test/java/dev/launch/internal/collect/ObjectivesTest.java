package dev.launch.internal.collect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.metrics.Curves;
import dev.launch.internal.metrics.PrintedReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ObjectivesTest {
  private final List<String> warnings = new ArrayList<>();

  /** Takes lines as {@code pod restart value}, in order of time. */
  private String objective(String lines, int interruptions, PodSummary... pods) {
    Curves curves = new Curves();
    long time = 0;
    for (String line : lines.split(",", -1)) {
      String[] words = line.strip().split(" ", -1);
      curves.add(
          new PrintedReport(
              time++,
              words[0],
              Integer.valueOf(words[1]),
              null,
              false,
              Map.of("loss", Double.valueOf(words[2])),
              Map.of()));
    }
    RunStatus status =
        RunStatus.builder(RunState.FINISHED)
            .interruptions(interruptions)
            .pods(List.of(pods))
            .build();
    return Objectives.of(curves, "loss", status, 1, warnings::add);
  }

  private static PodSummary.Builder exited(String name, int code) {
    return PodSummary.builder(name, code == 0 ? "Succeeded" : "Failed").exitCode(code);
  }

  @Test
  void itIsTheLastValueOfAPodThatDidNotFail() {
    assertThat(
            objective("a 0 3, b 0 2, a 0 0.01", 1, exited("a", 1).build(), exited("b", 0).build()))
        .isEqualTo("2.0");
    assertThat(objective("cleaned-up 0 3", 0, exited("b", 0).build())).isEqualTo("3.0");
    assertThat(warnings).isEmpty();
  }

  @Test
  void aReplacementThatReportsNothingLeavesNone() {
    assertThat(objective("a 0 0.01", 1, exited("a", 1).build(), exited("b", 0).build())).isNull();
    assertThat(objective("evicted 0 0.01", 1, exited("b", 0).build())).isNull();
    assertThat(objective("b 0 0.01", 0, exited("b", 0).restarts(1).build())).isNull();
    assertThat(warnings).hasSize(3).allMatch(warning -> warning.contains("no finite value"));
  }
}
