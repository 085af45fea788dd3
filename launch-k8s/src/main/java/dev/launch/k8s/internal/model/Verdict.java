package dev.launch.k8s.internal.model;

import com.google.gson.JsonObject;
import dev.launch.RunStatus;
import dev.launch.internal.status.StatusJson;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A final status as it is recorded on the workload.
 *
 * @param imposed whether we ended the run, and so must stop the workload
 * @param graceSeconds the grace period of a cancellation, if it had its own
 */
public record Verdict(RunStatus status, boolean imposed, @Nullable Long graceSeconds) {
  public String toJson() {
    JsonObject json = StatusJson.write(status.toBuilder().pods(List.of()).build());
    json.addProperty("imposed", imposed);
    if (graceSeconds != null) {
      json.addProperty("graceSeconds", graceSeconds);
    }
    return Json.write(json);
  }

  /** Returns null if there is no verdict, or the text is not one. */
  public static @Nullable Verdict parse(String text) {
    if (text.isEmpty()) {
      return null;
    }
    try {
      JsonObject json = Json.parse(text);
      RunStatus status = StatusJson.read(json);
      int grace = Json.number(json, "graceSeconds", -1);
      return status.state().isFinal()
          ? new Verdict(
              status, Json.isTrue(json, "imposed"), grace < 0 ? null : Long.valueOf(grace))
          : null;
    } catch (RuntimeException e) {
      return null;
    }
  }
}
