package dev.launch.k8s.internal.submit;

import com.google.gson.JsonObject;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.render.Rendering;
import dev.launch.k8s.internal.render.SharedCode;
import dev.launch.k8s.internal.tracking.Cluster;
import java.util.List;
import java.util.Set;

/**
 * Creates our Secrets and the manifest's other documents. The workload owns them, except those that
 * hold users' data.
 */
final class SideObjects {
  /** Every attempt must find these again, and their data outlives the run. */
  private static final Set<String> KEPT_KINDS = Set.of("PersistentVolumeClaim", "VolumeSnapshot");

  private final Cluster cluster;
  private final Api api;

  SideObjects(Cluster cluster) {
    this.cluster = cluster;
    api = cluster.api();
  }

  Resource resource(JsonObject object) {
    return cluster.discovery().require(Json.text(object, "apiVersion"), Json.text(object, "kind"));
  }

  /** Creates those that are missing. */
  void create(Rendering rendering, JsonObject workload, List<String> warnings) {
    String uid = Json.text(workload, "metadata.uid");
    JsonObject owner = Json.ownerReference(workload);
    for (JsonObject object : rendering.sideObjects(workload)) {
      if (KEPT_KINDS.contains(Json.text(object, "kind"))) {
        createIfAbsent(object, rendering.namespace(), warnings);
        continue;
      }
      Json.set(object, "metadata.ownerReferences", List.of(owner));
      String name = Json.text(object, "metadata.name");
      String subject = Json.text(object, "kind") + " " + name;
      String path = resource(object).path(rendering.namespace(), name);
      for (int tries = 1; ; tries++) {
        Reply created = api.create(resource(object).path(rendering.namespace()), object, false);
        warnings.addAll(created.warnings());
        Reply existing = created.ok() ? created : api.get(path);
        if (existing.ok() && Json.text(ownerOf(existing.body()), "uid").equals(uid)) {
          break;
        }
        if (!created.alreadyExists() || tries == 3) {
          throw created.failure("create " + subject);
        }
        if (existing.code() != 404) {
          JsonObject present = existing.orThrow("read " + subject);
          if (!isLeftOver(present, rendering.namespace())) {
            throw Failures.conflict(
                subject
                    + " exists and does not belong to run '"
                    + rendering.id()
                    + "'. It was left untouched");
          }
          api.delete(path, Json.text(present, "metadata.uid"), null).orThrow("replace " + subject);
        }
      }
    }
  }

  /** Stores the code that the workload names. An earlier submit may have chosen another place. */
  void storeCode(Rendering rendering, JsonObject workload) {
    SharedCode code = rendering.code();
    String holder = Json.annotation(workload, LabelKeys.CODE);
    if (code != null && code.fits(holder)) {
      new CodeStore(api, cluster.discovery(), rendering.namespace())
          .store(new SharedCode(holder, code.archive()), workload);
    }
  }

  private void createIfAbsent(JsonObject object, String namespace, List<String> warnings) {
    // Looks first, since a quota refuses a create before the name is found to be taken.
    if (!isKeptAndPresent(object, namespace)) {
      Reply created = api.create(resource(object).path(namespace), object, false);
      warnings.addAll(created.warnings());
      if (!created.alreadyExists()) {
        created.orThrow(
            "create " + Json.text(object, "kind") + " " + Json.text(object, "metadata.name"));
      }
    }
  }

  /** Returns whether the object is one that runs share, and can be used as the cluster has it. */
  boolean isKeptAndPresent(JsonObject object, String namespace) {
    if (!KEPT_KINDS.contains(Json.text(object, "kind"))) {
      return false;
    }
    String name = Json.text(object, "metadata.name");
    Reply existing = api.get(resource(object).path(namespace, name));
    if (Json.has(existing.body(), "metadata.deletionTimestamp")) {
      throw Failures.conflict(
          Json.text(object, "kind") + " " + name + " is being deleted, so no pod can use it");
    }
    return existing.ok();
  }

  private static JsonObject ownerOf(JsonObject object) {
    return Json.objects(object, "metadata.ownerReferences").stream()
        .findFirst()
        .orElseGet(JsonObject::new);
  }

  /** Whether it is of a deleted run of ours, and the garbage collector has just not come yet. */
  private boolean isLeftOver(JsonObject object, String namespace) {
    JsonObject owner = ownerOf(object);
    if (!Json.label(object, LabelKeys.OWNER).equals(cluster.owner())
        || Json.objects(object, "metadata.ownerReferences").size() != 1) {
      return false;
    }
    Reply reply = api.get(resource(owner).path(namespace, Json.text(owner, "name")));
    return reply.code() == 404
        || (reply.ok() && !Json.text(reply.body(), "metadata.uid").equals(Json.text(owner, "uid")));
  }
}
