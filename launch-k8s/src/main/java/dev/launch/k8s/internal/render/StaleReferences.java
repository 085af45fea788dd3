package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.k8s.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Warns wherever the objects still refer to a name, namespace or label that rendering has replaced.
 */
final class StaleReferences {
  private static final int MAX_PLACES = 5;

  /**
   * One text of the objects. {@code key} is the key that it stands under, or for a selector's
   * expression the label's key.
   */
  private record Text(String place, String key, String value, JsonObject parent) {}

  private final List<Text> texts = new ArrayList<>();

  StaleReferences(List<JsonObject> objects) {
    for (JsonObject object : objects) {
      object
          .asMap()
          .forEach(
              (key, value) -> collect(value, Json.text(object, "kind") + " " + key, key, object));
    }
  }

  private void collect(JsonElement json, String place, String key, JsonObject parent) {
    String shortPlace = place.length() > 200 ? place.substring(0, 200) : place;
    if (json instanceof JsonObject object) {
      object
          .asMap()
          .forEach(
              (child, value) ->
                  collect(
                      value,
                      shortPlace + "." + child,
                      child.equals("values") ? Json.text(object, "key") : child,
                      object));
    } else if (json instanceof JsonArray array) {
      array.forEach(item -> collect(item, shortPlace, key, parent));
    } else if (json instanceof JsonPrimitive value && value.isString()) {
      texts.add(new Text(shortPlace, key, value.getAsString(), parent));
    }
  }

  /**
   * Finds the old name in selectors, references and the host names of pods. Elsewhere, as in {@code
   * train.py}, it is just a word.
   */
  Optional<String> ofName(String kind, String old, String name, String id) {
    String word = "(?<![\\w-])" + Pattern.quote(old);
    Pattern inText =
        Pattern.compile(
            word
                + "(-[a-z]{1,63}){0,3}-(\\d{1,6}(?![a-z0-9])|[$%{])"
                + "|(?i:job(set)?s?([.a-z]{0,30}/| |-name ?==? ?))"
                + Pattern.quote(old)
                + "(?![\\w-])");
    return places(
            text -> {
              if (text.value().equals(old)) {
                return text.key().matches("(?i).{0,300}job(set)?-name")
                    || (text.key().equals("name") && Json.text(text.parent(), "kind").equals(kind));
              }
              String value = text.value().replace(name, "");
              return !text.value().equals(id)
                  && !Set.of("image", "name", "claimName", "secretName").contains(text.key())
                  && (inText.matcher(value).find()
                      || (text.key().equals("value") && value.startsWith(old + "-")));
            })
        .map(
            where ->
                "The workload is named "
                    + name
                    + ", but "
                    + where
                    + " still refers to "
                    + old
                    + ". Write ${run_name} there, in the manifest");
  }

  Optional<String> ofNamespace(String old, String namespace) {
    return places(
            text ->
                text.value().contains("." + old + ".svc")
                    || (text.key().equals("namespace") && text.value().equals(old)))
        .map(
            where ->
                "The run is in namespace "
                    + namespace
                    + ", but "
                    + where
                    + " still refers to "
                    + old);
  }

  Optional<String> ofLabel(String key, String old) {
    return places(
            text ->
                text.key().equals(key)
                    && text.value().equals(old)
                    && text.place().toLowerCase(Locale.ROOT).contains("selector"))
        .map(
            where ->
                "label(...) has replaced the pods' label "
                    + key
                    + "="
                    + old
                    + ", which "
                    + where
                    + " still selects");
  }

  private Optional<String> places(Predicate<Text> stale) {
    List<String> places =
        texts.stream().filter(stale).map(Text::place).distinct().limit(MAX_PLACES).toList();
    return places.isEmpty() ? Optional.empty() : Optional.of(String.join(" and ", places));
  }
}
