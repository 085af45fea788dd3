package dev.launch.k8s.internal.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import dev.launch.k8s.internal.json.Json;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Random;
import java.util.Set;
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
}
