package dev.launch.k8s.internal.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;

/** Runs a credential plugin. The official client's way has no timeout, and drops the expiry. */
final class ExecPlugin {
  private static final int TIMEOUT_SECONDS = 30;

  private ExecPlugin() {}

  /** Returns the {@code status} of the ExecCredential that the plugin prints. */
  static JsonObject run(JsonObject exec, JsonObject cluster) throws IOException {
    String name = "The exec plugin '" + Json.text(exec, "command") + "'";
    Process process;
    try {
      process = command(exec, cluster).start();
    } catch (IOException e) {
      throw new IOException(name + " cannot be started. " + Json.text(exec, "installHint"), e);
    }
    try {
      process.getOutputStream().close();
      if (!process.waitFor(TIMEOUT_SECONDS, SECONDS)) {
        throw new IOException(name + " did not answer in " + TIMEOUT_SECONDS + " s");
      }
      if (process.exitValue() != 0) {
        throw new IOException(
            name
                + " exited with code "
                + process.exitValue()
                + ": "
                + printed(process.getErrorStream()));
      }
      return Json.object(Json.parse(printed(process.getInputStream())), "status");
    } catch (JsonParseException | IllegalStateException e) {
      throw new IOException(name + " did not print an ExecCredential");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }

  /** Does not wait for the pipe's end, which a child of the plugin may hold open. */
  private static String printed(InputStream pipe) throws IOException {
    return new String(pipe.readNBytes(pipe.available()), UTF_8).strip();
  }

  private static ProcessBuilder command(JsonObject exec, JsonObject cluster) {
    List<String> command = new ArrayList<>(List.of(Json.text(exec, "command")));
    command.addAll(Json.texts(exec, "args"));
    ProcessBuilder builder = new ProcessBuilder(command);
    for (JsonObject variable : Json.objects(exec, "env")) {
      builder.environment().put(Json.text(variable, "name"), Json.text(variable, "value"));
    }
    JsonObject spec =
        Json.of(
            "interactive",
            false,
            "cluster",
            Json.isTrue(exec, "provideClusterInfo") ? cluster : null);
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
}
