package dev.launch.k8s.internal.model;

import com.google.gson.JsonObject;
import com.google.gson.stream.JsonReader;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Streaming;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * What we keep of a Kueue Workload.
 *
 * @param active false once it was deactivated, after which nothing admits it
 * @param since when it was last admitted
 * @param startFailure why Kueue has given up starting it, or empty
 */
public record KueueWorkload(
    String uid,
    String resourceVersion,
    String name,
    String workloadUid,
    boolean active,
    boolean admitted,
    boolean preempted,
    String message,
    long since,
    int evictions,
    String startFailure) {

  public static KueueWorkload read(JsonReader in) throws IOException {
    JsonObject object = new JsonObject();
    for (boolean open = Streaming.enterObject(in); open && Streaming.nextField(in); ) {
      String part = in.nextName();
      object.add(
          part,
          Streaming.fields(in, name -> !name.equals("podSets") && !name.equals("managedFields")));
    }
    JsonObject evicted = Json.condition(object, "Evicted");
    JsonObject admitted = Json.condition(object, "Admitted");
    JsonObject quota = Json.condition(object, "QuotaReserved");
    JsonObject finished = Json.condition(object, "Finished");
    boolean isEvicted = Json.isTrue(evicted, "status");
    boolean active = !Json.text(object, "spec.active").equals("false");
    List<String> messages = new ArrayList<>();
    messages.add(
        Json.text(isEvicted ? evicted : Json.condition(object, "DeactivationTarget"), "message"));
    if (active && !Json.isTrue(quota, "status")) {
      messages.add(Json.text(quota, "message"));
    }
    messages.removeIf(String::isEmpty);
    int evictions =
        Json.objects(object, "status.schedulingStats.evictions").stream()
            .filter(entry -> !Json.text(entry, "reason").startsWith("Deactivated"))
            .mapToInt(entry -> Json.number(entry, "count", 0))
            .sum();
    return new KueueWorkload(
        Json.text(object, "metadata.uid"),
        Json.text(object, "metadata.resourceVersion"),
        Json.text(object, "metadata.name"),
        Json.label(object, "kueue.x-k8s.io/job-uid"),
        active,
        Json.isTrue(admitted, "status") && !isEvicted,
        isEvicted && Json.text(evicted, "reason").equals("Preempted"),
        String.join(". ", messages),
        Json.time(admitted, "lastTransitionTime"),
        evictions,
        Json.text(finished, "reason").equals("FailedToStart")
            ? "Kueue could not start it: " + Json.text(finished, "message")
            : "");
  }
}
