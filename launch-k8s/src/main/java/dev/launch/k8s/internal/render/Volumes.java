package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.launch.internal.util.Hashes;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Mounts volumes in a pod's main container, fitting them in with the volumes that its manifest has.
 */
record Volumes(JsonObject pod, JsonObject main) {
  private static final String SHARED_MEMORY = "/dev/shm";

  /**
   * Uses the manifest's volume for the claim if it has one: the kubelet never starts a pod that has
   * two.
   */
  void mountClaim(String claim, String path, boolean readOnly) {
    JsonObject volume =
        volumes()
            .filter(other -> Json.text(other, "persistentVolumeClaim.claimName").equals(claim))
            .findFirst()
            .orElseGet(
                () ->
                    add(
                        Json.of(
                            "name",
                            "claim-" + Hashes.of(claim, 10),
                            "persistentVolumeClaim",
                            Json.of("claimName", claim))));
    if (!readOnly && Json.isTrue(volume, "persistentVolumeClaim.readOnly")) {
      // The manifest's own mounts stay as they were meant.
      Json.object(volume, "persistentVolumeClaim").remove("readOnly");
      usesOf(Json.text(volume, "name"), "volumeMounts")
          .forEach(mount -> mount.addProperty("readOnly", true));
    }
    mount(Json.text(volume, "name"), path, readOnly);
  }

  /** Resizes the manifest's {@code emptyDir} if it has one there, since a sidecar may share it. */
  void mountSharedMemory(String size) {
    String present = mountAt(SHARED_MEMORY).map(mount -> Json.text(mount, "name")).orElse("");
    JsonObject volume =
        volumes()
            .filter(other -> Json.text(other, "name").equals(present) && other.has("emptyDir"))
            .findFirst()
            .orElseGet(() -> add(Json.of("name", "launch-shm")));
    volume.add("emptyDir", Json.of("medium", "Memory", "sizeLimit", size));
    mount(Json.text(volume, "name"), SHARED_MEMORY, false);
  }

  /**
   * Mounts a ConfigMap's items at each path: the one of the given name, or all for an empty name.
   */
  void mountConfigMap(
      String volume, String configMap, List<JsonObject> items, Map<String, String> subPaths) {
    add(Json.of("name", volume, "configMap", Json.of("name", configMap, "items", items)));
    subPaths.forEach(
        (path, subPath) -> {
          mount(volume, path, true);
          if (!subPath.isEmpty()) {
            mountAt(path).orElseThrow().addProperty("subPath", subPath);
          }
        });
  }

  private JsonObject add(JsonObject volume) {
    Json.ensureArray(pod, "volumes")
        .asList()
        .removeIf(other -> Json.text(other, "name").equals(Json.text(volume, "name")));
    Json.ensureArray(pod, "volumes").add(volume);
    return volume;
  }

  /**
   * Replaces what is mounted at the path. A volume that nothing uses then goes too, since a pod
   * waits even for an unused claim.
   */
  private void mount(String volume, String path, boolean readOnly) {
    Optional<JsonObject> replaced = mountAt(path);
    JsonArray mounts = Json.ensureArray(main, "volumeMounts");
    replaced.ifPresent(mounts::remove);
    mounts.add(
        Json.of("name", volume, "mountPath", path, "readOnly", readOnly ? Boolean.TRUE : null));
    replaced
        .map(mount -> Json.text(mount, "name"))
        .filter(
            old ->
                Stream.concat(usesOf(old, "volumeMounts"), usesOf(old, "volumeDevices"))
                    .findAny()
                    .isEmpty())
        .ifPresent(
            old ->
                Json.ensureArray(pod, "volumes")
                    .asList()
                    .removeIf(other -> Json.text(other, "name").equals(old)));
  }

  private Optional<JsonObject> mountAt(String path) {
    return Json.objects(main, "volumeMounts").stream()
        .filter(mount -> folders(Json.text(mount, "mountPath")).equals(folders(path)))
        .findFirst();
  }

  private static List<String> folders(String path) {
    return Stream.of(path.split("/")).filter(folder -> !folder.isEmpty()).toList();
  }

  private Stream<JsonObject> volumes() {
    return Json.objects(pod, "volumes").stream();
  }

  private Stream<JsonObject> usesOf(String volume, String list) {
    return Stream.of("initContainers", "containers")
        .flatMap(containers -> Json.objects(pod, containers).stream())
        .flatMap(container -> Json.objects(container, list).stream())
        .filter(use -> Json.text(use, "name").equals(volume));
  }
}
