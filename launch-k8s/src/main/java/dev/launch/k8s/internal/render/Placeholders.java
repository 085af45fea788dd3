package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills {@code ${name}} in a parsed manifest, so that a value can never change its structure. */
final class Placeholders {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([^${}]{1,256})}");

  /** Kubernetes expands {@code $(NAME)} and {@code $$} in these. */
  private static final Set<String> EXPANDED = Set.of("command", "args", "env.value");

  private Placeholders() {}

  static void fill(JsonObject document, Map<String, String> values) {
    fill(document, "", values);
  }

  private static JsonElement fill(JsonElement json, String place, Map<String, String> values) {
    if (json instanceof JsonObject object) {
      object
          .asMap()
          .replaceAll(
              (key, value) -> fill(value, place.equals("env") ? "env." + key : key, values));
    } else if (json instanceof JsonArray array) {
      array.asList().replaceAll(item -> fill(item, place, values));
    } else if (json instanceof JsonPrimitive text
        && text.isString()
        && text.getAsString().contains("${")) {
      return new JsonPrimitive(fill(text.getAsString(), values, EXPANDED.contains(place)));
    }
    return json;
  }

  static String fill(String text, Map<String, String> values, boolean expanded) {
    return PLACEHOLDER
        .matcher(text)
        .replaceAll(
            match -> {
              String value = values.get(match.group(1));
              return Matcher.quoteReplacement(
                  value == null ? match.group() : expanded ? literal(value) : value);
            });
  }

  /** Escapes text so that Kubernetes hands it to the container as it is. */
  static String literal(String text) {
    return text.replace("$", "$$");
  }
}
