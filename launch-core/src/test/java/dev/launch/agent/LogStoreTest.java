package dev.launch.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.LaunchException;
import dev.launch.LogLine;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

  @Test
  void aFirstWriteThatBrokeOffAddsNothing() throws IOException {
    LogStore logs = LogStore.directory(dir);
    logs.append("x", 2, "", List.of(), "only to make the folder");
    Path obstacle = Files.createDirectory(dir.toFile().listFiles()[0].toPath().resolve("1.next"));

    assertThatThrownBy(() -> logs.append("x", 1, "", lines("one"), "c1"))
        .isInstanceOf(LaunchException.class);
    assertThat(logs.read("x", 1)).isEmpty();
    Files.delete(obstacle);

    assertThat(logs.append("x", 1, "", lines("one"), "c1")).isTrue();
    assertThat(textsAndGaps(logs)).isEqualTo("one");
  }

  @Test
  void aWriteThatBrokeOffAfterTheStateWasRemovedAddsNothing() throws IOException {
    LogStore logs = LogStore.directory(dir);
    logs.append("x", 1, "", lines("one"), "c1");
    Path folder = dir.toFile().listFiles()[0].toPath();
    Files.delete(folder.resolve("1.state"));
    Path obstacle = Files.createDirectory(folder.resolve("1.next"));

    assertThatThrownBy(() -> logs.append("x", 1, "c1", lines("two"), "c2"))
        .isInstanceOf(LaunchException.class);
    Files.delete(obstacle);

    assertThat(logs.append("x", 1, "c1", lines("two"), "c2")).isTrue();
    assertThat(textsAndGaps(logs)).isEqualTo("one,two gap");
  }

  @Test
  void whatIsLeftIsReadWhenTheStateAndTheFirstFileAreRemoved() throws IOException {
    LogStore logs = LogStore.directory(dir, 4096);
    String second = "b".repeat(600);
    logs.append("x", 1, "", lines("a".repeat(600), second), "c1");
    Path folder = dir.toFile().listFiles()[0].toPath();

    Files.delete(folder.resolve("1.state"));
    Files.delete(folder.resolve("1.0.jsonl"));

    assertThat(textsAndGaps(logs)).isEqualTo(second + " gap, gap");
  }

  /**
   * The file's new size has reached the disk, and the bytes in this range of the append have not.
   */
  @ParameterizedTest
  @CsvSource({"0, 99, 'one'", "10, 99, 'one,two, gap'", "0, 10, 'one,two, gap'"})
  void afterAPowerCutInAnAppendToTheStateNoLineIsStoredTwice(int from, int to, String atOnce)
      throws IOException {
    LogStore logs = LogStore.directory(dir);
    logs.append("x", 1, "", lines("one"), "c1");
    Path state = dir.toFile().listFiles()[0].toPath().resolve("1.state");
    byte[] before = Files.readAllBytes(state);
    logs.append("x", 1, "c1", lines("two"), "c2");
    byte[] after = Files.readAllBytes(state);
    assertThat(after).startsWith(before);
    Arrays.fill(after, before.length + from, Math.min(after.length, before.length + to), (byte) 0);
    Files.write(state, after);

    assertThat(textsAndGaps(logs)).isEqualTo(atOnce);
    assertThat(logs.cursor("x", 1)).isEqualTo("c1");
    assertThat(logs.append("x", 1, "c1", lines("two", "three"), "c3")).isTrue();
    assertThat(textsAndGaps(logs)).isEqualTo("one,two,three");
  }

  private static String textsAndGaps(LogStore logs) {
    return logs.read("x", 1)
        .map(line -> line.text() + (line.isAfterGap() ? " gap" : ""))
        .collect(Collectors.joining(","));
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 5000})
  void theStateFileStaysSmall(int cursorLength) {
    LogStore logs = LogStore.directory(dir);
    String before = "";
    for (int i = 0; i < 60; i++) {
      String cursor = " \n" + "é".repeat(cursorLength / 2) + i + "\0 ";
      assertThat(logs.append("x", 1, before, lines("line"), cursor)).isTrue();
      assertThat(new File(dir.toFile().listFiles()[0], "1.state").length())
          .isLessThanOrEqualTo(Math.max(4096, cursorLength + 100));
      before = cursor;
    }
    assertThat(logs.read("x", 1)).hasSize(60).noneMatch(LogLine::isAfterGap);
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

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void othersCannotReadIt() throws IOException {
    LogStore.directory(dir.resolve("logs")).append("x", 1, "", lines("one"), "c1");

    try (Stream<Path> all = Files.walk(dir.resolve("logs"))) {
      assertThat(all)
          .hasSizeGreaterThan(3)
          .allSatisfy(
              path ->
                  assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                      .endsWith("---"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "1.0.jsonl, -1, ' gap', 'three gap,four'",
    "1.0.jsonl, 0, ' gap', 'three gap,four'",
    "1.0.jsonl, 120, 'one, gap', 'one,three gap,four'",
    "1.state, -1, 'one,two, gap', 'one,two,three gap,four'",
    "1.state, 0, 'one,two, gap', 'one,two,three gap,four'",
    "1.state, 5, 'one,two, gap', 'one,two,three gap,four'"
  })
  void aFileThatWasRemovedOrCutIsAGap(String name, int length, String atOnce, String later)
      throws IOException {
    for (boolean takenOver : List.of(false, true)) {
      Path root = dir.resolve("taken-over-" + takenOver);
      LogStore logs = LogStore.directory(root);
      logs.append("x", 1, "", lines("one", "two"), "c1");
      Path file = root.toFile().listFiles()[0].toPath().resolve(name);

      if (length < 0) {
        Files.delete(file);
      } else {
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), length));
      }

      assertThat(textsAndGaps(logs)).isEqualTo(atOnce);
      String expected = takenOver ? logs.cursor("x", 1) : "c1";
      assertThat(logs.append("x", 1, expected, lines("three", "four"), "c2")).isTrue();
      assertThat(textsAndGaps(logs)).isEqualTo(later);
    }
  }
}
