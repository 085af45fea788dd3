package dev.launch.k8s.insight;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.auth.ClusterAccess;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.RunaiAdapter;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.timeline.Milestones;
import dev.launch.k8s.internal.timeline.Snapshot;
import dev.launch.k8s.internal.version.JarVersions;
import dev.launch.k8s.status.WorkloadKind;
import io.kubernetes.client.openapi.ApiClient;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the timelines of all workloads in a namespace, whoever made them. Thread-safe. */
public final class Sampler {
  static {
    JarVersions.check();
  }

  /**
   * Tells when your own control plane first recorded a workload. Yours to implement. It is called
   * on the thread that samples, and may block.
   */
  @FunctionalInterface
  public interface RecordedTimes {
    /** An exception costs only this time, and is reported in the sample's problems. */
    Optional<Instant> find(String namespace, String name) throws Exception;
  }

  private final ClusterAccess access;
  private final KindCatalog kinds;
  private final RecordedTimes recordedTimes;

  private Sampler(Builder builder) {
    access = ClusterAccess.of(builder.apiClient, builder.kubeconfig, builder.context);
    kinds = new KindCatalog(builder.kinds);
    recordedTimes = builder.recordedTimes;
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Samples the namespace of the context, or the pod's own. See {@link #sample(String)}. */
  public Sample sample() {
    return sample(access.namespace());
  }

  /**
   * Blocks for one paged list of each resource. One that may not be listed is among the problems.
   *
   * @throws LaunchException if the API server cannot be reached
   */
  public Sample sample(String namespace) {
    try (Api api = new Api(access.client(), Api.DEFAULT_REQUEST_TIMEOUT)) {
      Snapshot snapshot = new Snapshot(api, new Discovery(api), Require.namespace(namespace));
      List<JsonObject> candidates = loadWorkloads(snapshot, namespace);
      snapshot.loadRelatives(true);
      snapshot.load("v1", "Event");
      List<JsonObject> pods = snapshot.load("v1", "Pod");

      List<List<JsonObject>> families =
          candidates.stream().map(workload -> snapshot.family(workload, List.of())).toList();
      Set<String> children =
          families.stream()
              .flatMap(family -> family.stream().skip(1))
              .map(Snapshot::uid)
              .collect(Collectors.toSet());
      pods.stream()
          .filter(pod -> !children.contains(Snapshot.uid(pod)))
          .forEach(
              pod ->
                  snapshot
                      .problems()
                      .add(
                          "Pod "
                              + Json.text(pod, "metadata.name")
                              + " belongs to no known workload"));
      List<SampledRun> runs =
          families.stream()
              .filter(family -> !children.contains(Snapshot.uid(family.get(0))))
              .map(family -> sampled(snapshot, namespace, family))
              .sorted(Comparator.comparing(SampledRun::name))
              .toList();
      return new Sample(namespace, runs, snapshot.problems());
    }
  }

  private List<JsonObject> loadWorkloads(Snapshot snapshot, String namespace) {
    List<Kind> all = new ArrayList<>(kinds.all());
    all.addAll(RunaiAdapter.SAMPLED_ONLY);
    List<String> absent = new ArrayList<>();
    List<JsonObject> workloads = new ArrayList<>();
    for (Kind kind : all) {
      if (snapshot.isInstalled(kind.apiVersion(), kind.kind())) {
        workloads.addAll(snapshot.load(kind.apiVersion(), kind.kind()));
      } else if (RunaiAdapter.isExpected(kind, namespace)) {
        absent.add(kind.toString());
      }
    }
    if (!absent.isEmpty()) {
      snapshot
          .problems()
          .add("Not installed: " + absent.stream().sorted().collect(Collectors.joining(", ")));
    }
    return workloads;
  }

  private SampledRun sampled(Snapshot snapshot, String namespace, List<JsonObject> family) {
    String name = Json.text(family.get(0), "metadata.name");
    Instant recorded = null;
    try {
      recorded = recordedTimes.find(namespace, name).orElse(null);
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    } catch (Exception e) {
      snapshot.problems().add("No recorded time for " + name + ": " + e);
    }
    return new SampledRun(
        name, Json.text(family.get(0), "kind"), recorded, Milestones.of(snapshot, family, kinds));
  }

  /** Builds a {@link Sampler}. No setter is required. Not thread-safe. */
  public static final class Builder {
    private @Nullable Path kubeconfig;
    private @Nullable String context;
    private @Nullable ApiClient apiClient;
    private final List<Kind> kinds = new ArrayList<>();
    private RecordedTimes recordedTimes = (namespace, name) -> Optional.empty();

    private Builder() {}

    public Builder recordedTimes(RecordedTimes times) {
      recordedTimes = requireNonNull(times);
      return this;
    }

    /** Reads this file, in place of {@code KUBECONFIG}, {@code ~/.kube/config} or the pod's own. */
    public Builder kubeconfig(Path file) {
      kubeconfig = requireNonNull(file);
      return this;
    }

    /** Uses this context of the kubeconfig, in place of its current one. */
    public Builder context(String name) {
      context = Require.text(name, "context");
      return this;
    }

    /** Uses the host's own client for address and credentials. It is never changed or closed. */
    public Builder apiClient(ApiClient client) {
      apiClient = requireNonNull(client);
      return this;
    }

    /** Registers kinds of your own. */
    public Builder kinds(WorkloadKind... own) {
      kinds.addAll(Kinds.of(own));
      return this;
    }

    /**
     * Reads the credentials, but sends no request.
     *
     * @throws LaunchException if there is no usable configuration
     * @throws IllegalStateException if both a client and a kubeconfig or context were set
     */
    public Sampler build() {
      return new Sampler(this);
    }
  }
}
