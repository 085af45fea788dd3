package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.internal.files.RunFolders.Folder;
import dev.launch.internal.spec.Quantities;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How a run's output folder is reached without the run. Its JSON is an annotation of the workload,
 * and so a stored format.
 *
 * @param id whose folder it is
 * @param path where the run sees the folder
 * @param subPath where the folder lies on the claim
 * @param labels the spec's own, by which a NetworkPolicy may select the run
 * @param pod what a pod needs in order to be admitted as the run's are, and to read their files
 * @param container the same for its container
 */
public record FilesAccess(
    String id,
    String path,
    String claim,
    String subPath,
    JsonObject labels,
    JsonObject pod,
    JsonObject container) {
  public static final String CONTAINER = "files";
  public static final String MOUNT = "/launch/files";

  private static final Set<String> POD_FIELDS =
      Set.of(
          "securityContext",
          "hostUsers",
          "runtimeClassName",
          "serviceAccountName",
          "imagePullSecrets",
          "tolerations",
          "nodeSelector");

  /** A quota may demand amounts, but the run's own would keep this pod waiting for a large node. */
  private static final Map<String, Map<String, String>> MOST =
      Map.of(
          "requests", Map.of("cpu", "100m", "memory", "64Mi", "ephemeral-storage", "64Mi"),
          "limits", Map.of("cpu", "2", "memory", "512Mi", "ephemeral-storage", "1Gi"));

  static FilesAccess of(
      Folder folder, String subPath, Volumes run, Map<String, String> labels, Helpers helpers) {
    JsonObject pod = run.pod().deepCopy();
    pod.keySet().retainAll(POD_FIELDS);
    Json.object(pod, "nodeSelector").keySet().retainAll(Set.of("kubernetes.io/arch"));
    JsonObject own = new JsonObject();
    labels.forEach(own::addProperty);
    own.keySet().removeIf(key -> key.startsWith("kueue.x-k8s.io/"));
    JsonObject container = Preparation.like(run.main(), helpers.image());
    // A request that is left out would become the limit.
    Json.object(container, "resources.limits")
        .asMap()
        .forEach(Json.object(container, "resources.requests").asMap()::putIfAbsent);
    return new FilesAccess(
        folder.id(), folder.path(), helpers.filesClaim(), subPath, own, pod, container);
  }

  private static void cap(JsonObject amounts, Map<String, String> most) {
    most.forEach(
        (resource, cap) -> {
          String amount = Json.text(amounts.get(resource), "");
          if (Quantities.isQuantity(amount)
              && Quantities.parse(amount).compareTo(Quantities.parse(cap)) > 0) {
            amounts.addProperty(resource, cap);
          }
        });
  }

  public static FilesAccess parse(String text) {
    JsonObject json = Json.parse(text);
    return new FilesAccess(
        Json.text(json, "id"),
        Json.text(json, "path"),
        Json.text(json, "claim"),
        Json.text(json, "subPath"),
        Json.object(json, "labels"),
        Json.object(json, "pod"),
        Json.object(json, "container"));
  }

  String toJson() {
    return Json.write(
        Json.of(
            "id",
            id,
            "path",
            path,
            "claim",
            claim,
            "subPath",
            subPath,
            "labels",
            labels,
            "pod",
            pod,
            "container",
            container));
  }

  /** Returns the value of {@link LabelKeys#FILES} on the pods that mount a claim. */
  public static String label(String claim) {
    return Hashes.of(claim, 20);
  }

  /**
   * Returns a Job whose pod mounts the folder and waits. The cluster ends and removes it at its
   * deadline. It has no owner label, so no monitor takes it for a run.
   *
   * @param node where it must run, or empty
   * @param isSmall false to ask for as much as the run, which a LimitRange is known to admit
   */
  public JsonObject job(String name, long deadlineSeconds, String node, boolean isSmall) {
    JsonObject main = container.deepCopy();
    if (isSmall) {
      MOST.forEach((part, most) -> cap(Json.object(main, "resources." + part), most));
    }
    main.addProperty("name", CONTAINER);
    main.add("command", Json.tree(List.of("sh", "-c", "trap exit TERM; sleep 99999999 & wait $!")));
    Json.ensureArray(main, "volumeMounts").add(Volumes.mountOf("files", MOUNT, false, subPath));
    JsonObject spec = pod.deepCopy();
    spec.addProperty("restartPolicy", "Never");
    spec.addProperty("automountServiceAccountToken", false);
    spec.addProperty("terminationGracePeriodSeconds", 1);
    if (!node.isEmpty()) {
      spec.addProperty("nodeName", node);
    }
    Json.ensureArray(spec, "containers").add(main);
    Json.ensureArray(spec, "volumes")
        .add(Json.of("name", "files", "persistentVolumeClaim", Json.of("claimName", claim)));
    JsonObject labels = this.labels.deepCopy();
    labels.addProperty(LabelKeys.FILES, label(claim));
    JsonObject job = Json.of("apiVersion", "batch/v1", "kind", "Job");
    job.add("metadata", Json.of("name", name, "labels", labels));
    Json.set(job, "spec.backoffLimit", 0);
    Json.set(job, "spec.activeDeadlineSeconds", deadlineSeconds);
    Json.set(job, "spec.ttlSecondsAfterFinished", 10);
    Json.set(job, "spec.template", Json.of("metadata", Json.of("labels", labels), "spec", spec));
    return job;
  }
}
