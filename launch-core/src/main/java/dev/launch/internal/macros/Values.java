package dev.launch.internal.macros;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import dev.launch.internal.errors.Require;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The values that a parameter can have, which are those of JSON. */
public final class Values {
  /** Stands for JSON's null, since maps and lists of parameters hold no null. */
  public static final Object NONE = None.NONE;

  private static final Gson GSON =
      new GsonBuilder()
          .disableHtmlEscaping()
          .serializeNulls()
          .registerTypeAdapter(
              None.class, (JsonSerializer<None>) (none, type, context) -> JsonNull.INSTANCE)
          .create();

  private enum None {
    NONE;

    @Override
    public String toString() {
      return "None";
    }
  }

  private Values() {}

  /**
   * Returns an immutable copy of a value, as it will be read back once it is stored.
   *
   * @throws IllegalArgumentException if no parameter can have it
   */
  public static Object normalize(String name, Object value) {
    check(name, value);
    return fromJson(JsonParser.parseString(toJson(value)));
  }

  /** As {@link #normalize(String, Object)}, for each parameter. */
  public static Map<String, Object> normalize(Map<String, ?> parameters) {
    parameters.forEach(Values::check);
    return parse(toJson(parameters));
  }

  private static void check(String name, @Nullable Object value) {
    if (value instanceof List<?> list) {
      list.forEach(item -> check(name, item));
    } else if (value instanceof Map<?, ?> map) {
      map.forEach((key, item) -> check(name + "." + key, item));
    } else {
      boolean number = value instanceof Number amount && Double.isFinite(amount.doubleValue());
      Require.that(
          number || value instanceof String || value instanceof Boolean || value instanceof None,
          name
              + " must be a string, a finite number, a boolean, Parameter.NONE, or a list or map of those");
      Require.wellFormed(name + value, name);
    }
  }

  public static String toJson(Object value) {
    return GSON.toJson(value);
  }

  public static Map<String, Object> parse(String jsonObject) {
    return fromJsonObject(JsonParser.parseString(jsonObject).getAsJsonObject());
  }

  private static Map<String, Object> fromJsonObject(JsonObject object) {
    Map<String, Object> map = new LinkedHashMap<>();
    object.asMap().forEach((key, value) -> map.put(key, fromJson(value)));
    return Collections.unmodifiableMap(map);
  }

  /** Gives a number as a {@code Long} if it is written as one, and else as a {@code Double}. */
  public static Object fromJson(JsonElement json) {
    if (json instanceof JsonObject object) {
      return fromJsonObject(object);
    }
    if (json instanceof JsonArray array) {
      return array.asList().stream().map(Values::fromJson).toList();
    }
    if (!(json instanceof JsonPrimitive plain)) {
      return NONE;
    }
    if (!plain.isNumber()) {
      return plain.isBoolean() ? plain.getAsBoolean() : plain.getAsString();
    }
    try {
      return Long.valueOf(plain.getAsString());
    } catch (NumberFormatException e) {
      return plain.getAsDouble();
    }
  }

  /**
   * Writes a value as Python's {@code str} would, which scripts written for W&B expect. A number
   * has no exponent, and a floating-point one always has a point.
   */
  public static String text(Object value) {
    if (value instanceof Boolean set) {
      return set ? "True" : "False";
    }
    if (value instanceof List<?> list) {
      return list.stream().map(Values::literal).collect(Collectors.joining(", ", "[", "]"));
    }
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> literal(entry.getKey()) + ": " + literal(entry.getValue()))
          .collect(Collectors.joining(", ", "{", "}"));
    }
    if (value instanceof Double number) {
      BigDecimal digits = BigDecimal.valueOf(number).stripTrailingZeros();
      return number.toString().contains("E")
          ? digits.setScale(Math.max(1, digits.scale())).toPlainString()
          : number.toString();
    }
    return value.toString();
  }

  private static String literal(Object value) {
    if (!(value instanceof String text)) {
      return text(value);
    }
    String json = toJson(text);
    return "'"
        + json.substring(1, json.length() - 1).replace("\\\"", "\"").replace("'", "\\'")
        + "'";
  }
}
