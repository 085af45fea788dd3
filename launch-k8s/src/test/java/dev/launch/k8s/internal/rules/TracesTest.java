package dev.launch.k8s.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.RunState;
import dev.launch.k8s.internal.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Replays streams recorded from the real Job controller, Kueue and Volcano. */
class TracesTest {
  private static final Path TRACES = Path.of("src/test/resources/traces");
  private static final Map<String, List<JsonObject>> LOADED = new ConcurrentHashMap<>();

  private static List<JsonObject> events(String name) {
    return LOADED.computeIfAbsent(
        name,
        key -> {
          try {
            return Files.readAllLines(TRACES.resolve(name + ".jsonl")).stream()
                .map(Json::parse)
                .toList();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private static Replay start(String name) {
    return new Replay(Json.time(events(name).get(0), "object.metadata.creationTimestamp"));
  }

  private static void feed(Replay replay, JsonObject event, boolean live) {
    replay.feed(Json.object(event, "object"), Json.text(event, "type").equals("DELETED"), live);
  }

  private static Replay asRecorded(String name) {
    Replay replay = start(name);
    long last = Json.number(events(name).get(0), "atMillis", 0);
    for (JsonObject event : events(name)) {
      long at = Json.number(event, "atMillis", 0);
      feed(replay.advance(Math.max(0, at - last)), event, true);
      last = at;
    }
    return replay.advance(10_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      kueue-queued-then-admitted      | QUEUED STARTING RUNNING FINISHED                               | FINISHED               | insufficient unused quota
      kueue-preempted-then-readmitted | QUEUED STARTING RUNNING QUEUED STARTING RUNNING FINISHED       | FINISHED               | Preempted to accommodate
      kueue-deactivated               | QUEUED STARTING RUNNING SUSPENDED                              | SUSPENDED              | maximum execution time
      volcano-completes               | STARTING RUNNING FINISHED                                      | FINISHED               | ''
      volcano-exits-3                 | STARTING RUNNING FAILED                                        | FAILED EXIT_CODE       | exit code 3
      volcano-aborted-then-resumed    | STARTING RUNNING STOPPING SUSPENDED STARTING RUNNING FINISHED  | FINISHED               | ''
      volcano-gang-does-not-fit       | STARTING                                                       | STARTING UNSCHEDULABLE | resource fit failed
      volcano-evicted-and-recreated   | STARTING RUNNING STARTING RUNNING FINISHED                     | FINISHED               | ''
      """)
  void givesTheStatesOfTheRecording(String name, String states, String outcome, String said) {
    Replay replay = asRecorded(name);

    assertThat(replay.states.stream().map(RunState::name)).containsExactly(states.split(" "));
    assertThat(replay.outcome()).isEqualTo(outcome);
    assertThat(replay.messages).anyMatch(message -> message.contains(said));
  }

  @Test
  void everyRecordedJobEndsAsItsScenarioSays() {
    JsonElement scenarios =
        Json.tree(
            new org.yaml.snakeyaml.Yaml().load(getClass().getResourceAsStream("/endings.yaml")));
    List<JsonObject> recorded =
        Json.objects(scenarios, "").stream()
            .filter(one -> Files.exists(TRACES.resolve("job-" + Json.text(one, "name") + ".jsonl")))
            .toList();

    assertThat(recorded)
        .hasSize(20)
        .allSatisfy(
            one ->
                assertThat(asRecorded("job-" + Json.text(one, "name")).outcome())
                    .isEqualTo(
                        (Json.text(one, "expect.state") + " " + Json.text(one, "expect.cause"))
                            .strip()));
  }

  @Provide
  Arbitrary<String> traces() {
    return Arbitraries.of(
        Stream.of(TRACES.toFile().list())
            .map(file -> file.replace(".jsonl", ""))
            .sorted()
            .toList());
  }

  @net.jqwik.api.Tag("too-slow-for-mutation")
  @Property(seed = "1", tries = 1500)
  void everyMergeWithRepeatsAndRelistsEndsTheSame(
      @ForAll("traces") String name, @ForAll long seed) {
    Random random = new Random(seed);
    List<Deque<JsonObject>> streams =
        new ArrayList<>(
            events(name).stream()
                .collect(
                    Collectors.groupingBy(
                        event -> Json.text(event, "object.kind"),
                        TreeMap::new,
                        Collectors.toCollection(ArrayDeque::new)))
                .values());
    Replay replay = start(name);
    int burst = random.nextInt(1, 40);
    while (!streams.isEmpty()) {
      Deque<JsonObject> stream = streams.get(random.nextInt(streams.size()));
      for (int left = random.nextInt(burst) + 1; left > 0 && !stream.isEmpty(); left--) {
        JsonObject event = stream.remove();
        // A relist skips states of an object, as long as a later one still shows it in the cluster.
        boolean listed = random.nextInt(4) == 0;
        boolean shownLater =
            stream.stream()
                .anyMatch(
                    later ->
                        !Json.text(later, "type").equals("DELETED")
                            && Json.text(later, "object.metadata.uid")
                                .equals(Json.text(event, "object.metadata.uid")));
        for (int times = listed && shownLater ? 0 : random.nextInt(1, 3); times > 0; times--) {
          feed(replay, event, !listed);
        }
      }
      streams.removeIf(Deque::isEmpty);
    }
    replay.advance(40_000);

    Replay expected = asRecorded(name);
    assertThat(replay.outcome()).isEqualTo(expected.outcome());
    assertThat(replay.status().exitCode()).isEqualTo(expected.status().exitCode());
    assertThat(replay.decision.status().state()).isEqualTo(expected.decision.status().state());
  }
}
