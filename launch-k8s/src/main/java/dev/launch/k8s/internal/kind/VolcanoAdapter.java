package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Set;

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
        .field(FAILED, phase, "Failed", "Terminated")
        .field(STOPPING, phase, "Aborting", "Terminating")
        .field(SUSPENDED, phase, "Aborted")
        .field(RUNNING, phase, "Running", "Completing")
        .field(STARTING, phase, "Restarting")
        .field(QUEUED, phase, "Pending");
  }

  @Override
  Set<Trait> traits() {
    return Set.of(Trait.GANG);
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
