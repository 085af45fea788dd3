package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.internal.code.CodeArchives.Archive;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.json.Json;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compressed code, as the ConfigMaps that all its runs in a namespace share. The <i>parts</i> hold
 * the bytes. An empty <i>holder</i> owns them, and the runs own that, since each change of an
 * object's owners writes the whole object anew.
 *
 * @param name the holder's
 */
public record SharedCode(String name, Archive archive) {
  private static final String PREFIX = "launch-code-";

  /** A ConfigMap takes 1 MiB: https://kubernetes.io/docs/concepts/configuration/configmap/ */
  static final int PART_BYTES = 1_000_000;

  static SharedCode of(Archive archive) {
    return new SharedCode(PREFIX + archive.hash().substring(0, 24), archive);
  }

  static boolean isName(String name) {
    return name.matches(PREFIX + "\\p{XDigit}{24}(-.*)?");
  }

  /** Returns a copy that only one run has. */
  SharedCode onlyFor(String runName) {
    return new SharedCode(name + "-" + Hashes.of(runName, 10), archive);
  }

  /** Returns whether a holder's name is for these very bytes. */
  public boolean fits(String holder) {
    return holder.startsWith(of(archive).name());
  }

  public List<String> partNames() {
    return IntStream.range(0, (archive.bytes().length + PART_BYTES - 1) / PART_BYTES)
        .mapToObj(index -> name + "-" + key(index))
        .toList();
  }

  /** Returns the name of a part's file. A shell sorts them into their order. */
  private static String key(int index) {
    return (index < 10 ? "part-0" : "part-") + index;
  }

  public JsonObject part(int index) {
    byte[] all = archive.bytes();
    byte[] bytes =
        Arrays.copyOfRange(all, index * PART_BYTES, Math.min(all.length, (index + 1) * PART_BYTES));
    return configMap(
        partNames().get(index), Json.of(key(index), Base64.getEncoder().encodeToString(bytes)));
  }

  /** Returns the holder, and then the parts. */
  Stream<JsonObject> objects() {
    return Stream.concat(
        Stream.of(configMap(name, new JsonObject())),
        IntStream.range(0, partNames().size()).mapToObj(this::part));
  }

  public static JsonObject configMap(String name, JsonObject binaryData) {
    return Json.of(
        "apiVersion",
        "v1",
        "kind",
        "ConfigMap",
        "metadata",
        Json.of("name", name),
        "immutable",
        true,
        "binaryData",
        binaryData);
  }
}
