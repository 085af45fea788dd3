package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.KindCatalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A manifest's one workload, and the documents that go with it. */
record Documents(JsonObject workload, List<JsonObject> others) {
  private static final Set<String> BUILT_IN_GROUPS =
      Set.of(
          "",
          "apps",
          "batch",
          "policy",
          "autoscaling",
          "networking.k8s.io",
          "rbac.authorization.k8s.io",
          "scheduling.k8s.io",
          "storage.k8s.io",
          "apiextensions.k8s.io",
          "resource.k8s.io");
  private static final List<String> SERVER_METADATA =
      List.of(
          "uid",
          "resourceVersion",
          "creationTimestamp",
          "generation",
          "managedFields",
          "selfLink",
          "deletionTimestamp",
          "deletionGracePeriodSeconds");
  private static final Set<String> GENERATED_LABELS =
      Set.of("controller-uid", "job-name", LabelKeys.JOB_UID, "batch.kubernetes.io/job-name");

  static Documents of(@Nullable String manifest, KindCatalog kinds) {
    if (manifest == null) {
      JsonObject job =
          Json.of(
              "apiVersion",
              Kinds.DEFAULT.apiVersion(),
              "kind",
              Kinds.DEFAULT.kind(),
              "metadata",
              new JsonObject());
      return new Documents(Json.set(job, "spec.template", new JsonObject()), List.of());
    }
    List<JsonObject> all = ManifestParser.parse(manifest);
    if (all.isEmpty()) {
      throw Failures.invalid("The manifest is empty");
    }
    for (JsonObject document : all) {
      if (Json.text(document, "apiVersion").isEmpty() || Json.text(document, "kind").isEmpty()) {
        throw Failures.invalid(
            "Document "
                + (all.indexOf(document) + 1)
                + " of the manifest needs both apiVersion and kind");
      }
      dropServerFields(document);
    }
    List<JsonObject> workloads =
        all.stream()
            .filter(
                document ->
                    kinds.known(Json.text(document, "apiVersion"), Json.text(document, "kind"))
                        != null)
            .toList();
    if (workloads.isEmpty()) {
      workloads =
          all.stream()
              .filter(
                  document -> !BUILT_IN_GROUPS.contains(group(Json.text(document, "apiVersion"))))
              .toList();
    }
    if (workloads.isEmpty()) {
      throw Failures.invalid(
          describe(all)
              + " is no workload: a run is a Job (batch/v1) or a custom resource that runs to an end");
    }
    if (workloads.size() > 1) {
      throw Failures.invalid("A run has one workload, but the manifest has " + describe(workloads));
    }
    List<JsonObject> others = new ArrayList<>(all);
    others.remove(workloads.get(0));
    return new Documents(workloads.get(0), others);
  }

  private static String group(String apiVersion) {
    return apiVersion.substring(0, Math.max(0, apiVersion.lastIndexOf('/')));
  }

  private static String describe(List<JsonObject> documents) {
    return documents.stream()
        .limit(10)
        .map(
            document ->
                Json.text(document, "kind") + " (" + Json.text(document, "apiVersion") + ")")
        .collect(Collectors.joining(", "));
  }

  /** Makes a file saved with {@code kubectl get -o yaml} fit to be created again. */
  private static void dropServerFields(JsonObject document) {
    JsonObject metadata = Json.ensure(document, "metadata");
    if (metadata.has("uid")) {
      metadata.remove("ownerReferences");
      metadata.remove("finalizers");
      if (Json.text(document, "kind").equals("Service")
          && !Json.text(document, "spec.clusterIP").equals("None")) {
        List.of("clusterIP", "clusterIPs").forEach(Json.object(document, "spec")::remove);
      }
    }
    document.remove("status");
    SERVER_METADATA.forEach(metadata::remove);
    Json.object(metadata, "annotations").remove("kubectl.kubernetes.io/last-applied-configuration");
    dropOwnKeys(document);
    if (Json.object(document, "spec.selector.matchLabels").keySet().stream()
            .anyMatch(key -> key.endsWith("controller-uid"))
        && !Json.isTrue(document, "spec.manualSelector")) {
      Json.object(document, "spec").remove("selector");
      Json.object(metadata, "labels").keySet().removeAll(GENERATED_LABELS);
      Json.object(document, "spec.template.metadata.labels").keySet().removeAll(GENERATED_LABELS);
    }
  }

  private static void dropOwnKeys(JsonElement json) {
    if (json instanceof JsonArray array) {
      array.forEach(Documents::dropOwnKeys);
    } else if (json instanceof JsonObject object) {
      Json.object(object, "labels").keySet().removeIf(key -> key.startsWith(LabelKeys.PREFIX));
      Json.object(object, "annotations").keySet().removeIf(key -> key.startsWith(LabelKeys.PREFIX));
      object.asMap().values().forEach(Documents::dropOwnKeys);
    }
  }
}
