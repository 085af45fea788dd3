package dev.launch.k8s.status;

import dev.launch.internal.Require;
import dev.launch.k8s.status.internal.Kind;
import dev.launch.k8s.status.internal.Kinds;
import dev.launch.k8s.status.internal.Table;
import dev.launch.k8s.status.internal.Trait;
import java.util.List;

/**
 * What Launch needs to know of one kind of workload. Give your own to the runner's builder, where
 * it replaces a built-in one of the same name.
 *
 * <p>Paths are dotted, and {@code *} stands for every item of a list or map. Immutable, and not for
 * you to implement.
 */
public interface WorkloadKind {
  WorkloadKind JOB = Kinds.JOB;
  WorkloadKind PYTORCH_JOB = Kinds.kubeflow("PyTorchJob", "pytorch", "pytorch");
  WorkloadKind TF_JOB = Kinds.kubeflow("TFJob", "tf", "tensorflow");
  WorkloadKind XGBOOST_JOB = Kinds.kubeflow("XGBoostJob", "xgb", "xgboost");
  WorkloadKind PADDLE_JOB = Kinds.kubeflow("PaddleJob", "paddle", "paddle");
  WorkloadKind JAX_JOB = Kinds.kubeflow("JAXJob", "jax", "jax");
  WorkloadKind MPI_JOB_V1 = Kinds.kubeflow("MPIJob", "mpi", "");
  WorkloadKind MPI_JOB_V2 = Kinds.MPI_JOB_V2;
  WorkloadKind TRAIN_JOB = Kinds.TRAIN_JOB;
  WorkloadKind JOB_SET = Kinds.JOB_SET;
  WorkloadKind VOLCANO_JOB = Kinds.VOLCANO_JOB;
  WorkloadKind RAY_JOB = Kinds.RAY_JOB;
  WorkloadKind SPARK_APPLICATION = Kinds.SPARK_APPLICATION;
  WorkloadKind ARGO_WORKFLOW = Kinds.ARGO_WORKFLOW;
  WorkloadKind APP_WRAPPER = Kinds.APP_WRAPPER;
  WorkloadKind RUNAI_JOB = Kinds.RUNAI_JOB;

  static List<WorkloadKind> builtIn() {
    return List.of(
        JOB,
        PYTORCH_JOB,
        TF_JOB,
        XGBOOST_JOB,
        PADDLE_JOB,
        JAX_JOB,
        MPI_JOB_V1,
        MPI_JOB_V2,
        TRAIN_JOB,
        JOB_SET,
        VOLCANO_JOB,
        RAY_JOB,
        SPARK_APPLICATION,
        ARGO_WORKFLOW,
        APP_WRAPPER,
        RUNAI_JOB);
  }

  /**
   * Starts a kind that has the general status table, whose pod templates are found by their shape,
   * which cannot be suspended, and which is stopped by deleting it.
   */
  static Builder builder(String apiVersion, String kind) {
    return new Builder(
        new Kind(Require.text(apiVersion, "apiVersion"), Require.text(kind, "kind")));
  }

  String apiVersion();

  String kind();

  /** Builds a {@link WorkloadKind}. Not thread-safe. */
  final class Builder {
    private Kind kind;

    private Builder(Kind kind) {
      this.kind = kind;
    }

    /** Says where the pod templates are. Launch labels them, and finds the pods by that label. */
    public Builder podTemplates(String... paths) {
      kind = kind.podTemplates(paths);
      return this;
    }

    /** Names the pod label that holds the workload's name, for pods that have no template in it. */
    public Builder podLabel(String key) {
      kind = kind.podLabel(Require.text(key, "key"));
      return this;
    }

    /**
     * Names the container that does the work. Where a pod has none of this name, its first does.
     */
    public Builder mainContainer(String name) {
      kind = kind.mainContainer(Require.text(name, "name"));
      return this;
    }

    /** Sets how long a name may be, at least 16. The default is 40. */
    public Builder maxNameLength(int length) {
      kind = kind.maxNameLength(Require.atLeast(16, length, "maxNameLength"));
      return this;
    }

    public Builder statusTable(StatusTable table) {
      kind = kind.table((Table) table);
      return this;
    }

    /** Names the boolean under {@code spec} that suspends a run. Setting it also stops one. */
    public Builder suspendField(String path) {
      Require.that(path.startsWith("spec."), "The suspend field must be under spec: " + path);
      kind = kind.suspendField(path);
      return this;
    }

    /** Sets the JSON merge patch that stops a run for good. */
    public Builder stopPatch(String json) {
      kind = kind.stopPatch(json);
      return this;
    }

    /** Names the field that takes a time limit in seconds. */
    public Builder timeLimitField(String path) {
      kind = kind.timeLimitField(Require.text(path, "path"));
      return this;
    }

    /** Says that the pods must run together, so the start timeout lasts until all have started. */
    public Builder gang() {
      kind = kind.with(Trait.GANG);
      return this;
    }

    public WorkloadKind build() {
      return kind;
    }
  }
}
