package dev.launch.internal.spec;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.text.YamlReader;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells whether a spec's manifest has a Secret, whose values a queue must not store. */
public final class ManifestSecrets {
  private static final Pattern WORD = Pattern.compile("\\bSecret(List)?\\b");

  private ManifestSecrets() {}

  /**
   * A manifest that cannot be read is refused if it may have one. Otherwise its runner will say
   * what is wrong with it.
   */
  public static boolean arePresent(RunSpec spec) {
    String manifest = spec.manifest().orElse(null);
    try {
      return manifest != null && hasSecret(manifest);
    } catch (LaunchException | NoClassDefFoundError e) {
      if (Stream.concat(Stream.of(manifest), spec.variables().values().stream())
          .noneMatch(WORD.asPredicate())) {
        return false;
      }
      throw Failures.invalid(
          "A queue stores no secret values, and cannot tell whether this manifest has any. "
              + (e instanceof LaunchException
                  ? e.getMessage()
                  : "Add org.yaml:snakeyaml to the class path"));
    }
  }

  private static boolean hasSecret(String manifest) {
    YamlReader reader = new YamlReader("The manifest", 3, path -> true);
    return reader.read(manifest).stream().anyMatch(document -> hasSecret(document, true))
        || (reader.sawTwoKinds() && WORD.matcher(manifest).find());
  }

  /** Below the top, a mapping with no data only refers to a Secret. */
  private static boolean hasSecret(JsonElement json, boolean atTop) {
    if (json instanceof JsonArray array) {
      return array.asList().stream().anyMatch(item -> hasSecret(item, false));
    }
    if (!(json instanceof JsonObject object)) {
      return false;
    }
    String kind = text(object, "kind");
    boolean hasData = object.has("data") || object.has("stringData");
    return (WORD.matcher(kind).matches() && (atTop || hasData || object.has("items")))
        || (kind.contains("${") && hasData)
        // An Argo Workflow holds the objects that it creates as text.
        || (WORD.matcher(text(object, "manifest")).find() && hasSecret(text(object, "manifest")))
        || object.asMap().values().stream().anyMatch(value -> hasSecret(value, false));
  }

  private static String text(JsonObject object, String key) {
    return object.get(key) instanceof JsonPrimitive value ? value.getAsString().strip() : "";
  }
}
