package dev.launch.k8s;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.RunFiles;
import dev.launch.RunMonitor;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.code.CodeArchives;
import dev.launch.internal.errors.Require;
import dev.launch.internal.files.RunFolders;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.auth.ClusterAccess;
import dev.launch.k8s.internal.files.ClaimFolder;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.render.FilesAccess;
import dev.launch.k8s.internal.render.Helpers;
import dev.launch.k8s.internal.render.Names;
import dev.launch.k8s.internal.render.Renderer;
import dev.launch.k8s.internal.render.Rendering;
import dev.launch.k8s.internal.render.RunSecrets;
import dev.launch.k8s.internal.resources.PodResources;
import dev.launch.k8s.internal.submit.Finder;
import dev.launch.k8s.internal.submit.RunnerFaults;
import dev.launch.k8s.internal.submit.Submitter;
import dev.launch.k8s.internal.tracking.Cluster;
import dev.launch.k8s.internal.tracking.Tracker;
import dev.launch.k8s.internal.version.JarVersions;
import dev.launch.k8s.status.WorkloadKind;
import io.kubernetes.client.openapi.ApiClient;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs Jobs and custom training workloads on Kubernetes.
 *
 * <pre>{@code
 * try (Runner runner = KubernetesRunner.builder().namespace("ml").build()) {
 *   RunSpec spec = RunSpec.builder().image("busybox:1.36").command("echo", "hello").build();
 *   RunStatus status = runner.submit(spec).await();
 * }
 * }</pre>
 *
 * <p>Thread-safe, and meant to be shared: all its runs use the same few watches, which start with
 * the first call that needs them.
 */
public final class KubernetesRunner implements Runner {
  static {
    JarVersions.check();
  }

  private final Renderings renderings;
  private final Cluster cluster;
  private final Tracker tracker;
  private final Submitter submitter;
  private final Finder finder;
  private final RunnerFaults faults;
  private final Set<String> namespaces = ConcurrentHashMap.newKeySet();

