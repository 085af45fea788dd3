package dev.launch.internal.format;

import static java.util.Objects.requireNonNullElse;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.Diagnosis;
import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.RunStatus;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A status as it is stored, on a workload and in the queue. Add fields, but never rename one. */
public final class StatusJson {
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();

  private record Stored(
      String state,
      @Nullable String cause,
      @Nullable Integer exitCode,
      @Nullable String message,
      @Nullable String logTail,
      @Nullable List<String> warnings,
      int interruptions,
      @Nullable List<StoredPod> pods,
      @Nullable StoredDiagnosis diagnosis) {}

  private record StoredDiagnosis(
      String kind, String pod, @Nullable String node, @Nullable Integer rank, String line) {
    static StoredDiagnosis of(Diagnosis found) {
      return new StoredDiagnosis(
          found.kind().name(),
          found.pod(),
          found.node().orElse(null),
          boxed(found.rank()),
          found.line());
    }

    Diagnosis toDiagnosis() {
      return Diagnosis.builder(Cause.of(kind), pod, line).node(node).rank(rank).build();
    }
  }

  private record StoredPod(
      String name,
      String phase,
      @Nullable String node,
      boolean running,
      int restarts,
      @Nullable Integer exitCode) {
    static StoredPod of(PodSummary pod) {
      return new StoredPod(
          pod.name(),
          pod.phase(),
          pod.node().orElse(null),
          pod.isRunning(),
          pod.restarts(),
          boxed(pod.exitCode()));
    }

    PodSummary toSummary() {
      return PodSummary.builder(name, phase)
          .node(node)
          .running(running)
          .restarts(restarts)
          .exitCode(exitCode)
          .build();
    }
  }

  private StatusJson() {}

  public static JsonObject write(RunStatus status) {

    Stored stored =
        new Stored(
            status.state().name(),
            status.cause().map(Cause::name).orElse(null),
            boxed(status.exitCode()),
            status.message(),
            status.logTail(),
            status.warnings(),
            status.interruptions(),
            status.pods().stream().map(StoredPod::of).toList(),
            status.diagnosis().map(StoredDiagnosis::of).orElse(null));
    return GSON.toJsonTree(stored).getAsJsonObject();
  }

  public static RunStatus read(JsonElement json) {
    Stored stored = GSON.fromJson(json, Stored.class);
    RunStatus.Builder status =
        RunStatus.builder(RunState.valueOf(stored.state()))
            .message(requireNonNullElse(stored.message(), ""))
            .logTail(requireNonNullElse(stored.logTail(), ""))
            .warnings(requireNonNullElse(stored.warnings(), List.of()))
            .interruptions(stored.interruptions());
    if (stored.cause() != null) {
      status.cause(Cause.of(stored.cause()));
    }
    if (stored.exitCode() != null) {
      status.exitCode(stored.exitCode());
    }
    if (stored.pods() != null) {
      status.pods(stored.pods().stream().map(StoredPod::toSummary).toList());
    }
    if (stored.diagnosis() != null) {
      status.diagnosis(stored.diagnosis().toDiagnosis());
    }
    return status.build();
  }

  private static @Nullable Integer boxed(OptionalInt value) {
    return value.isPresent() ? Integer.valueOf(value.getAsInt()) : null;
  }
}
