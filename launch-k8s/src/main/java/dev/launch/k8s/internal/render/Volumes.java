package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Mounts volumes in a pod's main container, fitting them in with the volumes that its manifest has.
 */
record Volumes(JsonObject pod, JsonObject main) {
  private static final String SHARED_MEMORY = "/dev/shm";

  /**
   * Returns the volume of a claim. It is the manifest's if that has one: the kubelet never starts a
   * pod that has two.
   */
  JsonObject claim(String claim, boolean readOnly) {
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
    return volume;
  }

  /**
   * Replaces the runtime's {@code /dev/shm} of 64 MB, which data loaders soon fill. A size resizes
   * the manifest's {@code emptyDir} if it has one there, since a sidecar may share it. With no
   * size, the manifest's choice stays, and otherwise only the pod's memory limits it.
   */
  void mountSharedMemory(@Nullable String size) {
    if (size == null
        && (mountAt(SHARED_MEMORY).isPresent()
            || mountAt("/dev").isPresent()
            || Json.isTrue(pod, "hostIPC"))) {
      return;
    }
    String present = mountAt(SHARED_MEMORY).map(mount -> Json.text(mount, "name")).orElse("");
    JsonObject volume =
        volumes()
            .filter(other -> Json.text(other, "name").equals(present) && other.has("emptyDir"))
            .findFirst()
            .orElseGet(() -> add(Json.of("name", "launch-shm")));
    volume.add("emptyDir", Json.of("medium", "Memory", "sizeLimit", size));
    mount(Json.text(volume, "name"), SHARED_MEMORY, false, "");
  }

  JsonObject add(JsonObject volume) {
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
  JsonObject mount(String volume, String path, boolean readOnly, String subPath) {
    Optional<JsonObject> replaced = mountAt(path);
    JsonArray mounts = Json.ensureArray(main, "volumeMounts");
    replaced.ifPresent(mounts::remove);
    JsonObject added = mountOf(volume, path, readOnly, subPath);
    mounts.add(added);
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
    return added;
  }

  /** An empty sub-path stands for the whole volume. */
  static JsonObject mountOf(String volume, String path, boolean readOnly, String subPath) {
    return Json.of(
        "name",
        volume,
        "mountPath",
        path,
        "readOnly",
        readOnly ? Boolean.TRUE : null,
        "subPath",
        subPath.isEmpty() ? null : subPath);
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
