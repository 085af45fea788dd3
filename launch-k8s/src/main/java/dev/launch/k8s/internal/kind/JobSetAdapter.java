package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * JobSet, and Kubeflow Trainer's TrainJob, which makes one:
 * https://jobset.sigs.k8s.io/docs/concepts/
 */
public final class JobSetAdapter extends Adapter {
  static final JobSetAdapter ADAPTER = new JobSetAdapter();

  private static final Table TABLE =
      Table.EMPTY.condition(FAILED, "Failed").condition(FINISHED, "Completed");

  public static final Kind TRAIN_JOB =
      new Kind("trainer.kubeflow.org/v1alpha1", "TrainJob", new TrainJobs())
          .podLabel("jobset.sigs.k8s.io/jobset-name")
          .mainContainer("node")
          .maxNameLength(32)
          .table(Tables.LIKE_JOB)
          .suspendField(SUSPEND)
          .timeLimitField(DEADLINE);

  public static final Kind JOB_SET =
      new Kind("jobset.x-k8s.io/v1alpha2", "JobSet", ADAPTER)
          .podTemplates("spec.replicatedJobs.*.template.spec.template")
          .maxNameLength(32)
          .table(TABLE)
          .suspendField(SUSPEND);

  private JobSetAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(TRAIN_JOB, JOB_SET);
  }

  @Override
  Set<Trait> traits() {
    return Set.of(Trait.GANG);
  }

  @Override
  List<Kind> children() {
    return List.of(JobAdapter.JOB, JOB_SET);
  }

  /** A TrainJob has no pod template. Its pods come from the runtime that it names. */
  private static final class TrainJobs extends Adapter {
    @Override
    Set<Trait> traits() {
      return Set.of(Trait.GANG, Trait.OPAQUE);
    }

    @Override
    public List<String> bareContainers() {
      return List.of("spec.trainer");
    }

    @Override
    public void beforeSettings(JsonObject workload, boolean setsContainer) {
      if (setsContainer) {
        Json.ensure(workload, "spec.trainer");
      }
    }

    @Override
    public Set<String> refusedSettings() {
      return Set.of("workingDirectory");
    }

    @Override
    public String resourcesField() {
      return "resourcesPerNode";
    }

    @Override
    public int plannedPods(JsonObject workload, List<Located> templates) {
      return Json.number(workload, "spec.trainer.numNodes", 0);
    }

    @Override
    public @Nullable Cause failureCause(String reason, String message) {
      return (reason + message).contains("TrainingRuntimeNotSupported")
          ? Cause.CONFIGURATION
          : super.failureCause(reason, message);
    }

    @Override
    Set<String> refusalEvents() {
      return Set.of("TrainJobResourcesCreationFailed");
    }
  }
}