  private KubernetesRunner(Builder builder) {
    ClusterAccess access = ClusterAccess.of(builder.apiClient, builder.kubeconfig, builder.context);
    renderings = builder.renderings(access.namespace());
    Renderer renderer = renderings.renderer();
    if (builder.allNamespaces) {
      namespaces.add(Cluster.ALL_NAMESPACES);
    } else {
      namespaces.add(renderer.defaultNamespace());
      namespaces.addAll(builder.followedNamespaces);
    }
    List<Kind> followed =
        builder.kinds.stream()
            .map(kind -> renderer.kinds().get(kind.apiVersion(), kind.kind()))
            .distinct()
            .toList();
    Api api = new Api(access.client(), builder.requestTimeout);
    cluster =
        new Cluster(
            api,
            new Discovery(api),
            renderer.kinds(),
            Names.ownerLabel(builder.owner),
            List.copyOf(namespaces),
            followed,
            requireNonNullElse(builder.startGracePeriod, Duration.ofMinutes(5)),
            requireNonNullElse(builder.startGracePeriod, Duration.ofSeconds(10)));
    tracker = new Tracker(cluster);
    faults = new RunnerFaults(cluster, renderer.defaultNamespace());
    submitter = new Submitter(cluster, tracker, faults, builder.submitsPerSecond);
    finder = new Finder(cluster, tracker);
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * {@inheritDoc}
   *
   * <p>Passing faults are retried for up to four request timeouts. A submit that is refused is
   * undone. After one that got no answer the run may exist, and submitting its id again completes
   * it.
   */
  @Override
  public SubmittedRun submit(RunSpec spec) {
    tracker.checkOpen();
    Optional<SubmittedRun> run = submit(spec, true);
    // The manifest's own name was taken.
    return run.or(() -> submit(spec, false)).orElseThrow();
  }

  private Optional<SubmittedRun> submit(RunSpec spec, boolean keepName) {
    Rendering rendering = renderings.checked(spec, keepName);
    if (rendering.code() != null && !submitter.canShareCode(rendering.namespace())) {
      rendering = renderings.checked(renderings.renderer().render(spec, keepName, false));
    }
    SubmittedRun run = submitter.submit(rendering, spec.id().isPresent());
    if (!namespaces.contains(Cluster.ALL_NAMESPACES)) {
      namespaces.add(rendering.namespace());
    }
    return Optional.ofNullable(run);
  }

  /**
   * Returns what {@link #submit} would send, apart from the random parts of names and labels. Does
   * no I/O.
   *
   * @throws LaunchException if the spec is invalid, or a policy refuses it
   */
  public RenderedRun render(RunSpec spec) {
    return renderings.show(spec);
  }

  /**
   * Renders a spec and has the API server validate it, storing nothing. It does not tell whether
   * the id is free. Blocks on I/O.
   *
   * @throws LaunchException if {@link #submit} would be refused for what the spec says
   */
  public RenderedRun dryRun(RunSpec spec) {
    tracker.checkOpen();
    Rendering rendering = renderings.checked(spec, true);
    return renderings.show(rendering, submitter.validate(rendering));
  }

  /**
   * {@inheritDoc}
   *
   * <p>Looks among all known kinds, in the namespaces that this runner follows or has submitted to.
   */
  @Override
  public Optional<SubmittedRun> attach(String id) {
    tracker.checkOpen();
    return finder.byId(requireNonNull(id), Set.copyOf(namespaces));
  }

  @Override
  public Optional<SubmittedRun> attach(RunRef ref) {
    tracker.checkOpen();
    return finder.byRef(ref);
  }

  @Override
  public Optional<SubmittedRun> find(RunSpec spec) {
    tracker.checkOpen();
    if (spec.id().isEmpty()) {
      return Optional.empty();
    }
    Rendering rendering = renderings.renderer().render(spec, true);
    return Optional.ofNullable(
        faults.classifying(rendering, () -> finder.bySpec(rendering).orElse(null)));
  }

  /** Counts every replica of the manifest's pod templates, with their sidecars. */
  @Override
  public Map<String, BigDecimal> totalResources(RunSpec spec) {
    return PodResources.total(renderings.renderer().render(spec.withoutCode(), true), spec);
  }

  /**
   * {@inheritDoc}
   *
   * <p>Each call of the result starts a pod, with the spec's image unless the builder names a
   * {@linkplain Builder#helperImage helper}.
   */
  @Override
  public RunFiles files(RunSpec spec) {
    String id = RunFolders.outputId(spec);
    Rendering rendering =
        renderings
            .renderer()
            .render(spec.withoutCode().toBuilder().id(spec.id().orElse(id)).build(), true);
    // The pod takes the spec's account and rights, so the policies must allow the spec.
    renderings.checked(rendering);
    JsonObject login =
        rendering.secrets().stream()
            .filter(
                secret ->
                    Json.text(secret, "metadata.name")
                        .equals(RunSecrets.registryName(rendering.name())))
            .findAny()
            .orElse(null);
    FilesAccess access = FilesAccess.parse(Json.annotation(rendering.workload(), LabelKeys.FILES));
    return ClaimFolder.files(
        cluster.api(), rendering.namespace(), access, login, cluster.startGracePeriod());
  }

  /** Returns the view of all of this runner's runs, and starts its watches. Does not block. */
  @Override
  public RunMonitor monitor() {
    if (!tracker.isClosed()) {
      tracker.followConfigured();
    }
    return tracker;
  }

  @Override
  public void close() {
    tracker.close();
  }

  /** Builds a {@link KubernetesRunner}. No setter is required. Not thread-safe. */
  public static final class Builder {
    private @Nullable Path kubeconfig;
    private @Nullable String context;
    private @Nullable ApiClient apiClient;
    private @Nullable String namespace;
    private final Set<String> followedNamespaces = new TreeSet<>();
    private boolean allNamespaces;
    private final List<Kind> kinds = new ArrayList<>(List.of(Kinds.DEFAULT));
    private final List<Policy> policies = new ArrayList<>();
    private String owner = "default";
    private Duration startTimeout = Duration.ofMinutes(30);
    private @Nullable Duration startGracePeriod;
    private Duration requestTimeout = Api.DEFAULT_REQUEST_TIMEOUT;
    private double submitsPerSecond;
    private String filesClaim = "";
    private @Nullable String helperImage;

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

    /** Sets the namespace for specs that name none, in place of the context's or the pod's own. */
    public Builder namespace(String name) {
      namespace = Require.namespace(name);
      return this;
    }

    /** Has the monitor follow these namespaces too, each with watches of its own. */
    public Builder followNamespaces(String... names) {
      Stream.of(names).map(Require::namespace).forEach(followedNamespaces::add);
      return this;
    }

    /** Follows every namespace through one set of watches, which takes a ClusterRole. */
    public Builder followAllNamespaces() {
      allNamespaces = true;
      return this;
    }

    /**
     * Has the monitor find runs of these kinds too, beside Jobs, and registers those that are your
     * own. Any other kind is followed from its first submit or attach.
     */
    public Builder kinds(WorkloadKind... more) {
      kinds.addAll(Kinds.of(more));
      return this;
    }

    /**
     * As {@link #kinds}, but in place of Job and earlier calls, for a Role with no right to Jobs.
     */
    public Builder onlyKinds(WorkloadKind... only) {
      Require.atLeast(1, only.length, "The number of kinds");
      kinds.clear();
      return kinds(only);
    }

    /** Sets whose runs this runner sees. Any text; the default is {@code "default"}. */
    public Builder owner(String name) {
      owner = Require.text(name, "owner");
      return this;
    }

    /** Sets the start timeout for specs that set none. The default is 30 minutes. */
    public Builder startTimeout(Duration timeout) {
      startTimeout = Require.positive(timeout, "startTimeout");
      return this;
    }

    /** Lets runs whose spec sets no start timeout wait for as long as it takes. */
    public Builder noStartTimeout() {
      startTimeout = Duration.ZERO;
      return this;
    }

    /**
     * Sets how long a failing image pull or a missing Secret gets to heal. The default is 5
     * minutes, and 10 s for an image that its registry says does not exist.
     */
    public Builder startGracePeriod(Duration period) {
      startGracePeriod = Require.notNegative(period, "startGracePeriod");
      return this;
    }

    /**
     * Sets how long one request may take, 15 s by default. Calls are retried for four times this,
     * and a silent watch is noticed within four times this.
     */
    public Builder requestTimeout(Duration timeout) {
      requestTimeout = Require.positive(timeout, "requestTimeout");
      return this;
    }

    /** Spaces submits evenly, by blocking their callers. By default there is no limit. */
    public Builder submitsPerSecond(double rate) {
      Require.that(rate > 0, "submitsPerSecond must be positive, not " + rate);
      submitsPerSecond = rate;
      return this;
    }

    /**
     * Keeps runs' {@linkplain RunSpec.Builder#outputFolder output folders} on this
     * PersistentVolumeClaim, which must be in each run's namespace. For pods on several nodes at
     * once, it must be {@code ReadWriteMany}.
     */
    public Builder filesClaim(String name) {
      filesClaim = Require.text(name, "filesClaim");
      return this;
    }

    /**
     * Unpacks code and reads output folders with this image, such as {@code busybox:1.36}. By
     * default each run's own image does that, which then needs a shell, tar and gzip.
     */
    public Builder helperImage(String image) {
      helperImage = Require.text(image, "helperImage");
      return this;
    }

    /** Adds a check that every rendered run must pass. */
    public Builder policy(Policy policy) {
      policies.add(requireNonNull(policy));
      return this;
    }

    /**
     * Returns what a runner with these settings would send, with no cluster and no kubeconfig.
     *
     * @throws LaunchException if the spec is invalid, or a policy refuses it
     */
    public RenderedRun render(RunSpec spec) {
      return renderings("default").show(spec);
    }

    private Renderings renderings(String fallbackNamespace) {
      return new Renderings(
          new Renderer(
              new KindCatalog(kinds),
              owner,
              requireNonNullElse(namespace, fallbackNamespace),
              startTimeout,
              new Helpers(filesClaim, helperImage, new CodeArchives())),
          List.copyOf(policies));
    }

    /**
     * Reads the credentials, running an exec plugin if there is one, but sends no request.
     *
     * @throws LaunchException if there is no usable configuration
     * @throws IllegalStateException if both a client and a kubeconfig or context were set
     */
    public KubernetesRunner build() {
      return new KubernetesRunner(this);
    }
  }
}
