package dev.launch.k8s.internal.auth;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.os.Command;
import dev.launch.k8s.internal.json.Json;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a credential plugin. The official client's way has no timeout, and drops the expiry.
 *
 * <p>See
 * https://kubernetes.io/docs/reference/access-authn-authz/authentication/#client-go-credential-plugins.
 */
final class ExecPlugin {
  private static final Logger log = LoggerFactory.getLogger(ExecPlugin.class);
  private static final int TIMEOUT_SECONDS = 30;
  private static final int MAX_LOGGED_CHARS = 256 << 10;
  private static final String CLUSTER_EXTENSION = "client.authentication.k8s.io/exec";

  private ExecPlugin() {}

  /**
   * Returns the {@code status} of the ExecCredential that the plugin prints. What it says on
   * stderr, such as a prompt, is logged.
   */
  static JsonObject run(JsonObject exec, JsonObject cluster) throws IOException {
    String name = "The exec plugin '" + Json.text(exec, "command") + "'";
    ProcessBuilder command = command(exec, cluster);
    AtomicLong logged = new AtomicLong();
    Command.Result result;
    try {
      result =
          Command.run(
              command,
              Duration.ofSeconds(TIMEOUT_SECONDS),
              text -> {
                if (logged.getAndAdd(text.length()) < MAX_LOGGED_CHARS) {
                  log.warn("{} says: {}", name, text.strip());
                }
              });
    } catch (IOException e) {
      throw new IOException(name + " cannot be started. " + Json.text(exec, "installHint"), e);
    } catch (TimeoutException e) {
      throw new IOException(
          name
              + " did not answer in "
              + TIMEOUT_SECONDS
              + " s. "
              + LogTails.cut(String.valueOf(e.getMessage())));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    if (result.exitCode() != 0) {
      throw new IOException(
          name + " exited with code " + result.exitCode() + ": " + LogTails.cut(result.errors()));
    }
    try {
      return Json.object(Json.parse(result.output()), "status");
    } catch (JsonParseException | IllegalStateException e) {
      throw new IOException(name + " did not print an ExecCredential");
    }
  }

  private static ProcessBuilder command(JsonObject exec, JsonObject cluster) throws IOException {
    List<String> command = new ArrayList<>(List.of(Json.text(exec, "command")));
    command.addAll(Json.texts(exec, "args"));
    ProcessBuilder builder = new ProcessBuilder(command);
    for (JsonObject variable : Json.objects(exec, "env")) {
      if (Json.text(variable, "value").indexOf(0) >= 0) {
        throw new IOException(
            "The exec plugin's " + Json.text(variable, "name") + " holds a NUL character");
      }
      builder.environment().put(Json.text(variable, "name"), Json.text(variable, "value"));
    }
    JsonObject spec =
        Json.of(
            "interactive",
            false,
            "cluster",
            Json.isTrue(exec, "provideClusterInfo") ? clusterInfo(cluster) : null);
    builder
        .environment()
        .put(
            "KUBERNETES_EXEC_INFO",
            Json.write(
                Json.of(
                    "apiVersion",
                    Json.text(exec, "apiVersion"),
                    "kind",
                    "ExecCredential",
                    "spec",
                    spec)));
    return builder;
  }

  /**
   * See
   * https://kubernetes.io/docs/reference/config-api/client-authentication.v1/#client-authentication-k8s-io-v1-Cluster.
   */
  private static JsonObject clusterInfo(JsonObject cluster) throws IOException {
    JsonObject info = cluster.deepCopy();
    info.keySet()
        .retainAll(
            Set.of(
                "server",
                "tls-server-name",
                "insecure-skip-tls-verify",
                "certificate-authority-data",
                "proxy-url",
                "disable-compression"));
    String authority = Json.text(cluster, "certificate-authority");
    if (!authority.isEmpty() && Json.text(info, "certificate-authority-data").isEmpty()) {
      info.addProperty(
          "certificate-authority-data",
          Base64.getEncoder().encodeToString(Files.readAllBytes(Path.of(authority))));
    }
    Json.objects(cluster, "extensions").stream()
        .filter(extension -> Json.text(extension, "name").equals(CLUSTER_EXTENSION))
        .forEach(extension -> info.add("config", extension.get("extension")));
    return info;
  }
}
