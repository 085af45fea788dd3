package dev.launch.k8s;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Cuts recorded watch events down to what is worth keeping in a fixture. */
public final class Traces {
  /** Keys that no rule reads, at any depth. */
  private static final Set<String> BULK =
      Set.of(
          "managedFields",
          "template",
          "podSets",
          "volumes",
          "volumeMounts",
          "tolerations",
          "env",
          "command",
          "args",
          "securityContext",
          "podIP",
          "podIPs",
          "hostIP",
          "hostIPs",
          "containerID",
          "imageID",
          "allocatedResources",
          "requests",
          "user",
          "lastProbeTime",
          "lastUpdateTime",
          "observedGeneration",
          "finalizers",
          "resourceVersion",
          "namespace",
          "dnsPolicy",
          "dnsConfig",
          "enableServiceLinks",
          "preemptionPolicy",
          "priority",
          "serviceAccount",
          "serviceAccountName",
          "schedulerName",
          "imagePullPolicy",
          "terminationMessagePath",
          "terminationMessagePolicy",
          "qosClass",
          "ports",
          "source",
          "reportingComponent",
          "reportingInstance",
          "admission",
          "rayClusterSpec",
          "rayClusterStatus",
          "readinessProbe",
          "livenessProbe",
          "started",
          "hostname",
          "subdomain",
          "automountServiceAccountToken",
          "templates",
          "nodes");

  private Traces() {}

  /** Returns a line for each event that still tells something new. */
  public static List<String> trim(List<JsonObject> events) {
    Map<String, String> last = new HashMap<>();
    List<String> lines = new ArrayList<>();
    for (JsonObject event : events) {
      JsonObject object = Json.object(event, "object");
      boolean isEvent = Json.text(object, "kind").equals("Event");
      if (isEvent && !Json.text(object, "type").equals("Warning")) {
        continue;
      }
      removeBulk(object);
      if (Json.text(object, "kind").equals("Pod")) {
        Json.object(object, "metadata").remove("ownerReferences");
        Stream.of("metadata.labels", "metadata.annotations")
            .forEach(
                path ->
                    Json.object(object, path)
                        .keySet()
                        .removeIf(
                            key ->
                                !key.matches(
                                    "launch.dev/.*|kubectl.*|.*/(replica-type|job-role|managed)")));
        Json.ensureArray(Json.ensure(object, "status"), "conditions")
            .asList()
            .removeIf(
                condition ->
                    Json.text(condition, "type").matches("Initialized|PodReadyToStartContainers"));
      }
      String state = Json.text(event, "type").equals("DELETED") + object.toString();
      if (!state.equals(last.put(Json.text(object, "metadata.uid"), state))) {
        lines.add(Json.write(event));
      }
    }
    return lines;
  }

  private static void removeBulk(JsonElement json) {
    if (json instanceof JsonObject object) {
      object.keySet().removeAll(BULK);
      object.asMap().values().forEach(Traces::removeBulk);
    } else if (json instanceof JsonArray array) {
      array.forEach(Traces::removeBulk);
    }
  }
}
