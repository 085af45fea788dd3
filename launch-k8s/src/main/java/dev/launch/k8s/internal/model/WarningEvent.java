package dev.launch.k8s.internal.model;

import com.google.gson.JsonObject;
import com.google.gson.stream.JsonReader;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Streaming;
import java.io.IOException;
import java.util.Set;
import java.util.stream.Stream;

/** What we keep of an Event. */
public record WarningEvent(
    String uid,
    String resourceVersion,
    String namespace,
    String subjectKind,
    String subjectName,
    String subjectUid,
    String reason,
    String message,
    long at) {
  private static final Set<String> FIELDS =
      Set.of("involvedObject", "reason", "message", "lastTimestamp", "eventTime", "series");

  public static WarningEvent read(JsonReader in) throws IOException {
    return of(Streaming.fields(in, name -> name.equals("metadata") || FIELDS.contains(name)));
  }

  /** Drops the bulk of an Event that is one of many. */
  public static JsonObject shrink(JsonObject event) {
    Json.object(event, "metadata").remove("managedFields");
    return event;
  }

  public static WarningEvent of(JsonObject event) {
    long at =
        Stream.of(
                "lastTimestamp",
                "eventTime",
                "series.lastObservedTime",
                "metadata.creationTimestamp")
            .mapToLong(path -> Json.time(event, path))
            .max()
            .orElse(0);
    return new WarningEvent(
        Json.text(event, "metadata.uid"),
        Json.text(event, "metadata.resourceVersion"),
        Json.text(event, "metadata.namespace"),
        Json.text(event, "involvedObject.kind"),
        Json.text(event, "involvedObject.name"),
        Json.text(event, "involvedObject.uid"),
        Json.text(event, "reason"),
        Json.text(event, "message"),
        at);
  }

  /** Returns whether a Job, which may be an operator's child, says that it passed its deadline. */
  public boolean isJobDeadline() {
    return subjectKind.equals("Job") && reason.equals("DeadlineExceeded");
  }

  /** Returns whether a gang scheduler says that a PodGroup waits. */
  public boolean isPodGroupWaiting() {
    return subjectKind.equals("PodGroup") && reason.equals("Unschedulable");
  }
}
