package dev.launch.k8s.internal.tracking;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Adapter;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.render.MultiNode;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The writes that stop, suspend and delete workloads and their pods. Each is safe to repeat. */
final class WorkloadControls {

  /** How long a controller gets to act on a write of ours. */
  private static final int REACTION_MILLIS = 3000;

  private final Cluster cluster;
  private final Api api;

  WorkloadControls(Cluster cluster) {
    this.cluster = cluster;
    api = cluster.api();
  }

  /** Stops a workload for good, keeping its object where the kind allows. */
  void stop(Workload workload, boolean admitted, @Nullable Long graceSeconds) {
    if (graceSeconds != null) {
      deletePods(workload, graceSeconds); // before its controller does, with the pods' own period
    }
    if (!stopInPlace(
        workload, admitted || workload.isQueueManaged() || workload.status().manager() != null)) {
      delete(workload);
    }
    if (!workload.kind().is(Trait.STOPS_OWN_PODS)) {
      deletePods(workload, graceSeconds);
    }
  }

  private boolean stopInPlace(Workload workload, boolean queued) {
    Kind kind = workload.kind();
    if (kind.adapter().takesCommands()) {
      return command(workload, Adapter.Action.STOP).ok();
    }
    if (kind.stopPatch().isEmpty() && !workload.spec().canSuspend()) {
      return false;
    }
    JsonObject patch =
        kind.stopPatch().isEmpty()
            ? Json.set(new JsonObject(), kind.suspendField(), true)
            : Json.parse(kind.stopPatch());
    if (queued && kind.is(Trait.STOPS_BY_DEADLINE)) {
      Json.object(patch, "spec").remove("suspend"); // that field is Kueue's
    }
    // Kueue admits a suspended run again unless its Workload is deactivated. A running Job needs
    // none of that, since it fails by its deadline. MultiKueue passes no patch on to the other
    // cluster, but removes a deactivated run there.
    boolean mustDeactivate =
        queued
            && (!kind.is(Trait.STOPS_BY_DEADLINE)
                || workload.spec().suspended()
                || workload.status().manager() != null);
    if (mustDeactivate && !deactivate(workload)) {
      return false;
    }
    Reply reply = patch(workload, patch);
    return reply.code() == 404
        || (reply.ok()
            && hasValues(reply.body(), patch)
            && (!kind.stopPatch().isEmpty() || kind.adapter().canSuspend(reply.body())));
  }

  /**
   * Has Kueue suspend the workload, and gives it a moment to. If we suspended it first, Kueue would
   * resume it, and new pods would start.
   */
  private boolean deactivate(Workload workload) {
    if (!setActive(workload, false)) {
      return false;
    }
    api.poll(
        100,
        REACTION_MILLIS,
        () -> {
          JsonObject object = cluster.fetch(workload);
          return object == null || Json.isTrue(object, workload.kind().suspendField());
        });
    return true;
  }

  /**
   * Returns whether a patch took. The server drops a field that the CRD does not know, and answers
   * 200:
   * https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#field-pruning
   */
  private static boolean hasValues(@Nullable JsonElement object, JsonElement patch) {
    if (patch instanceof JsonObject fields) {
      return fields.asMap().entrySet().stream()
          .allMatch(
              field -> hasValues(Json.object(object, "").get(field.getKey()), field.getValue()));
    }
    // A field that is false or null may be left out.
    return object != null || patch.isJsonNull() || patch.toString().equals("false");
  }

  private Reply patch(Workload workload, JsonObject patch) {
    return api.patch(cluster.path(workload), Json.set(patch, "metadata.uid", workload.uid()));
  }

  void delete(Workload workload) {
    Claims.disown(cluster, workload);
    api.delete(cluster.path(workload), workload.uid(), null).orThrow("delete " + workload.name());
  }

