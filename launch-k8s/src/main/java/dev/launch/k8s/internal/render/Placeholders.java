package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.internal.util.Failures;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills {@code ${name}} in a parsed manifest, so that a value can never change its structure. */
final class Placeholders {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([^${}]{1,256})}");

  /**
   * Kubernetes expands {@code $(NAME)} and {@code $$} in these:
   * https://kubernetes.io/docs/tasks/inject-data-application/define-interdependent-environment-variables/
   */
  private static final Set<String> EXPANDED = Set.of("command", "args", "env.value");

  private final Map<String, String> values;
  private long charsLeft = ManifestParser.MAX_MEBIBYTES << 20;

  /** Makes one for a single manifest. */
  Placeholders(Map<String, String> values) {
    this.values = values;
  }

  void fill(JsonObject document) {
    fill(document, "");
  }

  private JsonElement fill(JsonElement json, String place) {
    if (json instanceof JsonObject object) {
      object
          .asMap()
          .replaceAll((key, value) -> fill(value, place.equals("env") ? "env." + key : key));
    } else if (json instanceof JsonArray array) {
      array.asList().replaceAll(item -> fill(item, place));
    } else if (json instanceof JsonPrimitive text
        && text.isString()
        && text.getAsString().contains("${")) {
      return new JsonPrimitive(fillText(text.getAsString(), EXPANDED.contains(place)));
    }
    return json;
  }

  String fillText(String text, boolean expanded) {
    return PLACEHOLDER
        .matcher(text)
        .replaceAll(
            match -> {
              String value = values.get(match.group(1));
              if (value == null) {
                return Matcher.quoteReplacement(match.group());
              }
              charsLeft -= value.length();
              if (charsLeft < 0) {
                throw Failures.invalid(
                    "The manifest's variables expand to more than "
                        + ManifestParser.MAX_MEBIBYTES
                        + " MiB");
              }
              return Matcher.quoteReplacement(expanded ? literal(value) : value);
            });
  }

  /** Escapes text so that Kubernetes hands it to the container as it is. */
  static String literal(String text) {
    return text.replace("$", "$$");
  }
}
