package dev.launch.k8s.testing;

import static java.util.Objects.requireNonNull;

import dev.launch.LaunchException;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.auth.ClusterAccess;
import dev.launch.k8s.internal.version.JarVersions;
import io.kubernetes.client.openapi.ApiClient;
import java.nio.file.Path;
import java.util.List;

/**
 * A real cluster for tests. It is never the user's current context by accident.
 *
 * <p>Thread-safe. Its methods block, and throw {@link IllegalStateException} if a cluster cannot be
 * started, and {@link LaunchException} if a request to it fails.
 */
public final class TestCluster implements AutoCloseable {
  static {
    JarVersions.check();
  }

  /** Where a cluster comes from. */
  interface Provider extends AutoCloseable {
    Path kubeconfig();

    @Override
    default void close() {}
  }

  private final Provider provider;
  private final ApiClient client;
  private final Api api;

  private TestCluster(Provider provider) {
    this.provider = provider;
    client = ClusterAccess.of(null, provider.kubeconfig(), null).client();
    api = new Api(client, Api.DEFAULT_REQUEST_TIMEOUT);
  }

  /**
   * Uses the kubeconfig named in {@code LAUNCH_TEST_KUBECONFIG}; else starts k3s, where Docker runs
   * and {@code testcontainers-k3s} is on the class path; else starts a cluster of native programs.
   */
  public static TestCluster start() {
    String named = System.getenv("LAUNCH_TEST_KUBECONFIG");
    if (named != null && !named.isEmpty()) {
      return connect(Path.of(named));
    }
    return new TestCluster(dockerRuns() ? new K3s(List.of()) : new NativeCluster(true, List.of()));
  }

  /**
   * Uses the current context of this kubeconfig, which needs full rights. Closing leaves the
   * cluster.
   */
  public static TestCluster connect(Path kubeconfig) {
    requireNonNull(kubeconfig);
    return new TestCluster(() -> kubeconfig);
  }

  /**
   * Starts a control plane with no node, for tests that write Nodes or statuses themselves.
   *
   * @param controllerManagerFlags such as {@code --controllers=*,-job}
   */
  public static TestCluster startControlPlane(String... controllerManagerFlags) {
    List<String> flags = List.of(controllerManagerFlags);
    return new TestCluster(
        dockerRuns() ? K3s.controlPlane(flags) : new NativeCluster(false, flags));
  }

  private static boolean dockerRuns() {
    try {
      return K3s.isAvailable();
    } catch (NoClassDefFoundError e) {
      return false; // Testcontainers is an optional dependency
    }
  }

  /** Returns a kubeconfig with full rights. */
  public Path kubeconfig() {
    return provider.kubeconfig();
  }

  /** Returns a client with full rights. */
  public ApiClient client() {
    return client;
  }

  /** Makes a new namespace whose name starts with {@code prefix}, ready for pods. */
  public TestNamespace createNamespace(String prefix) {
    return new TestNamespace(this, api, prefix);
  }

  /** Returns whether this is a cluster of native programs, whose API server can be restarted. */
  public boolean canRestartApiServer() {
    return provider instanceof NativeCluster;
  }

  /**
   * Kills the API server and starts it again, while pods go on. Tests that do this must run alone.
   */
  public void restartApiServer() {
    if (!(provider instanceof NativeCluster cluster)) {
      throw new IllegalStateException(
          "Only a native cluster's API server can be restarted. A FaultProxy can stand in");
    }
    cluster.restartApiServer();
  }

  /** Removes the cluster, if it was started here. That also happens if the JVM dies first. */
  @Override
  public void close() {
    api.close();
    provider.close();
  }
}
