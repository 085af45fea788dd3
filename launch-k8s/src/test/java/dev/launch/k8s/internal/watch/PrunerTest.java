package dev.launch.k8s.internal.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.stream.JsonReader;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.model.PodReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PrunerTest {
  private static final Set<String> KEYS = Set.of("env", "managedFields");
  private static final List<String> WORDS =
      List.of(
          "env",
          "managedFields",
          "envy",
          "",
          "é\\",
          "\"env\":{",
          "}]",
          "\\\"",
          "x".repeat(40) + "env");

  private static JsonElement random(Random random, int depth) {
    int shape = random.nextInt(depth == 0 ? 2 : 5);
    if (shape < 2) {
      return shape == 0
          ? new JsonPrimitive(WORDS.get(random.nextInt(WORDS.size())))
          : new JsonPrimitive(random.nextInt());
    }
    JsonObject object = new JsonObject();
    random
        .ints(random.nextInt(5), 0, WORDS.size())
        .forEach(word -> object.add(WORDS.get(word), random(random, depth - 1)));
    return shape == 2 ? Json.tree(List.copyOf(object.asMap().values())) : object;
  }

  private static JsonElement pruned(String key, JsonElement json) {
    if (json instanceof JsonObject object) {
      object.keySet().removeIf(any -> KEYS.contains(key));
      object.asMap().replaceAll(PrunerTest::pruned);
    } else if (json instanceof JsonArray array) {
      array.asList().removeIf(any -> KEYS.contains(key));
      array.asList().replaceAll(item -> pruned("", item));
    }
    return json;
  }

  @Test
  void emptiesExactlyTheNamedValuesWhereverTheReadsEnd() throws IOException {
    Random random = new Random(1);
    for (int round = 0; round < 3000; round++) {
      JsonElement json = random(random, 4);
      String text = round % 2 == 0 ? Json.write(json) : Json.pretty(json);
      InputStream pruner = new Pruner(new ByteArrayInputStream(text.getBytes(UTF_8)), KEYS);
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      byte[] buffer = new byte[50];
      for (int count = 0; count >= 0; count = pruner.read(buffer, 3, random.nextInt(1, 40))) {
        out.write(buffer, 3, count);
      }
      assertThat(JsonParser.parseString(out.toString(UTF_8))).as(text).isEqualTo(pruned("", json));
    }
  }

  @Test
  void exactlyTheUnchangedItemsOfAPageAreDropped() throws IOException {
    Random random = new Random(2);
    for (int round = 0; round < 100; round++) {
      List<JsonElement> items = new ArrayList<>();
      List<JsonElement> expected = new ArrayList<>();
      for (int i = random.nextInt(200); i > 0; i--) {
        boolean unchanged = random.nextBoolean();
        JsonObject decoy = Json.of("metadata", Json.of("uid", "u", "resourceVersion", "old"));
        items.add(
            Json.of(
                "metadata",
                Json.of(
                    "name",
                    "x".repeat(random.nextInt(253)),
                    "uid",
                    "u",
                    "resourceVersion",
                    unchanged ? "old" : "new"),
                "spec",
                random(random, 4),
                "of",
                List.of(decoy)));
        expected.add(unchanged ? new JsonPrimitive(0) : items.get(items.size() - 1));
      }
      JsonObject page =
          Json.of(
              "metadata",
              Json.of("continue", WORDS.get(random.nextInt(WORDS.size()))),
              "items",
              items);
      InputStream in =
          new ChangedItems(
              new ByteArrayInputStream(Json.write(page).getBytes(UTF_8)),
              (uid, version) -> uid.equals("u") && version.equals("old"));
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      byte[] buffer = new byte[50];
      for (int count = 0; count >= 0; count = in.read(buffer, 3, random.nextInt(1, 40))) {
        out.write(buffer, 3, count);
      }
      page.add("items", Json.tree(expected));
      assertThat(JsonParser.parseString(out.toString(UTF_8))).isEqualTo(page);
    }
  }

  /** The recorded streams have whole objects, as real controllers wrote them. */
  @Test
  void noReaderWantsAKeyThatIsDropped() throws IOException {
    PodReader pods = new PodReader("", Set.of());
    KindCatalog kinds = new KindCatalog(List.of());
    int compared = 0;
    try (Stream<Path> files = Files.walk(Path.of("src/test/resources/traces"))) {
      for (Path file : files.filter(name -> name.toString().endsWith(".jsonl")).toList()) {
        for (String line : Files.readAllLines(file)) {
          JsonObject object = Json.object(Json.parse(line), "object");
          Kind kind = kinds.known(Json.text(object, "apiVersion"), Json.text(object, "kind"));
          if (kind != null || Json.text(object, "kind").equals("Pod")) {
            CompactReader.Parser<?> reader = kind == null ? pods::read : kinds.reader(kind)::read;
            assertThat(
                    read(
                        reader,
                        object,
                        kind == null ? PodReader.UNUSED_KEYS : kind.adapter().unusedKeys()))
                .as(file + " " + line)
                .isEqualTo(read(reader, object, Set.of()));
            compared++;
          }
        }
      }
    }
    assertThat(compared).isGreaterThan(400);
  }

  /**
   * A recording shows only the fields that its run happened to have, so the readers' own words are
   * checked too.
   */
  @Test
  void noReaderNamesAKeyThatIsDropped() throws IOException {
    assertThat(keysNamedIn("PodReader"))
        .contains("limits", "containerStatuses")
        .doesNotContainAnyElementsOf(PodReader.UNUSED_KEYS);
    for (Kind kind : Kinds.BUILT_IN) {
      Set<String> wanted = keysNamedIn("WorkloadReader");
      wanted.remove("managedFields"); // named only to drop it from a tree
      Stream.of(
              kind.adapter().specFields(),
              kind.table().fieldsUnder("spec"),
              kind.table().fieldsUnder("status"))
          .forEach(wanted::addAll);
      assertThat(wanted)
          .contains("conditions")
          .doesNotContainAnyElementsOf(kind.adapter().unusedKeys());
    }
  }

  private static Set<String> keysNamedIn(String reader) throws IOException {
    String source =
        Files.readString(Path.of("src/main/java/dev/launch/k8s/internal/model", reader + ".java"))
            .replaceFirst("(?s)UNUSED_KEYS =.*?;", "");
    return Pattern.compile("\"([\\w.]+)\"")
        .matcher(source)
        .results()
        .flatMap(text -> Stream.of(text.group(1).split("\\.")))
        .collect(Collectors.toCollection(HashSet::new));
  }

  private static Object read(CompactReader.Parser<?> reader, JsonObject object, Set<String> dropped)
      throws IOException {
    return reader.read(
        new JsonReader(
            new InputStreamReader(
                new Pruner(new ByteArrayInputStream(object.toString().getBytes(UTF_8)), dropped),
                UTF_8)));
  }
}
