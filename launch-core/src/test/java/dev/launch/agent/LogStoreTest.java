package dev.launch.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.LogLine;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogStoreTest {
  @TempDir Path dir;

  private static List<LogLine> lines(String... texts) {
    return Stream.of(texts)
        .map(
            text ->
                LogLine.builder(Instant.ofEpochSecond(1, 2), text)
                    .source("pod", "main", 3)
                    .afterGap(text.isEmpty())
                    .build())
        .toList();
  }

  @Test
  void everyIdGetsAFolderOfItsOwnWithinTheRoot() throws IOException {
    LogStore logs = LogStore.directory(dir.resolve("logs"));
    List<String> ids =
        List.of("../up", "/etc/passwd", "..", "a/b", "a_b", "A_B", "é".repeat(500), "con:*?");
    ids.forEach(id -> logs.append(id, 1, "", lines(id, "", "\r\0\u2028 \"x\""), "c"));

    assertThat(ids)
        .allSatisfy(
            id -> assertThat(logs.read(id, 1)).isEqualTo(lines(id, "", "\r\0\u2028 \"x\"")));
    assertThat(dir.toFile().list()).containsExactly("logs");
    assertThat(dir.resolve("logs").toFile().list()).hasSameSizeAs(ids);
    assertThat(logs.read("a/b", 2)).isEmpty();
  }

  @Test
  void aStaleWriterAndAWriteThatBrokeOffAddNothing() throws IOException {
    LogStore logs = LogStore.directory(dir);
    assertThat(logs.append("x", 1, "", lines("one"), "c1")).isTrue();
    assertThat(logs.append("x", 1, "", lines("one"), "c1")).isFalse();
    Files.writeString(
        dir.toFile().listFiles()[0].toPath().resolve("1.0.jsonl"),
        "{\"time\": \"20",
        StandardOpenOption.APPEND);
    assertThat(logs.read("x", 1)).hasSize(1);

    logs.append("x", 1, logs.cursor("x", 1), lines("two"), "c2");
    assertThat(logs.read("x", 1)).isEqualTo(lines("one", "two"));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 500})
  void beyondTheCapTheStartAndTheEndAreKept(int batch) {
    LogStore logs = LogStore.directory(dir, 8000);
    for (int from = 0; from < 500; from += batch) {
      logs.append(
          "x",
          1,
          logs.cursor("x", 1),
          lines(
              IntStream.range(from, from + batch)
                  .mapToObj(Integer::toString)
                  .toArray(String[]::new)),
          "c" + from);
    }
    List<LogLine> kept = logs.read("x", 1).toList();

    assertThat(kept).map(LogLine::text).startsWith("0", "1").endsWith("498", "499");
    for (int i = 1; i < kept.size(); i++) {
      assertThat(kept.get(i).isAfterGap())
          .isEqualTo(
              Integer.parseInt(kept.get(i).text()) != Integer.parseInt(kept.get(i - 1).text()) + 1);
    }
    logs.append("x", 1, logs.cursor("x", 1), lines("é".repeat(100_000) + "end"), "last");
    assertThat(logs.read("x", 1))
        .last()
        .matches(line -> line.isAfterGap() && line.text().endsWith("end"));
    assertThat(Stream.of(dir.toFile().listFiles()[0].listFiles()).mapToLong(File::length).sum())
        .isLessThan(8100);
  }
}
