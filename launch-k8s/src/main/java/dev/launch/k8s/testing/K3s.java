package dev.launch.k8s.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.k3s.K3sContainer;
import org.testcontainers.utility.DockerImageName;

/** k3s in Docker. Testcontainers removes it if the JVM dies. */
final class K3s implements TestCluster.Provider {
  private final K3sContainer container =
      new K3sContainer(DockerImageName.parse("rancher/k3s:v1.34.3-k3s1"));
  private final Path kubeconfig;

  K3s(List<String> flags) {
    container.setCommand(
        Stream.concat(Stream.of(container.getCommandParts()), flags.stream())
            .toArray(String[]::new));
    if (!flags.isEmpty()) {
      container.waitingFor(Wait.forLogMessage(".*k3s is up and running.*", 1));
    }
    container.start();
    try {
      kubeconfig =
          Files.writeString(
              Files.createTempFile("launch-k3s", ".yaml"), container.getKubeConfigYaml());
    } catch (IOException e) {
      container.stop();
      throw new IllegalStateException("Cannot write the kubeconfig", e);
    }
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
  public void close() {
    container.stop();
    kubeconfig.toFile().delete();
  }
}
