package dev.launch.examples;

import static java.util.Objects.requireNonNullElse;

import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.openapi.ApiException;
import io.kubernetes.client.openapi.apis.CoreV1Api;
import io.kubernetes.client.openapi.models.V1Eviction;
import io.kubernetes.client.openapi.models.V1ObjectMeta;
import io.kubernetes.client.util.ClientBuilder;
import io.kubernetes.client.util.KubeConfig;
import java.io.File;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import okhttp3.Response;

/** Evicts pods with the official client, as a drain of their node would. */
public record Drain(ApiClient client, String namespace) {
  static Drain of(Invocation call) throws IOException {
    String usual =
        System.getenv()
            .getOrDefault("KUBECONFIG", System.getProperty("user.home") + "/.kube/config");
    Path file =
        call.namesACluster()
            ? Path.of(call.option("kubeconfig").orElse(usual.split(File.pathSeparator, -1)[0]))
            : call.throwaway().kubeconfig();
    KubeConfig config = KubeConfig.loadKubeConfig(new StringReader(Files.readString(file)));
    config.setFile(file.toAbsolutePath().toFile());
    call.option("context").ifPresent(config::setContext);
    return new Drain(
        ClientBuilder.kubeconfig(config).build(),
        call.option("namespace").orElse(requireNonNullElse(config.getNamespace(), "default")));
  }

  /** Returns whether the server accepted. */
  public boolean evict(String pod) {
    V1Eviction eviction = new V1Eviction().metadata(new V1ObjectMeta().name(pod));
    // The typed call would choke on the answer, which is a Status.
    try (Response response =
        new CoreV1Api(client)
            .createNamespacedPodEviction(pod, namespace, eviction)
            .buildCall(null)
            .execute()) {
      return response.isSuccessful();
    } catch (ApiException | IOException e) {
      return false;
    }
  }
}
