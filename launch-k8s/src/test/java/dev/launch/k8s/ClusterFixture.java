package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.auth.ClusterAccess;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.tracking.Address;
import dev.launch.k8s.testing.FaultProxy;
import dev.launch.k8s.testing.KubernetesExtension;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.support.Eventually;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.yaml.snakeyaml.Yaml;

/** A namespace for each test, with runners that have only the rights of the Role in the docs. */
@ExtendWith(KubernetesExtension.class)
public abstract class ClusterFixture {
  protected static final Duration PATIENCE = Eventually.PATIENCE;

  protected TestNamespace namespace;
  protected Api admin;
  private Discovery discovery;
  private Path roleKubeconfig;
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  @BeforeEach
  protected void openNamespace(TestCluster cluster) {
    admin = closing(new Api(cluster.client(), Duration.ofSeconds(30)));
    discovery = new Discovery(admin);
    namespace = cluster.createNamespace(getClass().getSimpleName());
    closing(goesWithTheCluster(cluster) ? this::deleteJobsAndPods : namespace);
  }

  /**
   * Returns whether the namespace is left for the cluster's end, once its Jobs and pods are gone.
   * Deleting one takes Kubernetes some 300 requests, which is more than most tests make.
   */
  protected boolean goesWithTheCluster(TestCluster cluster) {
    return cluster.canLoadImages(); // only a cluster that was started here
  }

  private void deleteJobsAndPods() {
    delete(path("batch/v1", "Job", ""));
    delete(path("v1", "Pod", ""));
  }

  @AfterEach
  protected void closeAll() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  protected final <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  protected static JsonObject yaml(String text) {
    return Json.tree(new Yaml().load(text)).getAsJsonObject();
  }

