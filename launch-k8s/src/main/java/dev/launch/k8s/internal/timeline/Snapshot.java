package dev.launch.k8s.internal.timeline;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.RunaiAdapter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One namespace's objects, listed once each and joined by their owner references. */
public final class Snapshot {
  /** What schedulers and queues keep beside a workload of any kind. */
  private static final List<List<String>> SCHEDULING_OBJECTS =
      List.of(
          List.of("scheduling.volcano.sh/v1beta1", "PodGroup"),
          List.of("scheduling.x-k8s.io/v1alpha1", "PodGroup"),
          List.of("scheduling.run.ai/v2alpha2", "PodGroup"),
          List.of("scheduling.run.ai/v1", "PodGroup"),
          List.of("kueue.x-k8s.io/v1beta2", "Workload"),
          List.of("kueue.x-k8s.io/v1beta1", "Workload"));

  private static final int MAX_EVENT_LISTS = 16;

  private final Api api;
  private final Discovery discovery;
  private final String namespace;
  private final Set<String> installed;
  private final Map<String, JsonObject> byUid = new LinkedHashMap<>();
  private final Map<String, List<JsonObject>> lists = new HashMap<>();
  private final Map<String, List<JsonObject>> links = new HashMap<>();
  private final Map<String, List<JsonObject>> eventsBySelector = new HashMap<>();
  private final List<String> problems = new ArrayList<>();

  public Snapshot(Api api, Discovery discovery, String namespace) {
    this.api = api;
    this.discovery = discovery;
    this.namespace = namespace;
    installed = new HashSet<>(discovery.apiVersions());
    installed.add("v1");
  }

  public List<String> problems() {
    return problems;
  }

  public boolean isInstalled(String apiVersion, String kind) {
    return installed.contains(apiVersion) && discovery.find(apiVersion, kind) != null;
  }

  /** Lists a kind, once. What cannot be listed costs only itself. */
  public List<JsonObject> load(String apiVersion, String kind) {
    String key = key(apiVersion, kind);
    if (!lists.containsKey(key) && isInstalled(apiVersion, kind)) {
      List<JsonObject> objects = list(apiVersion, kind, Map.of());
      objects.forEach(object -> add(apiVersion, kind, object));
      lists.put(key, objects);
    }
    return lists.getOrDefault(key, List.of());
  }

  private static String key(String apiVersion, String kind) {
    return apiVersion.replaceFirst("/.*", "") + " " + kind;
  }

  private List<JsonObject> list(String apiVersion, String kind, Map<String, String> selectors) {
    try {
      return api.list(discovery.require(apiVersion, kind), namespace, selectors, Snapshot::shrink);
    } catch (LaunchException e) {
      if (e.reason() != LaunchException.Reason.FORBIDDEN
          && e.reason() != LaunchException.Reason.INVALID) {
        throw e;
      }
      problems.add(String.valueOf(e.getMessage()));
      return List.of();
    }
  }

  public void loadRelatives(boolean withChildJobs) {
    if (withChildJobs) {
      Kinds.children().forEach(kind -> load(kind.apiVersion(), kind.kind()));
    }
    SCHEDULING_OBJECTS.forEach(kind -> load(kind.get(0), kind.get(1)));
  }

  private static JsonObject shrink(JsonObject object) {
    Json.object(object, "metadata").remove("managedFields");
    Json.object(object, "spec")
        .keySet()
        .retainAll(Set.of("name", "volumes", "nodeName", "suspend", "shutdown"));
    Json.object(object, "status").remove("nodes");
    return object;
  }

  void add(String apiVersion, String kind, JsonObject object) {
    object.addProperty("apiVersion", apiVersion);
    object.addProperty("kind", kind);
    if (kind.equals("Event")) {
      link(
          "about "
              + Json.text(object, "involvedObject.kind")
              + " "
              + Json.text(object, "involvedObject.name"),
          object);
      return;
    }
    byUid.put(uid(object), object);
    link("named " + kind + " " + Json.text(object, "metadata.name"), object);
    Json.objects(object, "metadata.ownerReferences")
        .forEach(owner -> link("owned " + Json.text(owner, "uid"), object));
    for (String label : List.of("release", "job-name", "training.kubeflow.org/job-name")) {
      if (!Json.label(object, label).isEmpty() && (kind.equals("Pod") || kind.equals("PodGroup"))) {
        link("released " + Json.label(object, label), object);
      }
    }
  }

  private void link(String key, JsonObject object) {
    links.computeIfAbsent(key, unused -> new ArrayList<>()).add(object);
  }

  private List<JsonObject> linked(String key) {
    return links.getOrDefault(key, List.of());
  }

  public static String uid(JsonObject object) {
    return Json.text(object, "metadata.uid");
  }

  /**
   * Returns the Events about one object. A busy namespace has tens of thousands, so unless they are
   * loaded already it asks for only these. After many objects, one list of all is cheaper.
   */
  List<JsonObject> events(String kind, String name) {
    if (name.isEmpty()) {
      return List.of();
    }
    if (lists.containsKey(key("v1", "Event")) || eventsBySelector.size() >= MAX_EVENT_LISTS) {
      load("v1", "Event");
      return linked("about " + kind + " " + name);
    }
    String fields =
        "involvedObject.kind="
            + kind
            + ",involvedObject.name="
            + name.replaceAll("[\\\\,=]", "\\\\$0");
    return eventsBySelector.computeIfAbsent(
        fields, selector -> list("v1", "Event", Map.of("fieldSelector", selector)));
  }

  /** Returns the workload and all that belongs to it, parents first. */
  public List<JsonObject> family(JsonObject workload, List<JsonObject> knownPods) {
    Map<String, JsonObject> family = new LinkedHashMap<>();
    Deque<JsonObject> next = new ArrayDeque<>(List.of(workload));
    next.addAll(knownPods);
    RunaiAdapter.childName(workload)
        .ifPresent(
            child -> {
              RunaiAdapter.NAMESAKES.forEach(
                  kind -> next.addAll(linked("named " + kind.kind() + " " + child)));
              next.addAll(linked("released " + child));
            });
    while (!next.isEmpty()) {
      JsonObject member = next.remove();
      if (family.putIfAbsent(uid(member), member) == null) {
        next.addAll(linked("owned " + uid(member)));
        for (String annotation : List.of("pod-group-name", "scheduling.k8s.io/group-name")) {
          next.addAll(linked("named PodGroup " + Json.annotation(member, annotation)));
        }
      }
    }
    return List.copyOf(family.values());
  }
}
