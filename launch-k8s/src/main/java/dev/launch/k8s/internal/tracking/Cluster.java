package dev.launch.k8s.internal.tracking;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.model.WarningEvent;
import dev.launch.k8s.internal.model.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What every part of one runner shares.
 *
 * @param owner the owner label's value
 * @param namespaces those that the monitor follows, or {@link #ALL_NAMESPACES} alone
 * @param followed the kinds that the monitor follows
 * @param missingImagePeriod the grace period of an image that its registry says does not exist
 */
public record Cluster(
    Api api,
    Discovery discovery,
    KindCatalog kinds,
    String owner,
    List<String> namespaces,
    List<Kind> followed,
    Duration startGracePeriod,
    Duration missingImagePeriod) {
  public static final String ALL_NAMESPACES = "";

  /** See {@link Api#inBackground}. */
  Cluster inBackground() {
    return new Cluster(
        api.inBackground(),
        discovery,
        kinds,
        owner,
        namespaces,
        followed,
        startGracePeriod,
        missingImagePeriod);
  }

  /** Returns whether the runner's builder asked for this kind to be watched in this namespace. */
  public boolean isConfigured(String namespace, Kind kind) {
    return namespaces.contains(namespace) && followed.contains(kind);
  }

  public String ownerSelector() {
    return LabelKeys.OWNER + "=" + owner;
  }

  public Resource resource(Kind kind) {
    return discovery.require(kind.apiVersion(), kind.kind());
  }

  public String path(Workload workload) {
    return resource(workload.kind()).path(workload.namespace(), workload.name());
  }

  Workload toRecord(Kind kind, JsonObject object) {
    return kinds.reader(kind).read(object);
  }

  /** Lists the Events of pods that match a field selector. Without the right to, there are none. */
  List<WarningEvent> podEvents(String namespace, String fields) {
    try {
      return api
          .list(
              Resource.EVENTS,
              namespace,
              Map.of("fieldSelector", "involvedObject.kind=Pod," + fields),
              WarningEvent::shrink)
          .stream()
          .map(WarningEvent::of)
          .toList();
    } catch (LaunchException e) {
      if (Failures.isInconclusive(e)) {
        throw e;
      }
      return List.of();
    }
  }

  /** Reads the workload afresh, or returns null if this very object is gone. */
  @Nullable JsonObject fetch(Workload workload) {
    Reply reply = api.get(path(workload));
    JsonObject object = reply.code() == 404 ? null : reply.orThrow("read " + workload.name());
    return Json.text(object, "metadata.uid").equals(workload.uid()) ? object : null;
  }

  /**
   * Returns whether the workload's namespace is being deleted. A Role need not allow reading it,
   * but a dry run of a create tells:
   * https://kubernetes.io/docs/reference/access-authn-authz/admission-controllers/#namespacelifecycle
   */
  boolean namespaceIsGoing(Workload workload, boolean workloadIsGone) {
    JsonObject probe =
        Json.of(
            "apiVersion",
            workload.kind().apiVersion(),
            "kind",
            workload.kind().kind(),
            "metadata",
            Json.of("name", workload.name()));
    Reply reply;
    try {
      reply = api.create(resource(workload.kind()).path(workload.namespace()), probe, true);
    } catch (LaunchException e) {
      if (e.reason() == LaunchException.Reason.UNAVAILABLE && !e.isRunnerFault()) {
        return false; // a webhook failed, and webhooks are asked only in a namespace that stays
      }
      throw e;
    }
    if (reply.isForLackOfNamespace(workload.namespace())) {
      return true;
    }
    // The Role goes with its namespace, but someone may also be replacing it. Only the workload's
    // deletion tells which.
    boolean lockedOut = reply.code() == 403 && api.get(path(workload)).code() == 403;
    if (lockedOut && !workloadIsGone) {
      throw new LaunchException(
          LaunchException.Reason.UNAVAILABLE,
          "Cannot tell yet why the pods of " + workload.name() + " were deleted: " + reply);
    }
    return lockedOut;
  }

  /**
   * Lists the run's pods afresh, each with only what tells how far it is. A wide run's would not
   * fit the heap whole.
   */
  List<JsonObject> pods(Workload workload) {
    return pods(
        workload,
        pod -> {
          Json.object(pod, "metadata")
              .keySet()
              .retainAll(
                  Set.of(
                      "name", "uid", "resourceVersion", "creationTimestamp", "deletionTimestamp"));
          Json.object(pod, "spec").keySet().retainAll(Set.of("terminationGracePeriodSeconds"));
          Json.object(pod, "status").keySet().retainAll(Set.of("phase"));
          return pod;
        });
  }

  /** As {@link #pods(Workload)}, with all but the record of who wrote each field. */
  List<JsonObject> wholePods(Workload workload) {
    return pods(
        workload,
        pod -> {
          Json.object(pod, "metadata").remove("managedFields");
          return pod;
        });
  }

  private List<JsonObject> pods(Workload workload, UnaryOperator<JsonObject> shrink) {
    String own =
        (workload.key().equals(workload.uid()) ? LabelKeys.JOB_UID : LabelKeys.RUN)
            + "="
            + workload.key();
    List<JsonObject> pods =
        new ArrayList<>(
            api.list(
                Resource.PODS,
                workload.namespace(),
                Map.of("labelSelector", ownerSelector() + "," + own),
                shrink));
    if (!workload.kind().podLabel().isEmpty()) {
      pods.addAll(
          api.list(
              Resource.PODS,
              workload.namespace(),
              Map.of(
                  "labelSelector",
                  workload.kind().podLabel() + "=" + workload.name() + ",!" + LabelKeys.OWNER),
              shrink));
    }
    pods.removeIf(pod -> Json.time(pod, "metadata.creationTimestamp") < workload.created());
    return pods;
  }
}
