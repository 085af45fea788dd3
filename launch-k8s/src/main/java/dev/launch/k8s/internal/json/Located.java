package dev.launch.k8s.internal.json;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** An object within a manifest, and the way to it. */
public record Located(String path, JsonObject object, List<JsonObject> ancestors) {
  /** Finds the objects at dotted paths, in which {@code *} is every item of a list or map. */
  public static List<Located> at(JsonObject root, List<String> paths) {
    List<Located> found = new ArrayList<>();
    for (String path : paths) {
      Stream<Located> level = Stream.of(new Located("", root, List.of()));
      for (String step : path.replace(".*", "*").split("\\.", -1)) {
        String key = step.replace("*", "");
        level = level.flatMap(parent -> step.endsWith("*") ? parent.items(key) : parent.field(key));
      }
      level.forEach(found::add);
    }
    return found;
  }

  /** Finds everything in this object that has the shape of a pod template. */
  public Stream<Located> templatesWithin() {
    if (Json.at(object, "spec.containers") instanceof JsonArray) {
      return Stream.of(this);
    }
    return object.keySet().stream()
        .flatMap(key -> object.get(key).isJsonArray() ? items(key) : field(key))
        .flatMap(Located::templatesWithin);
  }

  public Stream<Located> field(String key) {
    return object.get(key) instanceof JsonObject child
        ? Stream.of(child(pathTo(key), child))
        : Stream.empty();
  }

  public Stream<Located> items(String key) {
    if (object.get(key) instanceof JsonArray array) {
      return IntStream.range(0, array.size())
          .filter(index -> array.get(index).isJsonObject())
          .mapToObj(
              index -> child(pathTo(key) + "[" + index + "]", array.get(index).getAsJsonObject()));
    }
    return field(key).flatMap(map -> map.object.keySet().stream().flatMap(map::field));
  }

  public String pathTo(String key) {
    return path.isEmpty() ? key : path + "." + key;
  }

  private Located child(String childPath, JsonObject child) {
    return new Located(
        childPath, child, Stream.concat(ancestors.stream(), Stream.of(object)).toList());
  }

  /** Returns how many pods a template stands for at one time. */
  public int replicas() {
    int count = 1;
    for (JsonObject ancestor : ancestors) {
      int parallel =
          Math.min(
              Json.number(ancestor, "parallelism", 1),
              Json.number(ancestor, "completions", Integer.MAX_VALUE));
      count *=
          Json.number(ancestor, "replicas", 1) * parallel * Json.number(ancestor, "numOfHosts", 1);
    }
    return count;
  }
}
