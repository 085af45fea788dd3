package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.internal.code.CodeFile;
import dev.launch.internal.code.RunFiles;
import dev.launch.internal.code.Sizes;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Hashes;
import dev.launch.k8s.internal.json.Json;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Carries a spec's code and single files to its pods, in a ConfigMap that the run owns. */
final class CodeVolume {
  /**
   * A ConfigMap takes 1 MiB:
   * https://kubernetes.io/docs/concepts/configuration/configmap/#motivation
   */
  private static final int MAX_BYTES = 1_000_000;

  /** Each file has an entry in every pod. */
  private static final int MAX_FILES = 1000;

  private final RunFiles files;
  private final String name;

  CodeVolume(RunSpec spec, String runName) {
    files = RunFiles.of(spec);
    long bytes = all().mapToLong(file -> file.content().length).sum();
    long count = all().count();
    if (bytes > MAX_BYTES || count > MAX_FILES) {
      throw Failures.invalid(
          "Code and files travel in a ConfigMap, with a limit of %d bytes and %d files, and these have %d and %d. Put them into an image with ImageBuilder.%s"
              .formatted(
                  MAX_BYTES,
                  MAX_FILES,
                  bytes,
                  count,
                  spec.code().map(code -> " " + Sizes.largestParts(code)).orElse("")));
    }
    name = runName + "-code";
  }

  private Stream<CodeFile> all() {
    return Stream.concat(files.folder().values().stream(), files.singles().values().stream());
  }

  /** A file's name may have characters that a key may not. */
  private static String key(CodeFile file) {
    return Hashes.of(file.content()).substring(0, 24);
  }

  /** Returns the ConfigMap, or nothing if the spec has no files. */
  Stream<JsonObject> configMap() {
    JsonObject data = new JsonObject();
    all()
        .forEach(
            file ->
                data.addProperty(key(file), Base64.getEncoder().encodeToString(file.content())));
    return files.isEmpty()
        ? Stream.empty()
        : Stream.of(
            Json.of(
                "apiVersion",
                "v1",
                "kind",
                "ConfigMap",
                "metadata",
                Json.of("name", name),
                "immutable",
                true,
                "binaryData",
                data));
  }

  void mount(Volumes volumes) {
    if (!files.folder().isEmpty()) {
      List<JsonObject> items =
          files.folder().entrySet().stream()
              .map(
                  file ->
                      Json.of(
                          "key",
                          key(file.getValue()),
                          "path",
                          file.getKey(),
                          "mode",
                          file.getValue().executable() ? Integer.valueOf(0755) : null))
              .toList();
      volumes.mountConfigMap("launch-code", name, items, Map.of(Code.PATH, ""));
    }
    if (!files.singles().isEmpty()) {
      // Each is mounted by itself, so that it hides nothing else of its folder.
      Map<String, String> keys = new TreeMap<>();
      files.singles().forEach((path, file) -> keys.put(path, key(file)));
      volumes.mountConfigMap(
          "launch-files",
          name,
          keys.values().stream().distinct().map(key -> Json.of("key", key, "path", key)).toList(),
          keys);
    }
  }
}
