package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.TreeMap;

/** Tells whether an id is submitted again with the same spec. A stored format: never change it. */
final class SpecHash {
  private SpecHash() {}

  /** Hashes what the caller meant: not the manifest's layout, and no value of a Secret in it. */
  static String of(RunSpec spec) {
    JsonObject meant = Json.parse(spec.withoutCode().toJson());
    meant.remove("namespace");
    spec.code().ifPresent(code -> meant.addProperty("code", code.hash()));
    if (spec.manifest().isPresent()) {
      List<JsonObject> documents = ManifestParser.parse(spec.manifest().get());
      documents.forEach(RunSecrets::redact);
      meant.addProperty("manifest", Json.write(sorted(Json.tree(documents))));
    }
    return Hashes.of(meant.toString(), 24);
  }

  private static JsonElement sorted(JsonElement json) {
    if (json instanceof JsonObject object) {
      JsonObject sorted = new JsonObject();
      new TreeMap<>(object.asMap()).forEach((key, value) -> sorted.add(key, sorted(value)));
      return sorted;
    }
    if (json instanceof JsonArray array) {
      array.asList().replaceAll(SpecHash::sorted);
    }
    return json;
  }
}
