package dev.launch.k8s.testing;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.PodSummary;
import dev.launch.SubmittedRun;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.tracking.Address;
import dev.launch.k8s.status.WorkloadKind;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * A namespace of a {@link TestCluster}, with ways to do to a run's pods what a cluster does.
 * Thread-safe; its methods block on I/O, and throw {@link LaunchException} if a request fails.
 * Those that act on pods throw {@link IllegalStateException} if none is running.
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
    await(
        "the default service account",
        () -> api.get(new Resource("v1", "serviceaccounts").path(name, "default")).ok());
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

  /**
   * Makes a claim of the default StorageClass unless it is there, as for {@link
   * KubernetesRunner.Builder#filesClaim}. It is {@code ReadWriteOnce}, which is enough on one node.
   */
  public void createClaim(String claim) {
    JsonObject object = Json.of("apiVersion", "v1", "kind", "PersistentVolumeClaim");
    Json.set(object, "metadata.name", claim);
    Json.set(object, "spec.accessModes", List.of("ReadWriteOnce"));
    Json.set(object, "spec.resources.requests.storage", "1Gi");
    Reply created = api.create(Resource.CLAIMS.path(name), object, false);
    if (!created.alreadyExists()) {
      created.orThrow("create claim " + claim);
    }
  }

  /**
   * Installs a CRD for a kind, with no schema and no operator, unless the cluster has one. Play the
   * operator's part with {@link #writeStatus}.
   */
  public void installKind(WorkloadKind kind) {
    String[] parts = kind.apiVersion().split("/", 2);
    Resource resource = new Resource(kind.apiVersion(), kind.kind().toLowerCase(Locale.ROOT) + "s");
    JsonObject schema =
        Json.of(
            "openAPIV3Schema",
            Json.of("type", "object", "x-kubernetes-preserve-unknown-fields", true));
    JsonObject spec =
        Json.of(
            "group",
            parts[0],
            "scope",
            "Namespaced",
            "names",
            Json.of("kind", kind.kind(), "plural", resource.plural()),
            "versions",
            List.of(
                Json.of(
                    "name",
                    parts[parts.length - 1],
                    "served",
                    true,
                    "storage",
                    true,
                    "schema",
                    schema)));
    JsonObject crd =
        Json.of(
            "apiVersion",
            "apiextensions.k8s.io/v1",
            "kind",
            "CustomResourceDefinition",
            "metadata",
            // A group under k8s.io, as Spark's is, needs the annotation.
            Json.of(
                "name",
                resource.toString(),
                "annotations",
                Json.of("api-approved.kubernetes.io", "unapproved, for tests")),
            "spec",
            spec);
    Reply created =
        api.create(
            new Resource("apiextensions.k8s.io/v1", "customresourcedefinitions").path(""),
            crd,
            false);
    if (!created.alreadyExists()) {
      created.orThrow("install " + kind);
    }
    await(
        kind + " to be served",
        () ->
            new Discovery(api).find(kind.apiVersion(), kind.kind()) != null
                && api.get(resource.path(name)).ok());
  }

  /** Merges JSON into the {@code status} of a run's workload, as its operator would. */
  public void writeStatus(SubmittedRun run, String json) {
    Address address = requireNonNull(Address.of(run.ref()), "not a Kubernetes run");
    String path =
        new Discovery(api)
            .require(address.apiVersion(), address.kind())
            .path(address.namespace(), address.name());
    JsonObject patch = Json.of("status", Json.parse(json));
    Reply reply = api.patch(path + "/status", patch);
    (reply.code() == 404 ? api.patch(path, patch) : reply)
        .orThrow("write the status of " + address.name());
  }

  private void await(String what, BooleanSupplier condition) {
    if (!api.poll(100, 120_000, condition)) {
      throw new IllegalStateException("Gave up waiting for " + what);
    }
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
      JsonObject disruption =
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
        Json.ensureArray(Json.ensure(object, "status"), "conditions").add(disruption);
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
