package dev.launch.k8s.internal.resources;

import com.google.gson.JsonObject;
import dev.launch.internal.spec.SpecResources;
import dev.launch.k8s.internal.json.Json;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Counts the devices that a pod gets through {@code resourceClaims}. Only a template among the
 * manifest's own documents can be counted without asking the cluster.
 */
final class DeviceClaims {
  private DeviceClaims() {}

  static Map<String, BigDecimal> of(JsonObject podSpec, List<JsonObject> documents) {
    Map<String, BigDecimal> devices = new HashMap<>();
    for (JsonObject claim : Json.objects(podSpec, "resourceClaims")) {
      List<JsonObject> requests =
          documents.stream()
              .filter(
                  document ->
                      Json.text(document, "kind").equals("ResourceClaimTemplate")
                          && Json.text(document, "metadata.name")
                              .equals(Json.text(claim, "resourceClaimTemplateName")))
              .findAny()
              .map(template -> Json.objects(template, "spec.spec.devices.requests"))
              .orElse(List.of(new JsonObject()));
      for (JsonObject request : requests) {
        JsonObject exactly = request.has("exactly") ? Json.object(request, "exactly") : request;
        devices.merge(
            resourceOf(exactly),
            BigDecimal.valueOf(Json.number(exactly, "count", 1)),
            BigDecimal::add);
      }
    }
    return devices;
  }

  /**
   * The drivers call the class {@code gpu.nvidia.com} where the resource is {@code nvidia.com/gpu}.
   */
  private static String resourceOf(JsonObject request) {
    String deviceClass = Json.text(request, "deviceClassName");
    return deviceClass.startsWith("gpu.") && !Json.text(request, "allocationMode").equals("All")
        ? deviceClass.substring("gpu.".length()) + "/gpu"
        : SpecResources.UNCOUNTED_CLAIMS;
  }
}
