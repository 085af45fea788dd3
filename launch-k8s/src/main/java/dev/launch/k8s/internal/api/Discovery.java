package dev.launch.k8s.internal.api;

import com.google.gson.JsonObject;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.json.Json;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the resource behind a kind. Only hits are remembered, since a CRD may be added later. */
public final class Discovery {
  public record Found(Resource resource, boolean namespaced) {}

  private final Api api;
  private final Map<String, Found> found = new ConcurrentHashMap<>();

  public Discovery(Api api) {
    this.api = api;
    found.put("batch/v1 Job", new Found(Resource.JOBS, true));
    found.put("v1 Secret", new Found(Resource.SECRETS, true));
  }

  public @Nullable Found find(String apiVersion, String kind) {
    String key = apiVersion + " " + kind;
    if (!found.containsKey(key)) {
      Reply reply = api.get(Resource.root(apiVersion));
      if (reply.code() == 404) {
        return null;
      }
      for (JsonObject entry : Json.objects(reply.orThrow("look up " + key), "resources")) {
        String plural = Json.text(entry, "name");
        if (!plural.contains("/")) {
          found.put(
              apiVersion + " " + Json.text(entry, "kind"),
              new Found(new Resource(apiVersion, plural), Json.isTrue(entry, "namespaced")));
        }
      }
    }
    return found.get(key);
  }

  /** Returns the resource of a namespaced kind that must be installed. */
  public Resource require(String apiVersion, String kind) {
    Found result = find(apiVersion, kind);
    if (result == null) {
      throw Failures.invalid(kind + " (" + apiVersion + ") is not installed on this cluster");
    }
    if (!result.namespaced()) {
      throw Failures.invalid(kind + " has no namespace, so it cannot be part of a run");
    }
    return result.resource();
  }

  /** Returns every group and version that the server has. */
  public Set<String> apiVersions() {
    Set<String> versions = new HashSet<>();
    for (JsonObject group : Json.objects(api.get("/apis").orThrow("list API groups"), "groups")) {
      Json.objects(group, "versions")
          .forEach(version -> versions.add(Json.text(version, "groupVersion")));
    }
    return versions;
  }

  /** Returns Kueue's Workloads, or null where Kueue is not installed. */
  public @Nullable Resource kueueWorkloads() {
    for (String version : List.of("v1beta2", "v1beta1")) {
      Found result = find("kueue.x-k8s.io/" + version, "Workload");
      if (result != null) {
        return result.resource();
      }
    }
    return null;
  }
}
