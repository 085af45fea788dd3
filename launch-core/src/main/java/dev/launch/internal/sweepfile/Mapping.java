package dev.launch.internal.sweepfile;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.internal.errors.Require;
import dev.launch.internal.macros.Values;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * One mapping of a sweep file. Its errors name the key with its path. A key with no value counts as
 * absent.
 */
final class Mapping {
  private final JsonObject object;
  final String path;

  Mapping(JsonElement json, String path) {
    Require.that(
        json.isJsonObject(),
        (path.isEmpty() ? "it" : path) + " must be a mapping of keys to values");
    object = json.getAsJsonObject();
    this.path = path;
  }

  private String pathOf(String key) {
    return path.isEmpty() ? key : path + "." + key;
  }

  Set<String> keys() {
    return object.keySet();
  }

  void allowOnly(String... known) {
    List<String> others =
        keys().stream()
            .filter(key -> !List.of(known).contains(key))
            .map(key -> "'" + pathOf(key) + "'")
            .toList();
    Require.that(
        others.isEmpty(),
        String.join(", ", others)
            + (others.size() == 1 ? " is" : " are")
            + " not supported. The keys there are "
            + String.join(", ", known));
  }

  IllegalArgumentException missing(String key) {
    return new IllegalArgumentException(pathOf(key) + " is missing");
  }

  boolean has(String key) {
    return get(key).isPresent();
  }

  private Optional<JsonElement> get(String key) {
    return Optional.ofNullable(object.get(key)).filter(value -> !value.isJsonNull());
  }

  /** Returns a value as a parameter would have it, where null is one too. */
  Optional<Object> value(String key) {
    return Optional.ofNullable(object.get(key)).map(Values::fromJson);
  }

  Optional<Mapping> mapping(String key) {
    return get(key).map(value -> new Mapping(value, pathOf(key)));
  }

  Optional<List<Object>> list(String key) {
    return get(key)
        .map(
            value -> {
              Require.that(
                  value.isJsonArray() && !value.getAsJsonArray().isEmpty(),
                  pathOf(key) + " must be a list with at least one entry");
              return value.getAsJsonArray().asList().stream().map(Values::fromJson).toList();
            });
  }

  Optional<String> text(String key) {
    return get(key)
        .map(
            value -> {
              Require.that(
                  value.isJsonPrimitive(),
                  pathOf(key) + " must be one value, not a list or a mapping");
              return value.getAsString();
            });
  }

  Optional<String> oneOf(String key, String... allowed) {
    return text(key)
        .map(
            text -> {
              String word = text.toLowerCase(Locale.ROOT);
              Require.that(
                  List.of(allowed).contains(word),
                  pathOf(key)
                      + " '"
                      + text
                      + "' is not supported. It may be "
                      + String.join(", ", allowed));
              return word;
            });
  }

  /** Also takes a number in quotes. */
  Optional<Double> number(String key) {
    return text(key)
        .map(
            text -> {
              Require.that(
                  text.matches("[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d+)?")
                      && Double.isFinite(Double.parseDouble(text)),
                  pathOf(key) + " must be a finite number, not '" + text + "'");
              return Double.valueOf(text);
            });
  }

  /** Returns whether a number is written with no point and no exponent. */
  boolean isInteger(String key) {
    return text(key).filter(text -> text.matches("[-+]?\\d+")).isPresent();
  }

  Optional<Integer> count(String key) {
    return number(key)
        .map(
            number -> {
              Require.that(
                  number >= 1 && number.intValue() == number,
                  pathOf(key) + " must be a whole number from 1 to " + Integer.MAX_VALUE);
              return number.intValue();
            });
  }
}
