package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import java.util.List;
import java.util.Set;

/**
 * The Spark operator's SparkApplication: https://www.kubeflow.org/docs/components/spark-operator/
 */
public final class SparkAdapter extends Adapter {
  static final SparkAdapter ADAPTER = new SparkAdapter();

  public static final Kind SPARK_APPLICATION =
      new Kind("sparkoperator.k8s.io/v1beta2", "SparkApplication", ADAPTER)
          .maxNameLength(47)
          .table(table("status.applicationState.state"))
          .suspendField(SUSPEND);

  private SparkAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(SPARK_APPLICATION);
  }

  private static Table table(String state) {
    return Table.EMPTY
        .field(FINISHED, state, "COMPLETED")
        .field(FAILED, state, "FAILED")
        .field(STOPPING, state, "SUSPENDING")
        .field(SUSPENDED, state, "SUSPENDED")
        .field(RUNNING, state, "RUNNING", "SUCCEEDING", "FAILING")
        .field(
            STARTING,
            state,
            "SUBMITTED",
            "SUBMISSION_FAILED",
            "PENDING_RERUN",
            "INVALIDATING",
            "RESUMING");
  }

  @Override
  Set<Trait> traits() {
    return Set.of(Trait.OPAQUE);
  }

  @Override
  public List<String> bareContainers() {
    return List.of("spec.driver", "spec.executor");
  }

  @Override
  public List<String> podMetadata() {
    return bareContainers();
  }
}
