package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.text.Shell;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.PrepareContainer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds a pod's {@link PrepareContainer}, which does all that must come before the program. A pod
 * for which there is nothing to do gets none.
 */
final class Preparation {
  /** What a quota may demand of every container. An init container needs no GPU. */
  static final Set<String> BASIC_RESOURCES = Set.of("cpu", "memory", "ephemeral-storage");

  private final Set<String> tools = new LinkedHashSet<>();
  private final List<String> steps = new ArrayList<>();
  private final List<JsonObject> mounts = new ArrayList<>();

  /** Names programs that the image must have. */
  void needs(String... programs) {
    tools.addAll(List.of(programs));
  }

  /** Adds a step for a POSIX shell. If it fails, so does the pod. */
  void run(String script) {
    steps.add(script);
  }

  /** Adds a condition, without which the run fails with this message. */
  void require(String condition, String message) {
    String text = Shell.word(message.replaceAll("\\p{Cntrl}", " "));
    run(
        "%s || { printf '%%s\\n' %s; exit %d; }"
            .formatted(condition, text, PrepareContainer.REFUSED));
  }

  JsonObject mount(String volume, String path, boolean readOnly, String subPath) {
    JsonObject mount = Volumes.mountOf(volume, path, readOnly, subPath);
    mounts.add(mount);
    return mount;
  }

  /**
   * Adds the container last, so that the manifest's own may set up a volume or the network first.
   * It has the main container's rights and resources, so what admits that admits this too.
   *
   * @return the container, or null if there is nothing to do
   */
  @Nullable JsonObject addTo(JsonObject pod, JsonObject main, @Nullable String helperImage) {
    if (Stream.of("initContainers", "containers")
        .flatMap(list -> Json.objects(pod, list).stream())
        .anyMatch(container -> Json.text(container, "name").equals(PrepareContainer.NAME))) {
      throw Failures.invalid("The container name " + PrepareContainer.NAME + " is Launch's own");
    }
    if (steps.isEmpty()) {
      return null;
    }
    JsonObject container = like(main, helperImage);
    container.addProperty("name", PrepareContainer.NAME);
    container.add("command", Json.tree(List.of("sh", "-ec", Placeholders.literal(script()))));
    container.addProperty("terminationMessagePolicy", "FallbackToLogsOnError");
    mounts.forEach(Json.ensureArray(container, "volumeMounts")::add);
    Json.ensureArray(pod, "initContainers").add(container);
    return container;
  }

  private String script() {
    String check = tools.isEmpty() ? "" : PrepareContainer.requireTools(tools) + "\n";
    return check + String.join("\n", steps);
  }

  /** Returns a container with the image, the rights and the basic resources of another. */
  static JsonObject like(JsonObject main, @Nullable String helperImage) {
    JsonObject resources = new JsonObject();
    for (String part : List.of("requests", "limits")) {
      JsonObject amounts = Json.object(main, "resources." + part).deepCopy();
      amounts.keySet().retainAll(BASIC_RESOURCES);
      resources.add(part, amounts);
    }
    return Json.of(
            "image",
            helperImage != null ? helperImage : Json.text(main, "image"),
            "imagePullPolicy",
            helperImage != null ? null : Json.at(main, "imagePullPolicy"),
            "workingDir",
            "/",
            "securityContext",
            Json.at(main, "securityContext"),
            "resources",
            resources)
        .deepCopy();
  }
}
