package dev.launch.k8s.internal.submit;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.render.SharedCode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stores {@link SharedCode} in a namespace, and makes a workload one of its owners. Kubernetes then
 * deletes it with the last of them, with no JVM.
 */
record CodeStore(Api api, Discovery discovery, String namespace) {
  /**
   * The garbage collector reads every owner of an object whenever one of them goes. So runs beyond
   * this many own one of 64 extra ConfigMaps, which in turn own the holder.
   */
  private static final int MAX_OWNERS = 64;

  private static final int MAX_TRIES = 20;

  /** Is safe to repeat, and to race with other submits. */
  void store(SharedCode code, JsonObject workload) {
    JsonObject holder = join(code.name(), Json.ownerReference(workload), true);
    List<String> parts = code.partNames();
    for (int index = 0; index < parts.size(); index++) {
      int part = index;
      storePart(parts.get(index), () -> code.part(part), holder);
    }
  }

  /** Adds an owner to a holder, and returns a reference to the holder. */
  private JsonObject join(String name, JsonObject owner, boolean mayBranch) {
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      JsonObject holder =
          readOrCreate(name, () -> SharedCode.configMap(name, new JsonObject()), owner);
      if (holder == null) {
        continue;
      }
      if (isOwnedBy(holder, owner)) {
        return referenceTo(holder);
      }
      List<JsonObject> owners = Json.objects(holder, "metadata.ownerReferences");
      if (!anyExists(owners)) {
        // The garbage collector may be about to delete it, without looking at its owners again.
        delete(holder);
      } else if (mayBranch && owners.size() >= MAX_OWNERS) {
        int branch = Math.floorMod(Json.text(owner, "uid").hashCode(), MAX_OWNERS);
        return join(name, join(name + "-runs-" + branch, owner, false), false);
      } else if (addOwner(holder, owner)) {
        return referenceTo(holder);
      }
    }
    throw keepsChanging(name);
  }

  private void storePart(String name, Supplier<JsonObject> content, JsonObject holder) {
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      JsonObject part = readOrCreate(name, content, holder);
      if (part != null && isOwnedBy(part, holder)) {
        return;
      }
      if (part != null) {
        delete(part); // an earlier holder's, which the garbage collector is about to delete
      }
    }
    throw keepsChanging(name);
  }

  /** Returns null if another submit has just created it. */
  private @Nullable JsonObject readOrCreate(
      String name, Supplier<JsonObject> content, JsonObject owner) {
    Reply reply = api.getMetadata(Resource.CONFIG_MAPS.path(namespace, name));
    if (reply.code() == 404) {
      JsonObject object = Json.set(content.get(), "metadata.ownerReferences", List.of(owner));
      reply = api.create(Resource.CONFIG_MAPS.path(namespace), object, false);
    }
    return reply.alreadyExists() ? null : reply.orThrow("store the code in ConfigMap " + name);
  }

  private static boolean isOwnedBy(JsonObject object, JsonObject owner) {
    return Json.objects(object, "metadata.ownerReferences").stream()
        .anyMatch(other -> Json.text(other, "uid").equals(Json.text(owner, "uid")));
  }

  /** Returns whether any owner still exists. One that we may not read counts as existing. */
  private boolean anyExists(List<JsonObject> owners) {
    List<JsonObject> shuffled = new ArrayList<>(owners);
    Collections.shuffle(shuffled); // those that have just gone may be together at either end
    for (JsonObject owner : shuffled) {
      Discovery.Found kind =
          discovery.find(Json.text(owner, "apiVersion"), Json.text(owner, "kind"));
      if (kind != null) {
        Reply reply = api.getMetadata(kind.resource().path(namespace, Json.text(owner, "name")));
        if (reply.ok()
            ? Json.text(reply.body(), "metadata.uid").equals(Json.text(owner, "uid"))
            : reply.code() != 404) {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns false if the holder has gone meanwhile. */
  private boolean addOwner(JsonObject holder, JsonObject owner) {
    String name = Json.text(holder, "metadata.name");
    Reply reply =
        api.patchLists(
            Resource.CONFIG_MAPS.path(namespace, name),
            Json.of("metadata", Json.of("ownerReferences", List.of(owner))));
    return reply.code() != 404
        && Json.text(reply.orThrow("share the code in ConfigMap " + name), "metadata.uid")
            .equals(Json.text(holder, "metadata.uid"));
  }

  /** Deletes it, unless it has changed since it was read. */
  private void delete(JsonObject object) {
    String name = Json.text(object, "metadata.name");
    api.deleteUnchanged(Resource.CONFIG_MAPS.path(namespace, name), object)
        .orThrow("replace ConfigMap " + name);
  }

  private static JsonObject referenceTo(JsonObject metadataOnly) {
    return Json.ownerReference(
        Json.of(
            "apiVersion",
            "v1",
            "kind",
            "ConfigMap",
            "metadata",
            Json.object(metadataOnly, "metadata")));
  }

  private static LaunchException keepsChanging(String name) {
    return new LaunchException(
            LaunchException.Reason.UNAVAILABLE,
            "Cannot store the code, since ConfigMap " + name + " keeps changing")
        .withRunnerFault(false);
  }
}
