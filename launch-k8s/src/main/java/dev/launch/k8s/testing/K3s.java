package dev.launch.k8s.testing;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.internal.errors.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.k3s.K3sContainer;
import org.testcontainers.utility.DockerImageName;
import org.testcontainers.utility.MountableFile;

/** k3s in Docker. Testcontainers removes it if the JVM dies. */
final class K3s implements TestCluster.Provider {
  private static final int LINES_SHOWN = 30;
  private static final String HTPASSWD =
      "launch:$2b$04$b0SrfAlipFlZhgNLVECAUeTV7VwI82GklHqgCEsyYTyOgm7pe6B0u";

  private final K3sContainer container =
      new K3sContainer(DockerImageName.parse("rancher/k3s:v1.34.3-k3s1"));
  private final Queue<String> lastLines = new ConcurrentLinkedQueue<>();
  private final Path kubeconfig;

  /** The registry has one port inside and outside the container, so that an image has one name. */
  private final int registryPort = NativeCluster.freePorts();

  @GuardedBy("this")
  private final List<GenericContainer<?>> registries = new ArrayList<>();

  K3s(List<String> flags) {
    container.setCommand(
        Stream.concat(Stream.of(container.getCommandParts()), flags.stream())
            .toArray(String[]::new));
    container.setPortBindings(
        Stream.of(registryPort, registryPort + 1)
            .map(port -> "127.0.0.1:" + port + ":" + port)
            .toList());
    boolean hasNode = !flags.contains("--disable-agent");
    if (!hasNode) {
      container.waitingFor(Wait.forLogMessage(".*k3s is up and running.*", 1));
    }
    // In the host's namespace, a kubelet would kill the pods of another k3s as strays.
    container.withCreateContainerCmdModifier(
        create -> requireNonNull(create.getHostConfig()).withCgroupnsMode("private"));
    container.getBinds().removeIf(bind -> bind.getPath().equals("/sys/fs/cgroup"));
    container.withLogConsumer(frame -> remember(frame.getUtf8StringWithoutLineEnding()));
    try {
      container.start();
      if (hasNode) {
        prepareNode();
      }
      kubeconfig =
          Files.writeString(
              Files.createTempFile("launch-k3s", ".yaml"), container.getKubeConfigYaml());
    } catch (IOException | RuntimeException e) {
      container.stop();
      throw new IllegalStateException(
          "k3s did not come up: "
              + e.getMessage()
              + "\nIts log ends with:\n"
              + String.join("\n", lastLines)
              + "\nIt needs a Docker that is not rootless and runs privileged containers, with 2 GB of memory and a tenth of its disk free."
              + " Or name a cluster of your own in LAUNCH_TEST_KUBECONFIG",
          e);
    }
  }

  private void remember(String line) {
    lastLines.add(line);
    if (lastLines.size() > LINES_SHOWN) {
      lastLines.poll();
    }
  }

  /**
   * Waits for the node and pulls the tests' image, so that no test with a short timeout races
   * either.
   */
  private void prepareNode() {
    exec(
        "sh",
        "-c",
        "for try in $(seq 180); do kubectl wait --for=condition=Ready node --all --timeout=1s && exit; sleep 1; done; exit 1");
    exec("crictl", "pull", "busybox:1.36");
  }

  private String exec(String... command) {
    try {
      ExecResult result = container.execInContainer(command);
      if (result.getExitCode() != 0) {
        throw new IllegalStateException(List.of(command) + " failed: " + result.getStderr());
      }
      return result.getStdout();
    } catch (IOException e) {
      throw new IllegalStateException("Cannot run " + List.of(command), e);
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
  }

  @Override
  public String kubectl(List<String> arguments) {
    return exec(Stream.concat(Stream.of("kubectl"), arguments.stream()).toArray(String[]::new));
  }

  @Override
  public synchronized void loadImage(Path archive) {
    container.copyFileToContainer(MountableFile.forHostPath(archive), "/tmp/image.tar");
    exec("ctr", "-n", "k8s.io", "images", "import", "/tmp/image.tar");
  }

  /** The registry shares the network of k3s, where containerd takes plain HTTP from localhost. */
  @Override
  public synchronized void startRegistry() {
    if (registries.isEmpty()) {
      registries.add(registry(registryPort));
      registries.add(
          registry(registryPort + 1)
              .withCopyToContainer(Transferable.of(HTPASSWD), "/htpasswd")
              .withEnv(
                  Map.of(
                      "REGISTRY_AUTH",
                      "htpasswd",
                      "REGISTRY_AUTH_HTPASSWD_REALM",
                      "test",
                      "REGISTRY_AUTH_HTPASSWD_PATH",
                      "/htpasswd")));
      registries.forEach(GenericContainer::start);
      exec(
          "kubectl",
          "create",
          "configmap",
          "local-registry-hosting",
          "--namespace=kube-public",
          "--from-literal=localRegistryHosting.v1=host: localhost:" + registryPort,
          "--from-literal=privateRegistry=host: localhost:" + (registryPort + 1));
    }
  }

  private GenericContainer<?> registry(int port) {
    return new GenericContainer<>(DockerImageName.parse("registry:2"))
        .withNetworkMode("container:" + container.getContainerId())
        .withEnv("REGISTRY_HTTP_ADDR", ":" + port)
        .waitingFor(Wait.forLogMessage(".*listening on.*", 1));
  }

  static boolean isAvailable() {
    return DockerClientFactory.instance().isDockerAvailable();
  }

  static TestCluster.Provider controlPlane(List<String> controllerFlags) {
    return new K3s(
        Stream.concat(
                Stream.of("--disable-agent"),
                controllerFlags.stream()
                    .map(flag -> "--kube-controller-manager-arg=" + flag.replaceFirst("^--", "")))
            .toList());
  }

  @Override
  public Path kubeconfig() {
    return kubeconfig;
  }

  @Override
  public synchronized void close() {
    registries.forEach(GenericContainer::stop);
    container.stop();
    kubeconfig.toFile().delete();
  }
}