  void setSuspended(Workload known, boolean admitted, boolean suspended) {
    JsonObject object = cluster.fetch(known);
    Workload workload = object == null ? null : cluster.toRecord(known.kind(), object);
    if (workload == null || workload.verdict() != null || workload.status().hasEnded()) {
      throw Failures.ended(known.id());
    }
    Kind kind = workload.kind();
    String action = (suspended ? "suspend " : "resume ") + workload.name();
    if (!workload.spec().canSuspend()) {
      throw Failures.unsupported(
          "A " + kind.kind() + " cannot be suspended" + kind.adapter().suspendCondition());
    }
    if (!suspended && workload.spec().suspended() && kind.is(Trait.FAILS_ON_OLD_PODS)) {
      awaitOldPodsGone(workload, action);
    }
    if (!suspended && kind.is(Trait.COUNTS_PODS)) {
      restoreService(requireNonNull(object));
    }
    if (kind.adapter().takesCommands()) {
      String refusal = suspended ? null : kind.adapter().resumeRefusal(requireNonNull(object));
      if (refusal != null) {
        throw Failures.unsupported("Cannot " + action + ": " + refusal);
      }
      command(workload, suspended ? Adapter.Action.SUSPEND : Adapter.Action.RESUME).orThrow(action);
    } else if (admitted
        || (workload.isQueueManaged() && cluster.discovery().kueueWorkloads() != null)) {
      // Kueue owns the suspend field, and makes its Workload a moment after ours.
      if (!api.poll(250, api.requestMillis(), () -> setActive(workload, !suspended))) {
        throw new LaunchException(
            LaunchException.Reason.UNAVAILABLE,
            "Cannot "
                + action
                + ": Kueue has no Workload for it, or we may not patch workloads.kueue.x-k8s.io");
      }
    } else {
      JsonObject patch = Json.set(new JsonObject(), kind.suspendField(), suspended);
      if (!hasValues(patch(workload, patch).orThrow(action), patch)) {
        throw Failures.unsupported(
            "Cannot "
                + action
                + ": this cluster's "
                + kind.kind()
                + " has no "
                + kind.suspendField()
                + ". Its operator is too old");
      }
    }
  }

  /** Makes a gang's Service again if someone has deleted it, since its ranks could not meet. */
  private void restoreService(JsonObject job) {
    JsonObject service = MultiNode.service(job).orElse(null);
    String namespace = Json.text(job, "metadata.namespace");
    String name = Json.text(job, "metadata.name");
    if (service != null && api.get(Resource.SERVICES.path(namespace, name)).code() == 404) {
      Json.set(service, "metadata.ownerReferences", List.of(Json.ownerReference(job)));
      Reply reply = api.create(Resource.SERVICES.path(namespace), service, false);
      if (!reply.alreadyExists()) {
        reply.orThrow("create Service " + name);
      }
    }
  }

  /**
   * Waits until the pods from before a suspension have gone. A controller gets a moment to begin
   * deleting them.
   */
  private void awaitOldPodsGone(Workload workload, String action) {
    BooleanSupplier anyIsGoing =
        () ->
            cluster.pods(workload).stream()
                .anyMatch(pod -> Json.has(pod, "metadata.deletionTimestamp"));
    if (!api.poll(250, REACTION_MILLIS, () -> cluster.pods(workload).isEmpty())
        && !api.poll(250, api.deadlineMillis(), () -> !anyIsGoing.getAsBoolean())) {
      throw new LaunchException(
              LaunchException.Reason.UNAVAILABLE,
              "Cannot "
                  + action
                  + " while its pods are still stopping, since its operator would fail it")
          .withRunnerFault(false);
    }
  }

  private boolean setActive(Workload workload, boolean active) {
    Resource kueue = cluster.discovery().kueueWorkloads();
    if (kueue == null) {
      return false;
    }
    Reply found =
        api.get(
            kueue.path(workload.namespace()),
            Map.of("labelSelector", "kueue.x-k8s.io/job-uid=" + workload.uid()));
    List<JsonObject> admissions = Json.objects(found.body(), "items");
    return !admissions.isEmpty()
        && admissions.stream()
            .allMatch(
                admission ->
                    api.patch(
                            kueue.path(workload.namespace(), Json.text(admission, "metadata.name")),
                            Json.of("spec", Json.of("active", active)))
                        .ok());
  }

  private Reply command(Workload workload, Adapter.Action action) {
    JsonObject target =
        Json.of(
            "apiVersion",
            workload.kind().apiVersion(),
            "kind",
            workload.kind().kind(),
            "name",
            workload.name(),
            "uid",
            workload.uid(),
            "controller",
            true);
    JsonObject metadata =
        Json.of(
            "name", workload.name() + "-" + Hashes.random(8), "ownerReferences", List.of(target));
    JsonObject command =
        Json.set(workload.kind().adapter().command(action, target), "metadata", metadata);
    Discovery.Found commands =
        cluster.discovery().find(Json.text(command, "apiVersion"), Json.text(command, "kind"));
    if (commands == null) {
      return new Reply(
          404, Json.of("message", Json.text(command, "kind") + " is not installed"), List.of(), 0);
    }
    Reply reply = api.create(commands.resource().path(workload.namespace()), command, false);
    return reply.alreadyExists() ? new Reply(200, new JsonObject(), List.of(), 0) : reply;
  }

