package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is sent for a spec.
 *
 * @param documents the ConfigMap of its single files, and the manifest's other documents
 * @param secrets the Secrets that we make, with their values
 * @param filesClaim the claim that holds its folders, or null if it has none
 * @param own see {@link #isOwn}
 * @param keptName whether the name is the manifest's own, so that another may be tried
 */
public record Rendering(
    Kind kind,
    String id,
    String namespace,
    String name,
    JsonObject workload,
    List<JsonObject> documents,
    List<JsonObject> secrets,
    boolean hasRanks,
    @Nullable SharedCode code,
    @Nullable String filesClaim,
    Set<JsonObject> own,
    boolean keptName,
    List<String> warnings) {
  /**
   * Returns what the workload owns alone, Secrets first since a pod may already wait for them.
   *
   * @param stored the workload as the server has it, or as it will be sent
   */
  public List<JsonObject> sideObjects(JsonObject stored) {
    return Stream.of(
            secrets.stream(),
            hasRanks ? MultiNode.service(stored).stream() : Stream.<JsonObject>empty(),
            documents.stream())
        .flatMap(objects -> objects)
        .toList();
  }

  /** Returns all that goes with the workload, its code too. */
  public List<JsonObject> allSideObjects() {
    return Stream.concat(
            sideObjects(workload).stream(),
            Stream.ofNullable(code)
                .flatMap(SharedCode::objects)
                .map(object -> Json.set(object, "metadata.namespace", namespace)))
        .toList();
  }

  /**
   * Returns whether this very container, volume or mount of the workload is Launch's own, and gives
   * the submitter no further rights. A manifest cannot imitate one.
   */
  public boolean isOwn(JsonObject part) {
    return own.contains(part);
  }

  @Override
  public String toString() {
    return kind.kind() + " " + namespace + "/" + name;
  }
}
