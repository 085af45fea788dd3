package dev.launch.examples;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemState;
import dev.launch.agent.LogStore;
import dev.launch.agent.Placement;
import dev.launch.agent.RunQueue;
import dev.launch.local.ProcessRunner;
import dev.launch.support.TestPostgres;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QueueCommandTest {
  @TempDir Path logs;
  private String url;

  private String queue(int exitCode, String... words) throws Exception {
    return ExamplesTest.run(
        exitCode,
        Stream.concat(Stream.of("queue", "--jdbc", url), Stream.of(words)).toArray(String[]::new));
  }

  private JsonElement json(String... words) throws Exception {
    return JsonParser.parseString(
        queue(0, Stream.concat(Stream.of(words), Stream.of("--json")).toArray(String[]::new)));
  }

  private static List<String> column(JsonElement rows, String name) {
    return rows.getAsJsonArray().asList().stream()
        .map(row -> row.getAsJsonObject().get(name).getAsString())
        .toList();
  }

  @Test
  void anOperatorFindsAFailedItemReadsItsLogAndRunsItAgain() throws Exception {
    try (TestPostgres postgres = new TestPostgres();
        Runner runner = ProcessRunner.builder().ignoring("resource").build()) {
      url = postgres.newSchema();
      RunQueue queue = RunQueue.postgres(TestPostgres.dataSource(url));
      queue.enqueue(
          RunSpec.builder()
              .id("train")
              .label("team", "vision")
              .cpu("2")
              .command(
                  "sh",
                  "-c",
                  "echo attempt $LAUNCH_ATTEMPT; echo 'launch-report: {\"step\": 1, \"loss\": NaN}'; [ $LAUNCH_ATTEMPT = 2 ]")
              .build());
      queue.enqueue(
          RunSpec.builder().id("two\nlines").command("true").build(),
          Placement.defaults().queue("night"));
      try (Agent agent =
          Agent.builder(queue).runner(runner).keepLogs(LogStore.directory(logs)).start()) {
        assertThat(queue.await("train", Duration.ofMinutes(2)).state()).isEqualTo(ItemState.FAILED);

        assertThat(queue(0, "list").lines())
            .hasSize(3)
            .anyMatch(
                line ->
                    line.matches("two lines +night .* WAITING .*No agent serves queue 'night'"));
        assertThat(column(json("list", "--state", "failed,lost", "--label", "team=vision"), "id"))
            .containsExactly("train");
        assertThat(column(json("list", "--limit", "1", "--after", "two\nlines"), "id"))
            .containsExactly("train");

        queue(0, "retry", "train");
        assertThat(queue.await("train", Duration.ofMinutes(2)).state())
            .isEqualTo(ItemState.FINISHED);
      }
      assertThat(queue(0, "show", "train"))
          .containsSubsequence("FINISHED", "loss = NaN", "ATTEMPT", "FAILED", "FINISHED");
      assertThat(column(json("show", "train").getAsJsonObject().get("attempts"), "attempt"))
          .containsExactly("1", "2");
      assertThat(queue(0, "logs", "train", "--logs", logs.toString()))
          .containsSubsequence("attempt 1", "attempt 2");
      assertThat(column(json("logs", "train", "--logs", logs.toString(), "--attempt", "2"), "text"))
          .startsWith("attempt 2");
      assertThat(
              json("cancel", "two\nlines", "--reason", "not needed")
                  .getAsJsonObject()
                  .get("why")
                  .getAsString())
          .isEqualTo("not needed");
      assertThat(column(json("usage", "--by", "team", "--queue", "default"), "name"))
          .hasSize(4)
          .containsOnly("vision");
      assertThat(queue(0, "usage"))
          .containsSubsequence("GPU-HOURS", "default", "INTERRUPTED", "night");

      assertThat(queue(2, "show", "absent")).contains("no item 'absent'");
      assertThat(queue(2, "list", "--state", "done")).contains("FINISHED", "'done'");
      assertThat(queue(2, "list", "--limit", "many")).contains("--limit");
      assertThat(queue(2, "logs", "train")).contains("--logs");
      assertThat(queue(2, "logs", "train", "--logs", logs.toString(), "--attempt", "3"))
          .contains("[1, 2]");
    }
  }

  @Test
  void aWrongUrlIsNamedAndNotPrinted() throws Exception {
    url = "postgres://user:secret@localhost/db";
    assertThat(queue(2, "list")).contains("jdbc:postgresql://").doesNotContain("secret");
  }
}
