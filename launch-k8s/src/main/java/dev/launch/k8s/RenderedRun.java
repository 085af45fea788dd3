package dev.launch.k8s;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.render.Rendering;
import dev.launch.k8s.internal.render.RunSecrets;
import java.util.List;
import java.util.stream.Stream;

/** The objects that a spec becomes. The values of Secrets are blanked. Immutable. */
public final class RenderedRun {
  final Rendering rendering;
  final String runnersNamespace;
  private final List<String> warnings;

  RenderedRun(Rendering rendering, String runnersNamespace, List<String> warnings) {
    this.rendering = rendering;
    this.runnersNamespace = runnersNamespace;
    this.warnings = warnings.stream().distinct().toList();
  }

  public String id() {
    return rendering.id();
  }

  public String apiVersion() {
    return rendering.kind().apiVersion();
  }

  public String kind() {
    return rendering.kind().kind();
  }

  public String namespace() {
    return rendering.namespace();
  }

  public String name() {
    return rendering.name();
  }

  /** Returns a copy of the workload. */
  public JsonObject workload() {
    return rendering.workload().deepCopy();
  }

  /**
   * Returns copies of the objects that go with the workload. It will own all but claims and volume
   * snapshots, and shares those of its code with other runs.
   */
  public List<JsonObject> sideObjects() {
    return rendering.allSideObjects().stream()
        .map(object -> RunSecrets.redact(object.deepCopy()))
        .toList();
  }

  /** Returns our warnings, and after a dry run the API server's too. */
  public List<String> warnings() {
    return warnings;
  }

  /** Returns the workload as JSON, or with side objects, a {@code List} that starts with it. */
  public String toJson() {
    List<JsonObject> all = Stream.concat(Stream.of(workload()), sideObjects().stream()).toList();
    return Json.pretty(
        all.size() == 1 ? all.get(0) : Json.of("apiVersion", "v1", "kind", "List", "items", all));
  }

  @Override
  public String toString() {
    return rendering.toString();
  }
}
