package dev.launch.k8s.internal.json;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import dev.launch.internal.errors.Failures;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** JSON trees, read leniently by dotted paths. What is absent or of another type reads as empty. */
public final class Json {
  /** The official client's Gson drops nulls, which a merge patch needs. */
  private static final Gson COMPACT =
      new GsonBuilder().serializeNulls().disableHtmlEscaping().create();

  private Json() {}

  public static String write(JsonElement json) {
    return COMPACT.toJson(json);
  }

  public static String pretty(JsonElement json) {
    return COMPACT.newBuilder().setPrettyPrinting().create().toJson(json);
  }

  public static JsonObject parse(String text) {
    return JsonParser.parseString(text).getAsJsonObject();
  }

  public static JsonElement tree(@Nullable Object value) {
    return value instanceof JsonElement json ? json : COMPACT.toJsonTree(value);
  }

  /** Makes an object from keys and values in turn, leaving out null values. */
  public static JsonObject of(@Nullable Object... keysAndValues) {
    JsonObject object = new JsonObject();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      if (keysAndValues[i + 1] != null) {
        object.add(String.valueOf(keysAndValues[i]), tree(keysAndValues[i + 1]));
      }
    }
    return object;
  }

  public static @Nullable JsonElement at(@Nullable JsonElement root, String path) {
    JsonElement node = root;
    for (int from = 0; from < path.length(); ) {
      if (!(node instanceof JsonObject object)) {
        return null;
      }
      int dot = path.indexOf('.', from);
      int to = dot < 0 ? path.length() : dot;
      node = object.get(path.substring(from, to));
      from = to + 1;
    }
    return node == null || node.isJsonNull() ? null : node;
  }

  public static boolean has(@Nullable JsonElement root, String path) {
    return at(root, path) != null;
  }

  public static String text(@Nullable JsonElement root, String path) {
    return at(root, path) instanceof JsonPrimitive value ? value.getAsString() : "";
  }

  public static boolean isTrue(@Nullable JsonElement root, String path) {
    return text(root, path).equalsIgnoreCase("true");
  }

  public static int number(@Nullable JsonElement root, String path, int fallback) {
    return at(root, path) instanceof JsonPrimitive value && value.isNumber()
        ? value.getAsInt()
        : fallback;
  }

  /** Returns epoch milliseconds, or 0. */
  public static long time(@Nullable JsonElement root, String path) {
    return Times.millis(text(root, path));
  }

  /** Returns the object at the path, or an empty one that is not part of the tree. */
  public static JsonObject object(@Nullable JsonElement root, String path) {
    return at(root, path) instanceof JsonObject object ? object : new JsonObject();
  }

  /** Returns the objects in the array at the path. */
  public static List<JsonObject> objects(@Nullable JsonElement root, String path) {
    if (!(at(root, path) instanceof JsonArray array)) {
      return List.of();
    }
    List<JsonObject> objects = new ArrayList<>(array.size());
    for (JsonElement item : array) {
      if (item instanceof JsonObject object) {
        objects.add(object);
      }
    }
    return objects;
  }

  public static List<String> texts(@Nullable JsonElement root, String path) {
    return at(root, path) instanceof JsonArray array
        ? array.asList().stream().map(item -> text(item, "")).toList()
        : List.of();
  }

  public static Map<String, String> textMap(@Nullable JsonElement root, String path) {
    Map<String, String> map = new LinkedHashMap<>();
    object(root, path).asMap().forEach((key, value) -> map.put(key, text(value, "")));
    return map;
  }

  public static String label(JsonObject object, String key) {
    return text(object(object, "metadata.labels").get(key), "");
  }

  public static String annotation(JsonObject object, String key) {
    return text(object(object, "metadata.annotations").get(key), "");
  }

  /** Returns the entry of {@code ownerReferences} that names this object. */
  public static JsonObject ownerReference(JsonObject owner) {
    return of(
        "apiVersion",
        text(owner, "apiVersion"),
        "kind",
        text(owner, "kind"),
        "name",
        text(owner, "metadata.name"),
        "uid",
        text(owner, "metadata.uid"));
  }

  /** Returns the condition of this type, or an empty object. */
  public static JsonObject condition(JsonObject object, String type) {
    for (JsonObject condition : objects(object, "status.conditions")) {
      if (text(condition, "type").equals(type)) {
        return condition;
      }
    }
    return new JsonObject();
  }

  /** Returns the object at the path, and makes it if it is absent. */
  public static JsonObject ensure(JsonObject root, String path) {
    JsonObject node = root;
    for (String key : path.isEmpty() ? new String[0] : path.split("\\.", -1)) {
      if (!has(node, key)) {
        node.add(key, new JsonObject());
      }
      if (!(node.get(key) instanceof JsonObject child)) {
        throw Failures.invalid("In the manifest, " + key + " must be a mapping");
      }
      node = child;
    }
    return node;
  }

  /** Returns the array under the key, and makes it if it is absent. */
  public static JsonArray ensureArray(JsonObject parent, String key) {
    if (!has(parent, key)) {
      parent.add(key, new JsonArray());
    }
    if (!(parent.get(key) instanceof JsonArray array)) {
      throw Failures.invalid("In the manifest, " + key + " must be a list");
    }
    return array;
  }

  public static JsonObject set(JsonObject root, String path, @Nullable Object value) {
    int dot = path.lastIndexOf('.');
    ensure(root, path.substring(0, Math.max(0, dot))).add(path.substring(dot + 1), tree(value));
    return root;
  }

  public static void setIfAbsent(JsonObject root, String path, Object value) {
    if (!has(root, path)) {
      set(root, path, value);
    }
  }
}
