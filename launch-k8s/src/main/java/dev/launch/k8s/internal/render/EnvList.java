package dev.launch.k8s.internal.render;

import static java.util.Objects.requireNonNullElse;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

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

  /** Adds those of the variables that the container does not set. */
  static void putDefaults(JsonObject container, Map<String, String> values) {
    Map<String, JsonObject> variables = new LinkedHashMap<>();
    values.forEach((name, value) -> variables.put(name, Json.of("name", name, "value", value)));
    putAbsent(container, variables);
  }

  /** As {@link #putDefaults}, for variables that have the value of one of the pod's fields. */
  static void putDefaultsFromField(JsonObject container, List<String> names, String fieldPath) {
    Map<String, JsonObject> variables = new LinkedHashMap<>();
    for (String name : names) {
      variables.put(
          name, Json.set(Json.of("name", name), "valueFrom.fieldRef.fieldPath", fieldPath));
    }
    putAbsent(container, variables);
  }

  private static void putAbsent(JsonObject container, Map<String, JsonObject> variables) {
    Json.objects(container, "env").forEach(set -> variables.remove(Json.text(set, "name")));
    put(container, variables);
  }

  /** Returns null if the variable is not set, and an empty text if it comes from elsewhere. */
  static @Nullable String valueOf(JsonObject container, String name) {
    return Json.objects(container, "env").stream()
        .filter(variable -> Json.text(variable, "name").equals(name))
        .map(variable -> Json.text(variable, "value"))
        .findAny()
        .orElse(null);
  }
}