  void deletePods(Workload workload, @Nullable Long graceSeconds) {
    for (JsonObject pod : cluster.pods(workload)) {
      if (!hasEnded(pod)) {
        deletePod(
            workload.namespace(),
            Json.text(pod, "metadata.name"),
            Json.text(pod, "metadata.uid"),
            graceSeconds);
      }
    }
  }

  /** Deletes a pod unless it has just ended by itself, and so should keep its logs. */
  void deletePod(Pod pod, @Nullable Long graceSeconds) {
    if (!hasEnded(api.get(Resource.PODS.path(pod.namespace(), pod.name())).body())) {
      deletePod(pod.namespace(), pod.name(), pod.uid(), graceSeconds);
    }
  }

  /**
   * Returns whether none of a pod's containers will run again. The phase says so only once the
   * kubelet has also stopped the sandbox, which takes seconds on a busy node.
   */
  static boolean hasEnded(JsonObject pod) {

    List<JsonObject> containers = Json.objects(pod, "status.containerStatuses");
    return Set.of("Succeeded", "Failed").contains(Json.text(pod, "status.phase"))
        || (Json.text(pod, "spec.restartPolicy").equals("Never")
            && !containers.isEmpty()
            && containers.stream().allMatch(status -> Json.has(status, "state.terminated")));
  }

  private void deletePod(String namespace, String name, String uid, @Nullable Long graceSeconds) {
    // With 0 the object would go at once, and its containers would run on unseen.
    Long grace = graceSeconds == null ? null : Long.valueOf(Math.max(1, graceSeconds));
    api.delete(Resource.PODS.path(namespace, name), uid, grace).orThrow("delete pod " + name);
  }

  /**
   * Ends a pod's containers and keeps its logs, by giving it a deadline that has passed. See
   * https://kubernetes.io/docs/reference/kubernetes-api/workload-resources/pod-v1/#lifecycle
   */
  void stopSidecars(Pod pod) {
    JsonObject metadata =
        Json.of("uid", pod.uid(), "annotations", Json.of(LabelKeys.SIDECARS_STOPPED, "true"));
    if (!api.patch(
            Resource.PODS.path(pod.namespace(), pod.name()),
            Json.of("metadata", metadata, "spec", Json.of("activeDeadlineSeconds", 1)))
        .ok()) {
      deletePod(pod, null);
    }
  }

  /** Returns false if the workload is gone. One that only lost our label gets it back. */
  boolean restoreOwnerLabel(Workload workload) {
    return restoreOwnerLabel(cluster.path(workload), workload.name(), workload.uid());
  }

  boolean restoreOwnerLabel(Pod pod) {
    return restoreOwnerLabel(
        Resource.PODS.path(pod.namespace(), pod.name()), "pod " + pod.name(), pod.uid());
  }

  private boolean restoreOwnerLabel(String path, String name, String uid) {
    Reply reply = api.get(path);
    if (reply.code() == 404
        || !Json.text(reply.orThrow("read " + name), "metadata.uid").equals(uid)) {
      return false;
    }
    if (!Json.label(reply.body(), LabelKeys.OWNER).equals(cluster.owner())) {
      reply =
          api.patch(
              path,
              Json.of(
                  "metadata",
                  Json.of("uid", uid, "labels", Json.of(LabelKeys.OWNER, cluster.owner()))));
      if (!reply.ok() && reply.code() != 404) {
        throw reply.failure("label " + name);
      }
    }
    return reply.ok();
  }

  /**
   * Returns the longest grace period among the run's pods, which its manifest or a webhook may have
   * set.
   */
  Optional<Duration> terminationGracePeriod(Workload workload) {
    return cluster.pods(workload).stream()
        .map(pod -> Duration.ofSeconds(Json.number(pod, "spec.terminationGracePeriodSeconds", 0)))
        .max(Comparator.naturalOrder());
  }
}
