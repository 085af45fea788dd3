package dev.launch.k8s.internal.inspect;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.gson.JsonObject;
import dev.launch.ExecResult;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Channels;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.model.Pod;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import okio.Buffer;
import okio.ByteString;

/** Runs a user's command in a pod. See {@link SubmittedRun#exec}. */
public final class PodCommand {
  private static final int MAX_OUTPUT_BYTES = 1 << 20;

  private final Buffer output = new Buffer();
  private final Buffer status = new Buffer();
  private final CompletableFuture<IOException> tooMuch = new CompletableFuture<>();

  private PodCommand() {}

  public static ExecResult run(Api api, Pod pod, Duration timeout, List<String> command) {
    String action = "run " + command.get(0) + " in pod " + pod.name();
    PodCommand running = new PodCommand();
    try (Channels channels =
        api.connect(
            pod.namespace(),
            pod.name(),
            pod.mainContainer().name(),
            command,
            false,
            running::received)) {
      IOException end =
          channels
              .end()
              .applyToEither(running.tooMuch, why -> why)
              .get(NANOSECONDS.convert(timeout), NANOSECONDS);
      return running.result(action, end);
    } catch (IOException | ExecutionException e) {
      throw Refusal.explain(action, e);
    } catch (TimeoutException e) {
      throw new LaunchException(
              LaunchException.Reason.UNAVAILABLE,
              "Cannot " + action + ": it has not ended after " + timeout)
          .withRunnerFault(false);
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
  }

  private synchronized void received(byte channel, ByteString data) {
    if (output.size() + status.size() <= MAX_OUTPUT_BYTES) {
      (channel == Channels.STATUS ? status : output).write(data);
    }
    if (output.size() > MAX_OUTPUT_BYTES) {
      tooMuch.complete(new EOFException());
    }
  }

  private synchronized ExecResult result(String action, IOException end) throws IOException {
    if (tooMuch.isDone()) {
      throw Failures.invalid("Cannot " + action + ": it printed more than 1 MiB");
    }
    if (status.size() == 0) {
      throw end;
    }
    JsonObject told = Json.parse(status.readUtf8());
    if (Json.text(told, "status").equals("Success")) {
      return ExecResult.of(0, output.readUtf8());
    }
    return Json.objects(told, "details.causes").stream()
        .filter(cause -> Json.text(cause, "reason").equals("ExitCode"))
        .findAny()
        .map(
            cause ->
                ExecResult.of(Integer.parseInt(Json.text(cause, "message")), output.readUtf8()))
        .orElseThrow(
            () -> Failures.invalid("Cannot " + action + ": " + Json.text(told, "message")));
  }
}
