package dev.launch.k8s.internal.kind;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Run:ai's RunaiJob, and the workloads from which its control plane makes jobs. */
public final class RunaiAdapter extends Adapter {
  static final RunaiAdapter ADAPTER = new RunaiAdapter();

  public static final Kind RUNAI_JOB =
      new Kind("run.ai/v1", "RunaiJob", ADAPTER)
          .podTemplates("spec.template")
          .maxNameLength(57)
          .table(Tables.LIKE_JOB)
          .suspendField(SUSPEND)
          .timeLimitField(DEADLINE);

  /** Kinds that have no status that we know, and so can only be sampled. */
  public static final List<Kind> SAMPLED_ONLY =
      Stream.of("TrainingWorkload", "DistributedWorkload", "InteractiveWorkload")
          .map(kind -> new Kind("run.ai/v2alpha1", kind))
          .toList();

  /** The kinds of the jobs that a workload becomes. */
  public static final List<Kind> NAMESAKES = List.of(RUNAI_JOB, KubeflowAdapter.PYTORCH_JOB);

  private RunaiAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(RUNAI_JOB);
  }

  /**
   * Returns whether a kind's absence is worth reporting: Run:ai's are expected only in its own
   * namespaces.
   */
  public static boolean isExpected(Kind kind, String namespace) {
    return namespace.startsWith("runai-") || !kind.apiVersion().startsWith("run.ai/");
  }

  /**
   * Returns the name that a Run:ai workload's jobs and pods carry, since they have no owner
   * references to it. It is empty for any other workload.
   */
  public static Optional<String> childName(JsonObject workload) {
    return Json.text(workload, "apiVersion").startsWith("run.ai/")
        ? Optional.of(
            Json.text(
                workload,
                Json.has(workload, "spec.name.value") ? "spec.name.value" : "metadata.name"))
        : Optional.empty();
  }
}
