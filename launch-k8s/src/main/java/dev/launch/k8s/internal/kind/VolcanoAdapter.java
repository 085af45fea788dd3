package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Volcano's Job: https://volcano.sh/en/docs/vcjob/ */
public final class VolcanoAdapter extends Adapter {
  static final VolcanoAdapter ADAPTER = new VolcanoAdapter();

  public static final Kind VOLCANO_JOB =
      new Kind("batch.volcano.sh/v1alpha1", "Job", ADAPTER)
          .podTemplates("spec.tasks.*.template")
          .table(table("status.state.phase"));

  private VolcanoAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(VOLCANO_JOB);
  }

  private static Table table(String phase) {
    return Table.EMPTY
        .field(FINISHED, phase, "Completed")
        .field(FAILED, phase, "Failed")
        .field(STOPPED, phase, "Terminated")
        .field(STOPPING, phase, "Aborting", "Terminating")
        .field(SUSPENDED, phase, "Aborted")
        .field(RUNNING, phase, "Running", "Completing")
        .field(STARTING, phase, "Restarting")
        .field(QUEUED, phase, "Pending");
  }

  @Override
  Set<Trait> traits() {
    return Set.of(Trait.GANG, Trait.POLICY_MAY_STOP);
  }

  /**
   * Lifts the limit on retries where only resuming could use them up. Each resume counts as one,
   * and the limit cannot be changed later:
   * https://github.com/volcano-sh/volcano/blob/v1.15.1/pkg/controllers/job/state/aborted.go
   */
  @Override
  public void applyDefaults(JsonObject job, RunSpec spec, List<String> warnings) {
    if (policies(job).noneMatch(policy -> Json.text(policy, "action").startsWith("Restart"))) {
      Json.setIfAbsent(job, "spec.maxRetry", 1_000_000);
    }
  }

  private static Stream<JsonObject> policies(JsonObject job) {
    return Located.at(job, List.of("spec.policies.*", "spec.tasks.*.policies.*")).stream()
        .map(Located::object);
  }

  @Override
  public @Nullable String resumeRefusal(JsonObject job) {
    int limit = Json.number(job, "spec.maxRetry", 3);
    return Json.text(job, "status.state.phase").startsWith("Abort")
            && Json.number(job, "status.retryCount", 0) + 1 >= limit
        ? "Volcano counts a resume as a retry, and would fail the job at its maxRetry of " + limit
        : null;
  }

  @Override
  public boolean takesCommands() {
    return true;
  }

  @Override
  public JsonObject command(Action action, JsonObject target) {
    String word =
        switch (action) {
          case SUSPEND -> "AbortJob";
          case RESUME -> "ResumeJob";
          case STOP -> "TerminateJob";
        };
    return Json.of(
        "apiVersion",
        "bus.volcano.sh/v1alpha1",
        "kind",
        "Command",
        "action",
        word,
        "target",
        target);
  }
}
