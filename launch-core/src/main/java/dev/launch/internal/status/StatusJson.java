package dev.launch.internal.status;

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
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A status as it is stored, on a workload and in the queue. Add fields, but never rename one. */
public final class StatusJson {
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();
  private static final int BRIEF_PODS = 20;

  private record Stored(
      String state,
      @Nullable String cause,
      @Nullable Integer exitCode,
      @Nullable String message,
      @Nullable String logTail,
      @Nullable List<String> warnings,
      int interruptions,
      @Nullable List<StoredPod> pods,
      @Nullable StoredDiagnosis diagnosis,
      @Nullable Map<String, Integer> podCounts) {}

  private record StoredDiagnosis(
      String kind,
      String pod,
      @Nullable String node,
      @Nullable Integer rank,
      String line,
      @Nullable String location) {
    static StoredDiagnosis of(Diagnosis found) {
      return new StoredDiagnosis(
          found.kind().name(),
          found.pod(),
          found.node().orElse(null),
          boxed(found.rank()),
          found.line(),
          found.location().orElse(null));
    }

    Diagnosis toDiagnosis() {
      return Diagnosis.builder(Cause.of(kind), pod, line)
          .node(node)
          .rank(rank)
          .location(location)
          .build();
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
            status.diagnosis().map(StoredDiagnosis::of).orElse(null),
            isPartial(status) ? status.podCounts() : null);
    return GSON.toJsonTree(stored).getAsJsonObject();
  }

  private static boolean isPartial(RunStatus status) {
    return status.podCounts().values().stream().mapToInt(count -> count).sum()
        != status.pods().size();
  }

  /**
   * As {@link #write}, but of a wide run it keeps the counts, and only the pods that matter most.
   */
  public static JsonObject writeBrief(RunStatus status) {
    if (status.pods().size() <= BRIEF_PODS) {
      return write(status);
    }
    String blamed = status.diagnosis().map(Diagnosis::pod).orElse("");
    Predicate<PodSummary> isOdd =
        pod ->
            pod.restarts() > 0
                || pod.phase().equals("Pending")
                || (status.state().isFinal() && pod.isRunning());
    List<PodSummary> telling =
        status.pods().stream()
            .sorted(
                Comparator.comparing((PodSummary pod) -> pod.name().equals(blamed))
                    .thenComparing(
                        pod -> pod.exitCode().orElse(0) != 0 || pod.phase().equals("Failed"))
                    .thenComparing(isOdd::test)
                    .reversed())
            .limit(BRIEF_PODS)
            .toList();
    return write(status.toBuilder().pods(telling).podCounts(status.podCounts()).build());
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
    if (stored.podCounts() != null) {
      status.podCounts(stored.podCounts());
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
