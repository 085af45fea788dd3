package dev.launch.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.logs.LogSettings;
import dev.launch.support.TrainingFault;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The logs of faults that one rank of real PyTorch ran into. A log's last line is the shell command
 * with which its pod ended.
 */
class RecordedFaultsTest {
  @ParameterizedTest
  @MethodSource("dev.launch.support.TrainingFault#all")
  void theGuiltyRankIsNamed(TrainingFault fault) throws IOException {
    List<Suspect> suspects = new ArrayList<>();
    for (int node = 0; node < fault.nodes(); node++) {
      List<String> lines =
          List.of(Files.readString(fault.log(node)).stripTrailing().split("\n", -1));
      String end = lines.get(lines.size() - 1);
      PodLog log = new PodLog(new ErrorPatterns(LogSettings.NONE));
      lines.subList(0, lines.size() - 1).forEach(line -> log.accept(line, Instant.EPOCH));
      Integer code =
          end.equals("wait")
              ? null
              : Integer.valueOf(end.startsWith("exit ") ? end.substring(5) : "137");
      suspects.add(
          new Suspect(
              "job-" + node + "-x", "node", log, code, code != null && !end.startsWith("exit ")));
    }

    assertThat(
            Diagnoser.explain(
                RunStatus.builder(RunState.FAILED).cause(Cause.EXIT_CODE).build(),
                "",
                suspects,
                text -> text))
        .matches(ended -> fault.isNamedIn(ended, "job"));
  }
}
