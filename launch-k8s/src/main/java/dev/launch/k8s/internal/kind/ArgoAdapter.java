package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.QUEUED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Set;

/** Argo's Workflow: https://argo-workflows.readthedocs.io/en/latest/fields/ */
public final class ArgoAdapter extends Adapter {
  static final ArgoAdapter ADAPTER = new ArgoAdapter();

  /** Its own suspend field leaves running pods going, so it is not offered as ours. */
  public static final Kind ARGO_WORKFLOW =
      new Kind("argoproj.io/v1alpha1", "Workflow", ADAPTER)
          .podLabel("workflows.argoproj.io/workflow")
          .mainContainer("main")
          .maxNameLength(57)
          .table(table("status.phase"))
          .stopPatch("{\"spec\": {\"shutdown\": \"Terminate\", \"suspend\": null}}")
          .timeLimitField(DEADLINE);

  private ArgoAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(ARGO_WORKFLOW);
  }

  private static Table table(String phase) {
    return Table.EMPTY
        .field(FINISHED, phase, "Succeeded")
        .field(STOPPED, phase, "Failed")
        .and("spec.shutdown")
        .field(FAILED, phase, "Failed", "Error")
        .field(STOPPING, "spec.shutdown")
        .field(SUSPENDED, "spec.suspend", "true")
        .field(RUNNING, phase, "Running")
        .field(QUEUED, phase, "Pending");
  }

  @Override
  Set<Trait> traits() {
    return Set.of(Trait.OPAQUE);
  }

  @Override
  public List<String> bareContainers() {
    return List.of("spec.templates.*.container", "spec.templates.*.script");
  }

  /**
   * Under {@code templateReferencing: Strict}, a Workflow that refers to a template may not have
   * {@code podMetadata}. Its pods are then found by Argo's own label.
   */
  @Override
  public List<String> podMetadata(JsonObject workload) {
    return Json.has(workload, "spec.workflowTemplateRef") ? List.of() : List.of("spec.podMetadata");
  }
}
