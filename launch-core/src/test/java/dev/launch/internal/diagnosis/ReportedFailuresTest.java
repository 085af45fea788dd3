package dev.launch.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import dev.launch.Cause;
import dev.launch.Diagnosis;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RetryPolicy;
import dev.launch.internal.logs.LogSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Failures of the kinds that people report. {@code -Dlaunch.failures=FOLDER} tries others. */
class ReportedFailuresTest {
  private static final Path FOLDER =
      Path.of(System.getProperty("launch.failures", "src/test/resources/failure-logs"));

  record Case(
      String name,
      List<Integer> exit_codes,
      List<Double> print_after_seconds,
      List<String> right_kinds,
      Integer right_rank,
      Integer right_pod,
      String right_line,
      String right_retry) {
    @Override
    public String toString() {
      return name;
    }
  }

  static Stream<Case> cases() throws IOException {
    return Stream.of(
        new Gson().fromJson(Files.readString(FOLDER.resolve("cases.json")), Case[].class));
  }

  private static RunStatus diagnose(Case failure) throws IOException {
    List<Suspect> suspects = new ArrayList<>();
    for (int pod = 0; pod < failure.exit_codes.size(); pod++) {
      PodLog log = new PodLog(new ErrorPatterns(LogSettings.NONE));
      for (String line :
          Files.readString(FOLDER.resolve(failure.name + "." + pod + ".txt")).split("\n", -1)) {
        log.accept(line, Instant.ofEpochSecond(failure.print_after_seconds.get(pod).longValue()));
      }
      suspects.add(new Suspect("" + pod, "node", log, failure.exit_codes.get(pod), false));
    }
    return Diagnoser.explain(
        RunStatus.builder(RunState.FAILED).cause(Cause.EXIT_CODE).build(),
        "",
        suspects,
        text -> text);
  }

  @ParameterizedTest
  @MethodSource("cases")
  void itIsDiagnosedRightly(Case failure) throws IOException {
    Optional<Diagnosis> found = diagnose(failure).diagnosis();

    assertThat(
            found.map(
                diagnosis ->
                    failure.right_kinds.contains(diagnosis.kind().name())
                        && Pattern.compile(failure.right_line).matcher(diagnosis.line()).find()
                        && (failure.right_pod == null
                            || diagnosis.pod().equals("" + failure.right_pod))
                        && (failure.right_rank == null
                            || diagnosis.rank().equals(OptionalInt.of(failure.right_rank)))))
        .as("%s gave %s", failure, found)
        .contains(true);
  }

  @ParameterizedTest
  @MethodSource("cases")
  void itIsRetriedIfThatCouldHelp(Case failure) throws IOException {
    RunStatus status = diagnose(failure);
    QueueItem item =
        QueueItem.builder(RunSpec.builder().id("x").image("i").build()).attempt(status).build();

    boolean retried = RetryPolicy.longTraining().decide(item, item.attempts().get(0)).isRetry();

    assertThat(failure.right_retry)
        .as("%s gave %s", failure, status)
        .isIn(retried ? "yes" : "no", "either");
  }
}
