package dev.launch.k8s.internal.render;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.text.YamlReader;
import dev.launch.k8s.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Reads a manifest into the objects that kubectl would send. */
public final class ManifestParser {
  /** What the API server takes in one request. */
  static final int MAX_MEBIBYTES = 3;

  /** Places that hold only text, where an unquoted {@code 1.10} or {@code on} means just that. */
  private static final Pattern TEXT_ONLY =
      Pattern.compile(
          "(^|/)(env/\\*/value|(args|command|arguments)/\\*|(labels|annotations|nodeSelector|matchLabels)/[^/]+)$|^/(data|stringData)/[^/]+$");

  private ManifestParser() {}

  public static List<JsonObject> parse(String manifest) {
    List<JsonObject> objects = new ArrayList<>();
    for (JsonElement document :
        new YamlReader("The manifest", MAX_MEBIBYTES, ManifestParser::isTextOnly).read(manifest)) {
      if (Json.text(document, "kind").endsWith("List") && Json.has(document, "items")) {
        objects.addAll(Json.objects(document, "items"));
      } else if (document instanceof JsonObject object) {
        objects.add(object);
      } else if (!document.isJsonNull()) {
        throw Failures.invalid(
            "A document of the manifest is not a mapping with apiVersion and kind");
      }
    }
    return objects;
  }

  /** Searches only the path's end, which is all that can match. */
  private static boolean isTextOnly(String path) {
    return TEXT_ONLY
        .matcher(path)
        .region(Math.max(0, path.length() - 64), path.length())
        .useAnchoringBounds(false)
        .find();
  }
}
