package dev.launch.k8s.internal.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.RunState;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Replays streams recorded under real operators. The suite of {@code -Poperators} records those in
 * {@code suite}.
 */
class OperatorTracesTest {
  private static final Path TRACES = Path.of("src/test/resources/operator-traces");

  /**
   * What the recording runner itself concluded is left out. Only a cancel, which came from its
   * user, is kept.
   */
  private static Replay replay(Path file) throws IOException {
    List<JsonObject> events;
    try (BufferedReader lines =
        new BufferedReader(
            new InputStreamReader(new GZIPInputStream(Files.newInputStream(file)), UTF_8))) {
      // The Job named urgent is what preempts a run under Kueue.
      events =
          lines
              .lines()
              .map(Json::parse)
              .filter(event -> !Json.text(event, "object.metadata.name").contains("urgent"))
              .toList();
    }
    long last = Json.number(events.get(0), "atMillis", 0);
    Replay replay = new Replay(Json.time(events.get(0), "object.metadata.creationTimestamp") + 500);
    boolean decided = false;
    for (JsonObject event : events) {
      JsonObject object = Json.object(event, "object");
      if (!decided && !Json.annotation(object, LabelKeys.VERDICT).isEmpty()) {
        // The replay's clock lags by the first event's delay. It must reach a deadline before the
        // recording runner's stop shows.
        decided = true;
        replay.advance(3000);
      }
      if (!Json.annotation(object, LabelKeys.VERDICT).contains("CANCELLED")) {
        Json.object(object, "metadata.annotations").remove(LabelKeys.VERDICT);
      }
      long at = Json.number(event, "atMillis", 0);
      replay
          .advance(Math.max(0, at - last))
          .feed(object, Json.text(event, "type").equals("DELETED"), true);
      last = at;
    }
    return replay.advance(10_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
  jobset-child-deadline               | FAILED DEADLINE_EXCEEDED | longer than specified deadline
  jobset-restarted-then-own-bug       | FAILED EXIT_CODE         | exit code 3
  jobset-preempted-then-no-room       | PREEMPTED HIGHER_PRIORITY | Did not start within
  mpi-worker-deleted-and-replaced     | PREEMPTED DELETED        | train-worker-1 was deleted
  pytorch-worker-deleted-and-replaced | PREEMPTED DELETED        | train-worker-1 was deleted
  volcano-worker-deleted-and-replaced | PREEMPTED DELETED        | train-worker-1 was deleted
  mpi-evicted-then-succeeds           | FINISHED                 | ''
  mpi-dead-worker-runs-on             | RUNNING                  | train-worker-1 ended with exit code 3
  volcano-dead-worker-runs-on         | RUNNING                  | train-worker-1 ended with exit code 3
  volcano-aborted-by-policy           | SUSPENDED                | train-worker-1 ended with exit code 3
  volcano-terminated-by-someone       | STOPPED DELETED          | someone else
  volcano-quota                       | FAILED QUOTA             | exceeded quota
  """)
  void endsAsItShould(String name, String outcome, String said) throws IOException {
    Replay replay = replay(TRACES.resolve(name + ".jsonl.gz"));

    assertThat(replay.outcome()).isEqualTo(outcome);
    assertThat(replay.status().message()).contains(said);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
  jobset-starting-before-finished  | STARTING RUNNING FINISHED
  kueue-mpi-suspended-on-admission | QUEUED STARTING RUNNING SUSPENDED QUEUED STARTING RUNNING STOPPING FINISHED
  """)
  void takesNoFalseStep(String name, String states) throws IOException {
    assertThat(replay(TRACES.resolve(name + ".jsonl.gz")).states)
        .map(RunState::name)
        .containsExactly(states.split(" "));
  }

  static Stream<Path> suite() throws IOException {
    try (Stream<Path> files = Files.list(TRACES.resolve("suite"))) {
      return files.sorted().toList().stream();
    }
  }

  @ParameterizedTest
  @MethodSource("suite")
  void eachStreamOfTheSuiteEndsAsItsScenarioSays(Path file) throws IOException {
    Map<String, String> outcomes =
        Map.ofEntries(
            Map.entry("succeeds", "FINISHED"),
            Map.entry("setters", "FINISHED"),
            Map.entry("requeued", "FINISHED"),
            Map.entry("exits-3", "FAILED EXIT_CODE"),
            Map.entry("out-of-memory", "FAILED OUT_OF_MEMORY"),
            Map.entry("bad-image", "FAILED IMAGE_PULL"),
            Map.entry("evicted", "PREEMPTED EVICTED"),
            Map.entry("deleted", "PREEMPTED DELETED"),
            Map.entry("preempted", "PREEMPTED HIGHER_PRIORITY"),
            Map.entry("does-not-fit", "FAILED UNSCHEDULABLE"),
            Map.entry("cancelled", "STOPPED CANCELLED"),
            Map.entry("time-limit", "FAILED DEADLINE_EXCEEDED"));
    String scenario =
        file.getFileName().toString().replaceAll("^[A-Za-z0-9]+(-kueue)?-|\\.jsonl\\.gz$", "");

    assertThat(replay(file).outcome()).as(file.toString()).isEqualTo(outcomes.get(scenario));
  }
}
