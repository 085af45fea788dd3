package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.text.Placeholder;
import dev.launch.internal.text.Shell;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.stream.Stream;

/** Fills {@code ${name}} in a parsed manifest, so that a value can never change its structure. */
final class Placeholders {

  /**
   * Kubernetes expands {@code $(NAME)} and {@code $$} in these:
   * https://kubernetes.io/docs/tasks/inject-data-application/define-interdependent-environment-variables/
   */
  private static final Set<String> EXPANDED = Set.of("command", "args", "env.value");

  private final Map<String, String> values;
  private final Set<JsonElement> scripts = Collections.newSetFromMap(new IdentityHashMap<>());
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
      noteScript(object);
      object
          .asMap()
          .replaceAll((key, value) -> fill(value, place.equals("env") ? "env." + key : key));
    } else if (json instanceof JsonArray array) {
      array.asList().replaceAll(item -> fill(item, place));
    } else if (json instanceof JsonPrimitive text
        && text.isString()
        && text.getAsString().contains("${")) {
      return new JsonPrimitive(
          fillText(text.getAsString(), EXPANDED.contains(place), scripts.contains(text)));
    }
    return json;
  }

  String fillText(String text) {
    return fillText(text, false, false);
  }

  private String fillText(String text, boolean expanded, boolean isScript) {
    return Placeholder.PATTERN
        .matcher(text)
        .replaceAll(
            match -> {
              String value = values.get(match.group(1));
              if (value == null) {
                return Matcher.quoteReplacement(match.group());
              }
              // A sweep's parameter is always text. Other variables may be parts of the script.
              if (isScript && match.group(1).startsWith("param:")) {
                value = Shell.escape(value, text, match.start());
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

  /** Notes the script of a container that runs {@code sh -c}. */
  private void noteScript(JsonObject container) {
    List<JsonArray> lists =
        Stream.of("command", "args")
            .map(container::get)
            .filter(JsonArray.class::isInstance)
            .map(JsonArray.class::cast)
            .toList();
    List<String> words =
        lists.stream()
            .flatMap(list -> list.asList().stream())
            .map(word -> word.isJsonPrimitive() ? word.getAsString() : "")
            .toList();
    int index = Shell.scriptIndex(words);
    if (index >= 0 && index < words.size()) {
      scripts.add(
          index < lists.get(0).size()
              ? lists.get(0).get(index)
              : lists.get(1).get(index - lists.get(0).size()));
    }
  }
}