  protected static JsonObject documentedRole() {
    try {
      return yaml(Files.readString(Path.of("../docs/role.yaml")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  protected final Path roleKubeconfig() {
    if (roleKubeconfig == null) {
      roleKubeconfig = kubeconfigWith(documentedRole());
    }
    return roleKubeconfig;
  }

  /**
   * Returns a kubeconfig for a new service account that has just this Role. It lives in another
   * namespace, so that its token outlasts this one.
   */
  protected final Path kubeconfigWith(JsonObject role) {
    String name = "user-" + Hashes.random(6);
    create(Json.set(role, "metadata.name", name));
    Resource accounts = new Resource("v1", "serviceaccounts");
    admin
        .create(accounts.path("default"), Json.of("metadata", Json.of("name", name)), false)
        .orThrow("create an account");
    closing(() -> delete(accounts.path("default", name)));
    create(
        """
        {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: NAME},
         roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: NAME},
         subjects: [{kind: ServiceAccount, name: NAME, namespace: default}]}
        """
            .replace("NAME", name));
    JsonObject request =
        yaml("{apiVersion: authentication.k8s.io/v1, kind: TokenRequest, spec: {}}");
    String token =
        Json.text(
            admin
                .create(accounts.path("default", name) + "/token", request, false)
                .orThrow("get a token"),
            "status.token");
    try {
      JsonObject config = yaml(Files.readString(namespace.cluster().kubeconfig()));
      Json.objects(config, "users").forEach(user -> user.add("user", Json.of("token", token)));
      Json.objects(config, "contexts")
          .forEach(context -> Json.set(context, "context.namespace", namespace.name()));
      Path file =
          Files.writeString(Files.createTempFile("kubeconfig", ".json"), Json.write(config));
      closing(() -> Files.delete(file));
      try (Api own = new Api(ClusterAccess.of(null, file, null).client(), PATIENCE)) {
        eventually(() -> own.get(Resource.PODS.path(namespace.name())).orThrow("use the Role"));
      }
      return file;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  protected final KubernetesRunner.Builder builder() {
    return KubernetesRunner.builder().kubeconfig(roleKubeconfig());
  }

  protected final KubernetesRunner runner() {
    return closing(builder().build());
  }

  protected final FaultProxy proxy() {
    return closing(FaultProxy.start(roleKubeconfig()));
  }

  protected final KubernetesRunner runner(FaultProxy proxy) {
    return closing(
        KubernetesRunner.builder()
            .kubeconfig(proxy.kubeconfig())
            .requestTimeout(Duration.ofSeconds(5))
            .build());
  }

  protected static RunSpec.Builder script(String script) {
    return RunSpec.builder()
        .image("busybox:1.36")
        .command("sh", "-c", script)
        .terminationGracePeriod(Duration.ofSeconds(1));
  }

  /** A Job that makes no pod, for tests that need only an object. */
  protected static RunSpec.Builder suspended() {
    return script("echo done")
        .manifest("{apiVersion: batch/v1, kind: Job, spec: {suspend: true, template: {}}}");
  }

  /** A run that ends when {@link #release} is called: its container waits for a Secret. */
  protected static RunSpec.Builder gated(String script) {
    return script(script).envFromSecret("GATE", "gate", "open");
  }

  protected final void release() {
    create("{apiVersion: v1, kind: Secret, metadata: {name: gate}, stringData: {open: now}}");
  }

  protected static SubmittedRun awaitState(SubmittedRun run, RunState state) {
    eventually(
        () ->
            assertThat(run.status().state() == state || run.status().state().isFinal())
                .as("%s to be %s", run.status(), state)
                .isTrue());
    assertThat(run.status().state()).as(run.status().toString()).isEqualTo(state);
    return run;
  }

  protected static RunStatus assertEnds(SubmittedRun run, RunState state, Cause cause)
      throws Exception {
    RunStatus status = run.await(PATIENCE);
    assertThat(status.state()).as(status.toString()).isEqualTo(state);
    assertThat(status.cause().orElse(null)).as(status.toString()).isEqualTo(cause);
    return status;
  }

  protected static LaunchException refusal(
      LaunchException.Reason reason, org.assertj.core.api.ThrowableAssert.ThrowingCallable call) {
    LaunchException thrown = catchThrowableOfType(LaunchException.class, call);
    assertThat(thrown).isNotNull();
    assertThat(thrown.reason()).as(thrown.getMessage()).isEqualTo(reason);
    return thrown;
  }

  protected static List<String> texts(Stream<LogLine> lines) {
    try (lines) {
      return lines.map(LogLine::text).toList();
    }
  }

  protected static String nameOf(SubmittedRun run) {
    return Address.of(run.ref()).name();
  }

  protected final String path(String apiVersion, String kind, String name) {
    Discovery.Found found = discovery.find(apiVersion, kind);
    return found.resource().path(found.namespaced() ? namespace.name() : "")
        + (name.isEmpty() ? "" : "/" + name);
  }

  protected final String pathOf(SubmittedRun run) {
    Address address = Address.of(run.ref());
    return path(address.apiVersion(), address.kind(), address.name());
  }

  protected final JsonObject objectOf(SubmittedRun run) {
    return admin.get(pathOf(run)).orThrow("read");
  }

  protected final JsonObject create(String yaml) {
    return create(yaml(yaml));
  }

  protected final JsonObject create(JsonObject object) {
    return admin
        .create(path(Json.text(object, "apiVersion"), Json.text(object, "kind"), ""), object, false)
        .orThrow("create");
  }

  protected final void patch(String path, String yaml) {
    admin.patch(path, yaml(yaml)).orThrow("patch");
  }

  protected final void delete(String path) {
    admin.call("DELETE", path, Map.of("propagationPolicy", "Background"), null).orThrow("delete");
  }

  protected final List<JsonObject> list(String apiVersion, String kind) {
    return Json.objects(admin.get(path(apiVersion, kind, "")).orThrow("list"), "items");
  }

  protected final List<JsonObject> jobs() {
    return list("batch/v1", "Job");
  }

  protected final List<JsonObject> pods() {
    return list("v1", "Pod");
  }

  protected final void awaitJobCondition(SubmittedRun run, String type) {
    eventually(
        () ->
            assertThat(Json.text(Json.condition(objectOf(run), type), "status")).isEqualTo("True"));
  }

  /** Returns a node that has a kubelet. Some tests add others, whose taints keep pods away. */
  protected final JsonObject realNode() {
    return list("v1", "Node").stream()
        .filter(node -> !Json.text(node, "status.nodeInfo.kubeletVersion").isEmpty())
        .findFirst()
        .orElseThrow();
  }
}
