package dev.launch.k8s.testing;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.os.Command;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.auth.ClusterAccess;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.version.JarVersions;
import io.kubernetes.client.openapi.ApiClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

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

    /** Returns the output of kubectl. By default the one on the PATH runs. */
    default String kubectl(List<String> arguments) {
      return run(
          Stream.concat(Stream.of("kubectl", "--kubeconfig=" + kubeconfig()), arguments.stream())
              .toList(),
          Map.of());
    }

    /** Returns what a command prints, and throws {@link IllegalStateException} if it fails. */
    default String run(List<String> command, Map<String, String> env) {
      ProcessBuilder builder = new ProcessBuilder(command);
      builder.environment().putAll(env);
      try {
        Command.Result result = Command.run(builder);
        if (result.exitCode() != 0) {
          throw new IllegalStateException(command + " failed: " + result.output());
        }
        return result.output();
      } catch (IOException e) {
        throw new IllegalStateException("Cannot run " + command + ": " + e.getMessage(), e);
      } catch (InterruptedException e) {
        throw Failures.interrupted(e);
      }
    }

    default void loadImage(Path archive) {
      throw new IllegalStateException(
          "Images can be loaded only into a cluster that was started here. Push them to registry()");
    }

    /** Starts the cluster's registry, unless it runs or there can be none. */
    default void startRegistry() {}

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
      // Both are optional dependencies, and another Testcontainers module brings only the second.
      Class.forName(
          "org.testcontainers.k3s.K3sContainer", false, TestCluster.class.getClassLoader());
      return K3s.isAvailable();
    } catch (ClassNotFoundException | NoClassDefFoundError e) {
      return false;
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

  /**
   * Returns the {@code host:port} of a registry that this JVM can push to over plain HTTP, and that
   * the node pulls from under the same name.
   *
   * <p>A cluster of your own must name it in the ConfigMap {@code
   * kube-public/local-registry-hosting}, as kind and k3d do.
   */
  public String registry() {
    return registry("localRegistryHosting.v1");
  }

  /**
   * As {@link #registry}, for a second one that wants the user {@code launch} with the password
   * {@code launch-test}. A cluster of your own names it in the same way, under the key {@code
   * privateRegistry}.
   */
  public String privateRegistry() {
    return registry("privateRegistry");
  }

  private String registry(String key) {
    provider.startRegistry();
    JsonObject hosting =
        api.get(new Resource("v1", "configmaps").path("kube-public", "local-registry-hosting"))
            .body();
    Matcher host =
        Pattern.compile("(?m)^host: *\"?([^\"\\s]+)")
            .matcher(Json.textMap(hosting, "data").getOrDefault(key, ""));
    if (!host.find()) {
      throw new IllegalStateException(
          "This cluster has no " + key + " in the ConfigMap kube-public/local-registry-hosting");
    }
    return host.group(1);
  }

  /** Returns whether {@link #loadImage} works, as it does unless the cluster is your own. */
  public boolean canLoadImages() {
    return provider instanceof NativeCluster || provider instanceof K3s;
  }

  /**
   * Gives the node the images in an archive, as {@code docker save} writes it. Use a tag other than
   * {@code latest}, which is always pulled.
   */
  public void loadImage(Path archive) {
    provider.loadImage(archive.toAbsolutePath());
  }

  /**
   * Runs kubectl with full rights, and returns its output. Under k3s it runs in the container,
   * where your files are not.
   */
  public String kubectl(String... arguments) {
    return provider.kubectl(List.of(arguments));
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
