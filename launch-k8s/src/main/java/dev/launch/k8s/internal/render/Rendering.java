package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.kind.Kind;
import java.util.List;
import java.util.stream.Stream;

/**
 * What is sent for a spec.
 *
 * @param secrets the Secrets that we make, with their values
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
    boolean keptName,
    List<String> warnings) {
  /** Returns what the workload owns, Secrets first since a pod may already wait for them. */
  public List<JsonObject> sideObjects() {
    return Stream.concat(secrets.stream(), documents.stream()).toList();
  }

  @Override
  public String toString() {
    return kind.kind() + " " + namespace + "/" + name;
  }
}
