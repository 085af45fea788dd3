package dev.launch.k8s.internal.render;

import static java.util.Objects.requireNonNullElse;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Sets env variables in a container, whose list has an order: {@code $(NAME)} sees only the
 * variables before it.
 */
final class EnvList {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\(([^$()]{1,256})\\)");

  private EnvList() {}

  /**
   * Replaces a variable of the same name in its place. Adds any other at the end, or first if the
   * manifest refers to it.
   */
  static void put(JsonObject container, Map<String, JsonObject> variables) {
    if (variables.isEmpty()) {
      return;
    }
    List<JsonElement> env = Json.ensureArray(container, "env").asList();
    Set<String> present =
        env.stream().map(variable -> Json.text(variable, "name")).collect(Collectors.toSet());
    Set<String> referredTo =
        env.stream()
            .flatMap(variable -> REFERENCE.matcher(Json.text(variable, "value")).results())
            .map(found -> found.group(1))
            .collect(Collectors.toSet());
    env.replaceAll(
        variable -> requireNonNullElse(variables.get(Json.text(variable, "name")), variable));
    variables.forEach(
        (name, variable) -> {
          if (!present.contains(name)) {
            env.add(referredTo.contains(name) ? 0 : env.size(), variable);
          }
        });
  }
}
