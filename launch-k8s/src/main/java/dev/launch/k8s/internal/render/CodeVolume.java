package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.internal.code.SpecFiles;
import dev.launch.internal.code.Tarball;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.os.FilePaths;
import dev.launch.internal.text.Hashes;
import dev.launch.internal.text.Shell;
import dev.launch.k8s.internal.json.Json;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries a spec's code and single files to its pods. The code is unpacked into an {@code
 * emptyDir}. The single files have a ConfigMap of the run's own, so that trials with a file each
 * still share their code.
 */
final class CodeVolume {
  private static final String FILES_KEY = "files";
  private static final String PACKED = "/launch/packed";
  private static final String UNPACKED = "/launch/code";

  private final RunSpec spec;
  private final @Nullable SharedCode code;
  private final String name;

  /** The ConfigMap's data. */
  private final Map<String, byte[]> data = new TreeMap<>();

  /** The key of each file that is mounted by itself, by its path. */
  private final Map<String, String> mounted = new TreeMap<>();

  CodeVolume(RunSpec spec, @Nullable SharedCode code, String runName) {
    this.spec = spec;
    this.code = code;
    name = runName + "-code";
    SpecFiles files = SpecFiles.of(spec);
    files
        .mounted()
        .forEach(
            (path, content) -> {
              // A file's name may have characters that a key may not.
              String key = Hashes.of(content).substring(0, 24);
              mounted.put(path, key);
              data.put(key, content);
            });
    if (!files.inCode().isEmpty()) {
      Tarball tarball = new Tarball(SharedCode.PART_BYTES);
      files.inCode().forEach((path, content) -> tarball.add(path, content, false));
      data.put(FILES_KEY, tarball.finish());
    }
    if (data.values().stream().mapToLong(bytes -> bytes.length).sum() > SharedCode.PART_BYTES
        || mounted.size() > 1000) {
      throw Failures.invalid(
          "Single files travel in a ConfigMap, with a limit of 1,000,000 bytes and 1,000 files. Send more as code");
    }
  }

  /** Returns the ConfigMap, or nothing if the spec has no single files. */
  Stream<JsonObject> configMap() {
    JsonObject encoded = new JsonObject();
    data.forEach(
        (key, bytes) -> encoded.addProperty(key, Base64.getEncoder().encodeToString(bytes)));
    return data.isEmpty() ? Stream.empty() : Stream.of(SharedCode.configMap(name, encoded));
  }

  void mount(Volumes volumes, Preparation preparation) {
    if (code != null) {
      if (spec.mounts().containsKey(Code.PATH)) {
        throw Failures.invalid(
            "The code is at " + Code.PATH + ", so no claim can be mounted there");
      }
      Json.setIfAbsent(volumes.main(), "workingDir", Code.PATH);
      unpack(code, volumes, preparation);
    }
    if (!mounted.isEmpty()) {
      // Each is mounted by itself, so that it hides nothing else of its folder.
      volumes.add(
          Json.of(
              "name", "launch-files", "configMap", items(mounted.values().stream().distinct())));
      mounted.forEach((path, key) -> volumes.mount("launch-files", path, true, key));
    }
  }

  private void unpack(SharedCode code, Volumes volumes, Preparation preparation) {
    List<JsonObject> sources = new ArrayList<>();
    code.partNames().forEach(part -> sources.add(Json.of("configMap", Json.of("name", part))));
    if (data.containsKey(FILES_KEY)) {
      sources.add(Json.of("configMap", items(Stream.of(FILES_KEY))));
    }
    volumes.add(Json.of("name", "launch-packed", "projected", Json.of("sources", sources)));
    volumes.add(Json.of("name", "launch-code", "emptyDir", new JsonObject()));
    volumes.mount("launch-code", Code.PATH, false, "");
    preparation.mount("launch-packed", PACKED, true, "");
    preparation.mount("launch-code", UNPACKED, false, "");
    preparation.needs("cat", "tar", "gzip");
    // Any user may write, since the program may not run as the user who unpacks it.
    preparation.run("umask 0; cat " + PACKED + "/part-* | tar -xzof - -C " + UNPACKED);
    if (data.containsKey(FILES_KEY)) {
      preparation.run("tar -xzof " + PACKED + "/" + FILES_KEY + " -C " + UNPACKED);
    }
  }

  /** Makes the folders that lead to mounts within the code. The runtime would make them as root. */
  void makeMountPoints(JsonObject main, Preparation preparation) {
    for (JsonObject mount : Json.objects(main, "volumeMounts")) {
      String parent = FilePaths.absolute(Json.text(mount, "mountPath"), "..");
      if (code != null && parent.startsWith(Code.PATH + "/")) {
        preparation.needs("mkdir");
        preparation.run("mkdir -p " + Shell.word(UNPACKED + parent.substring(Code.PATH.length())));
      }
    }
  }

  private JsonObject items(Stream<String> keys) {
    return Json.of(
        "name", name, "items", keys.map(key -> Json.of("key", key, "path", key)).toList());
  }
}
