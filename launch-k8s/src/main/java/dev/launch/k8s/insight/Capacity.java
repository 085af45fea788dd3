package dev.launch.k8s.insight;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.Health;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import dev.launch.internal.status.Healths;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.auth.ClusterAccess;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.render.Helpers;
import dev.launch.k8s.internal.render.Renderer;
import dev.launch.k8s.internal.render.Rendering;
import dev.launch.k8s.internal.resources.Amounts;
import dev.launch.k8s.internal.version.JarVersions;
import dev.launch.k8s.internal.watch.CompactReader;
import dev.launch.k8s.status.WorkloadKind;
import dev.launch.k8s.watch.ObjectReader;
import dev.launch.k8s.watch.ResumingWatch;
import dev.launch.k8s.watch.WatchHandler;
import io.kubernetes.client.openapi.ApiClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A live view of what the cluster's nodes have and what their pods take. It needs to list and watch
 * nodes and pods in all namespaces, and for {@link #fit}, to list resourcequotas.
 *
 * <p>Thread-safe. It has two daemon threads until it is closed.
 */
public final class Capacity implements AutoCloseable {
  static {
    JarVersions.check();
  }

  private static final Usage UNUSED = new Usage(Amounts.NONE, Amounts.NONE, Amounts.NONE);

  private final Api api;
  private final Renderer renderer;
  private final View<Node> nodes;
  private final View<PodLoad> pods;

  private Capacity(ClusterAccess access, String namespace, List<Kind> kinds) {
    api = new Api(access.client(), Api.DEFAULT_REQUEST_TIMEOUT);
    renderer =
        new Renderer(
            new KindCatalog(kinds), "default", namespace, Duration.ZERO, Helpers.defaults());
    nodes =
        new View<>(
            ResumingWatch.builder(access.client(), "v1", "nodes"),
            CompactReader.of(Node::read, Node::uid, Node::resourceVersion));
    pods =
        new View<>(
            ResumingWatch.builder(access.client(), "v1", "pods")
                .fieldSelector("status.phase!=Succeeded,status.phase!=Failed,spec.nodeName!="),
            PodLoad.reader());
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * Blocks until all nodes and pods have been read.
   *
   * @throws LaunchException naming the permission, if one is missing
   */
  public void awaitSynced(Duration timeout) throws InterruptedException, TimeoutException {
    long began = System.nanoTime();
    nodes.awaitSynced(NANOSECONDS.convert(timeout));
    pods.awaitSynced(NANOSECONDS.convert(timeout) - (System.nanoTime() - began));
  }

  /** Returns whether the view is fresh. Does no I/O. */
  public Health health() {
    List<Health> both = List.of(nodes.watch.health(), pods.watch.health());
    return Healths.combine(both, both);
  }

  /** Returns the nodes by name, complete once {@link #awaitSynced} has returned. Does no I/O. */
  public List<NodeCapacity> nodes() {
    Map<String, Usage> used = new HashMap<>();
    pods.objects.values().forEach(pod -> used.merge(pod.node, pod.usage(), Usage::plus));
    return nodes.objects.values().stream()
        .sorted(Comparator.comparing(Node::name))
        .map(
            node ->
                new NodeCapacity(
                    node,
                    used.getOrDefault(node.name(), UNUSED)
                        .plus(new Usage(node.allocatable(), Amounts.NONE, Amounts.NONE))))
        .toList();
  }

  /** Returns the sum over all nodes, cordoned and unready ones too. Does no I/O. */
  public Usage total() {
    return nodes().stream().map(NodeCapacity::usage).reduce(UNUSED, Usage::plus);
  }

  /**
   * Says whether all the spec's pods fit at once. Blocks until the view is complete, and to read
   * the namespace's quotas.
   *
   * @throws LaunchException if the spec has no pod template, or a permission is missing
   */
  public Fit fit(RunSpec spec) {
    Rendering rendering = renderer.render(spec, true);
    try {
      awaitSynced(Duration.ofMillis(api.deadlineMillis()));
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    } catch (TimeoutException e) {
      throw Failures.timedOut(e);
    }
    return new Fitting(rendering, nodes())
        .decide(api.list(new Resource("v1", "resourcequotas"), rendering.namespace(), ""));
  }

  /** Ends the watches. Safe to repeat. */
  @Override
  public void close() {
    nodes.close();
    pods.close();
    api.close();
  }

  private static final class View<T> implements WatchHandler<T> {
    final Map<String, T> objects = new ConcurrentHashMap<>();
    final ResumingWatch watch;
    private final ObjectReader<T> reader;
    private volatile CompletableFuture<Boolean> synced = new CompletableFuture<>();

    View(ResumingWatch.Builder builder, ObjectReader<T> reader) {
      this.reader = reader;
      watch = builder.start(reader, this);
    }

    @Override
    public void updated(T object) {
      objects.remove(reader.uid(object));
      objects.put(reader.uid(object), object);
    }

    @Override
    public void deleted(T object) {
      objects.remove(reader.uid(object));
    }

    @Override
    public void connected() {
      synced.complete(true);
      synced =
          CompletableFuture.completedFuture(true); // in place of a refusal that has been mended
    }

    @Override
    public void failed(LaunchException problem) {
      if (!problem.isRetryable()) {
        synced.completeExceptionally(problem);
      }
    }

    void awaitSynced(long nanos) throws InterruptedException, TimeoutException {
      try {
        synced.get(nanos, NANOSECONDS);
      } catch (ExecutionException e) {
        throw Failures.again((LaunchException) requireNonNull(e.getCause()));
      } catch (TimeoutException e) {
        throw new TimeoutException(watch.health().problem().orElse("Not synced yet"));
      }
    }

    void close() {
      watch.close();
      synced.completeExceptionally(Failures.closed());
    }
  }

  /** Builds a {@link Capacity}. No setter is required. Not thread-safe. */
  public static final class Builder {
    private @Nullable Path kubeconfig;
    private @Nullable String context;
    private @Nullable ApiClient apiClient;
    private @Nullable String namespace;
    private final List<Kind> kinds = new ArrayList<>();

    private Builder() {}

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

    /** Sets the namespace whose quotas hold for specs that name none. */
    public Builder namespace(String name) {
      namespace = Require.namespace(name);
      return this;
    }

    /** Registers kinds of your own. */
    public Builder kinds(WorkloadKind... own) {
      kinds.addAll(Kinds.of(own));
      return this;
    }

    /**
     * Starts watching, without blocking.
     *
     * @throws LaunchException if there is no usable configuration
     * @throws IllegalStateException if both a client and a kubeconfig or context were set
     */
    public Capacity start() {
      ClusterAccess access = ClusterAccess.of(apiClient, kubeconfig, context);
      return new Capacity(access, requireNonNullElse(namespace, access.namespace()), kinds);
    }
  }
}
