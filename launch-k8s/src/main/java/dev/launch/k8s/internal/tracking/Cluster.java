package dev.launch.k8s.internal.tracking;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.api.Json;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.status.internal.Kind;
import dev.launch.k8s.status.internal.KindCatalog;
import dev.launch.k8s.status.internal.Marks;
import dev.launch.k8s.status.internal.Workload;
import io.kubernetes.client.openapi.ApiClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What every part of one runner shares.
 *
 * @param owner the owner label's value
 * @param namespaces those that the monitor follows, or {@link #ALL_NAMESPACES} alone
 * @param followed the kinds that the monitor follows
 */
public record Cluster(
    ApiClient client,
    Api api,
    Discovery discovery,
    KindCatalog kinds,
    String owner,
    List<String> namespaces,
    List<Kind> followed,
    Duration startGracePeriod) {
  public static final String ALL_NAMESPACES = "";

  /** See {@link Api#inBackground}. */
  Cluster inBackground() {
    return new Cluster(
        client,
        api.inBackground(),
        discovery,
        kinds,
        owner,
        namespaces,
        followed,
        startGracePeriod);
  }

  public String ownerSelector() {
    return Marks.OWNER + "=" + owner;
  }

  public Resource resource(Kind kind) {
    return discovery.require(kind.apiVersion(), kind.kind());
  }

  public String path(Workload workload) {
    return resource(workload.kind()).path(workload.namespace(), workload.name());
  }

  Workload digest(Kind kind, JsonObject object) {
    return kinds.reader(kind).read(object);
  }

  /** Reads the workload afresh, or returns null if this very object is gone. */
  @Nullable JsonObject fetch(Workload workload) {
    Reply reply = api.get(path(workload));
    JsonObject object = reply.code() == 404 ? null : reply.orThrow("read " + workload.name());
    return Json.text(object, "metadata.uid").equals(workload.uid()) ? object : null;
  }

  /** Lists the run's pods afresh. */
  List<JsonObject> pods(Workload workload) {
    String own =
        (workload.key().equals(workload.uid()) ? Marks.JOB_UID : Marks.RUN) + "=" + workload.key();
    List<JsonObject> pods =
        new ArrayList<>(api.list(Resource.PODS, workload.namespace(), ownerSelector() + "," + own));
    if (!workload.kind().podLabel().isEmpty()) {
      pods.addAll(
          api.list(
              Resource.PODS,
              workload.namespace(),
              workload.kind().podLabel() + "=" + workload.name() + ",!" + Marks.OWNER));
    }
    pods.removeIf(pod -> Json.time(pod, "metadata.creationTimestamp") < workload.created());
    return pods;
  }
}
