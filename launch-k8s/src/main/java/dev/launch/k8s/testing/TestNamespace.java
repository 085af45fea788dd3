package dev.launch.k8s.testing;

import com.google.gson.JsonObject;
import dev.launch.PodSummary;
import dev.launch.SubmittedRun;
import dev.launch.internal.Hashes;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Json;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A namespace of a {@link TestCluster}, with ways to do to a run's pods what a cluster does.
 * Thread-safe; its methods block on I/O.
 */
public final class TestNamespace implements AutoCloseable {
  private static final Resource NAMESPACES = new Resource("v1", "namespaces");

  private final TestCluster cluster;
  private final Api api;
  private final String name;
  private final String uid;

  TestNamespace(TestCluster cluster, Api api, String prefix) {
    this.cluster = cluster;
    this.api = api;
    String stem = prefix.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
    name =
        (stem.isEmpty() ? "test" : stem.substring(0, Math.min(40, stem.length())))
            + "-"
            + Hashes.random(6);
    JsonObject namespace =
        Json.of("apiVersion", "v1", "kind", "Namespace", "metadata", Json.of("name", name));
    uid =
        Json.text(
            api.create(NAMESPACES.path(""), namespace, false).orThrow("create a namespace"),
            "metadata.uid");
    // Pods are refused until a controller has made this.
    for (int waited = 0;
        !api.get(new Resource("v1", "serviceaccounts").path(name, "default")).ok();
        waited += 100) {
      if (waited > 120_000) {
        throw new IllegalStateException("Namespace " + name + " got no default service account");
      }
      api.pause(100);
    }
  }

  public String name() {
    return name;
  }

  public TestCluster cluster() {
    return cluster;
  }

  /** Returns a builder that is set up for this cluster and namespace. */
  public KubernetesRunner.Builder runner() {
    return KubernetesRunner.builder().kubeconfig(cluster.kubeconfig()).namespace(name);
  }

  /** Evicts the run's running pods through the Eviction API, as a drain does. */
  public void evictPods(SubmittedRun run) {
    for (String pod : runningPods(run)) {
      JsonObject eviction =
          Json.of("apiVersion", "policy/v1", "kind", "Eviction", "metadata", Json.of("name", pod));
      api.create(Resource.PODS.path(name, pod) + "/eviction", eviction, false)
          .orThrow("evict " + pod);
    }
  }

  /** Makes the two writes with which the scheduler preempts each of the run's running pods. */
  public void preemptPods(SubmittedRun run) {
    for (String pod : runningPods(run)) {
      JsonObject mark =
          Json.of(
              "type",
              "DisruptionTarget",
              "status",
              "True",
              "reason",
              "PreemptionByScheduler",
              "message",
              "default-scheduler: preempting to accommodate a higher priority pod",
              "lastTransitionTime",
              Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
      Reply reply;
      do {
        JsonObject object = api.get(Resource.PODS.path(name, pod)).orThrow("read " + pod);
        Json.ensureArray(Json.ensure(object, "status"), "conditions").add(mark);
        reply = api.call("PUT", Resource.PODS.path(name, pod) + "/status", Map.of(), object);
      } while (reply.code() == 409);
      reply.orThrow("mark " + pod);
      delete(pod);
    }
  }

  /** Deletes the run's running pods, as a person or some schedulers do. */
  public void deletePods(SubmittedRun run) {
    runningPods(run).forEach(this::delete);
  }

  private void delete(String pod) {
    api.call("DELETE", Resource.PODS.path(name, pod), Map.of(), null).orThrow("delete " + pod);
  }

  private static List<String> runningPods(SubmittedRun run) {
    List<String> pods =
        run.status().pods().stream().filter(PodSummary::isRunning).map(PodSummary::name).toList();
    if (pods.isEmpty()) {
      throw new IllegalStateException(run + " has no running pod. Wait until it is RUNNING");
    }
    return pods;
  }

  /** Deletes the namespace, without waiting for its contents to go. */
  @Override
  public void close() {
    api.delete(NAMESPACES.path("", name), uid, null).orThrow("delete namespace " + name);
  }
}
