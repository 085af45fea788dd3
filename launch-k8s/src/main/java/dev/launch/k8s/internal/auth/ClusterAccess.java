package dev.launch.k8s.internal.auth;

import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.json.Json;
import io.kubernetes.client.openapi.ApiClient;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A client for one cluster, and the namespace that its configuration names. */
public record ClusterAccess(ApiClient client, String namespace) {
  private static final Path SERVICE_ACCOUNT =
      Path.of("/var/run/secrets/kubernetes.io/serviceaccount");

  public static ClusterAccess of(
      @Nullable ApiClient client, @Nullable Path kubeconfig, @Nullable String context) {
    if (client == null) {
      return find(kubeconfig, context, System.getenv(), SERVICE_ACCOUNT);
    }
    if (kubeconfig != null || context != null) {
      throw new IllegalStateException(
          "Set either apiClient, or kubeconfig and context, but not both");
    }
    return new ClusterAccess(client, ownNamespace(SERVICE_ACCOUNT));
  }

  /** Looks where kubectl looks, but fails where it would fall back to another cluster. */
  static ClusterAccess find(
      @Nullable Path kubeconfig,
      @Nullable String context,
      Map<String, String> env,
      Path serviceAccount) {
    String listed = env.getOrDefault("KUBECONFIG", "");
    if (kubeconfig != null || !listed.isEmpty()) {
      List<Path> files =
          kubeconfig != null
              ? List.of(kubeconfig)
              : Stream.of(listed.split(File.pathSeparator))
                  .filter(name -> !name.isEmpty())
                  .map(Path::of)
                  .toList();
      return new Kubeconfig(files).connect(context);
    }
    Path home =
        Path.of(env.getOrDefault("HOME", System.getProperty("user.home")), ".kube", "config");
    if (Files.exists(home)) {
      return new Kubeconfig(List.of(home)).connect(context);
    }
    String host = env.get("KUBERNETES_SERVICE_HOST");
    if (host == null || context != null) {
      throw Failures.invalid(
          "No kubeconfig: KUBECONFIG is not set and "
              + home
              + " does not exist"
              + (context == null
                  ? ", and this is not a pod"
                  : ", so there is no context '" + context + "'"));
    }
    String server =
        "https://"
            + (host.contains(":") ? "[" + host + "]" : host)
            + ":"
            + env.getOrDefault("KUBERNETES_SERVICE_PORT", "443");
    ApiClient client =
        Kubeconfig.client(
            Json.of(
                "server",
                server,
                "certificate-authority",
                serviceAccount.resolve("ca.crt").toString()),
            Json.of("tokenFile", serviceAccount.resolve("token").toString()),
            null);
    return new ClusterAccess(client, ownNamespace(serviceAccount));
  }

  private static String ownNamespace(Path serviceAccount) {
    Path file = serviceAccount.resolve("namespace");
    try {
      return Files.exists(file) ? Files.readString(file).strip() : "default";
    } catch (IOException e) {
      throw Failures.invalid("Cannot read the pod's namespace: " + e);
    }
  }
}
