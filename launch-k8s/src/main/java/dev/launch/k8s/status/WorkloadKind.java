package dev.launch.k8s.status;

import com.google.gson.JsonParseException;
import dev.launch.internal.errors.Require;
import dev.launch.k8s.internal.kind.AppWrapperAdapter;
import dev.launch.k8s.internal.kind.ArgoAdapter;
import dev.launch.k8s.internal.kind.DescribedKind;
import dev.launch.k8s.internal.kind.JobAdapter;
import dev.launch.k8s.internal.kind.JobSetAdapter;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.KubeflowAdapter;
import dev.launch.k8s.internal.kind.MpiAdapter;
import dev.launch.k8s.internal.kind.RayAdapter;
import dev.launch.k8s.internal.kind.RunaiAdapter;
import dev.launch.k8s.internal.kind.SparkAdapter;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.kind.VolcanoAdapter;
import dev.launch.k8s.internal.version.JarVersions;
import java.util.stream.Stream;

/**
 * What Launch needs to know of one kind of workload. Give your own to the runner's builder, where
 * it replaces a built-in one of the same name. Immutable.
 */
public final class WorkloadKind extends DescribedKind {
  static {
    JarVersions.check();
  }

  public static final WorkloadKind JOB = new WorkloadKind(JobAdapter.JOB);
  public static final WorkloadKind PYTORCH_JOB = new WorkloadKind(KubeflowAdapter.PYTORCH_JOB);
  public static final WorkloadKind TF_JOB = new WorkloadKind(KubeflowAdapter.TF_JOB);
  public static final WorkloadKind XGBOOST_JOB = new WorkloadKind(KubeflowAdapter.XGBOOST_JOB);
  public static final WorkloadKind PADDLE_JOB = new WorkloadKind(KubeflowAdapter.PADDLE_JOB);
  public static final WorkloadKind JAX_JOB = new WorkloadKind(KubeflowAdapter.JAX_JOB);
  public static final WorkloadKind MPI_JOB_V1 = new WorkloadKind(MpiAdapter.MPI_JOB_V1);
  public static final WorkloadKind MPI_JOB_V2 = new WorkloadKind(MpiAdapter.MPI_JOB_V2);
  public static final WorkloadKind TRAIN_JOB = new WorkloadKind(JobSetAdapter.TRAIN_JOB);
  public static final WorkloadKind JOB_SET = new WorkloadKind(JobSetAdapter.JOB_SET);
  public static final WorkloadKind VOLCANO_JOB = new WorkloadKind(VolcanoAdapter.VOLCANO_JOB);
  public static final WorkloadKind RAY_JOB = new WorkloadKind(RayAdapter.RAY_JOB);
  public static final WorkloadKind SPARK_APPLICATION =
      new WorkloadKind(SparkAdapter.SPARK_APPLICATION);
  public static final WorkloadKind ARGO_WORKFLOW = new WorkloadKind(ArgoAdapter.ARGO_WORKFLOW);
  public static final WorkloadKind APP_WRAPPER = new WorkloadKind(AppWrapperAdapter.APP_WRAPPER);
  public static final WorkloadKind RUNAI_JOB = new WorkloadKind(RunaiAdapter.RUNAI_JOB);

  private final Kind kind;

  private WorkloadKind(Kind kind) {
    super(kind);
    this.kind = kind;
  }

  /**
   * Starts a kind that has the general status table, whose pod templates are found by their shape,
   * which cannot be suspended, and which is stopped by deleting it.
   *
   * @param apiVersion such as {@code example.com/v1}
   */
  public static Builder builder(String apiVersion, String kind) {
    Require.that(
        apiVersion.matches("[^/\\s]+/[^/\\s]+"),
        "apiVersion must be a group and a version, such as example.com/v1, not '"
            + apiVersion
            + "'");
    return new Builder(
        new Kind(apiVersion, Require.text(kind, "kind"), Kinds.adapterFor(apiVersion, kind)));
  }

  public String apiVersion() {
    return kind.apiVersion();
  }

  public String kind() {
    return kind.kind();
  }

  /**
   * Starts a kind that is like this one. One made from a built-in kind keeps what Launch knows of
   * its operator, such as its defaults.
   */
  public Builder toBuilder() {
    return new Builder(kind);
  }

  @Override
  public String toString() {
    return kind.toString();
  }

  /**
   * Builds a {@link WorkloadKind}. Paths are dotted, such as {@code spec.suspend}. Not thread-safe.
   */
  public static final class Builder {
    private Kind kind;

    private Builder(Kind kind) {
      this.kind = kind;
    }

    /**
     * Says where the pod templates are; {@code *} stands for every item of a list or map. Launch
     * labels them, and finds the pods by that label.
     */
    public Builder podTemplates(String... paths) {
      Stream.of(paths).forEach(Builder::underSpec);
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

    /** Sets how long a name may be, from 16 to 63. The default is 40. */
    public Builder maxNameLength(int length) {
      Require.that(
          length >= 16 && length <= 63, "maxNameLength must be from 16 to 63, not " + length);
      kind = kind.maxNameLength(length);
      return this;
    }

    public Builder statusTable(StatusTable table) {
      kind = kind.table(table.table);
      return this;
    }

    /** Names the boolean that suspends a run. Setting it also stops one. */
    public Builder suspendField(String path) {
      kind = kind.suspendField(underSpec(path));
      return this;
    }

    /** Sets the JSON merge patch that stops a run for good. */
    public Builder stopPatch(String json) {
      try {
        kind = kind.stopPatch(json);
      } catch (JsonParseException | IllegalStateException e) {
        throw new IllegalArgumentException("stopPatch must be a JSON object, not " + json, e);
      }
      return this;
    }

    /** Names the field that takes a time limit in seconds. */
    public Builder timeLimitField(String path) {
      kind = kind.timeLimitField(underSpec(path));
      return this;
    }

    /** Says that the pods must run together, so the start timeout lasts until all have started. */
    public Builder gang() {
      kind = kind.with(Trait.GANG);
      return this;
    }

    private static String underSpec(String path) {
      Require.that(
          path.matches("spec(\\.[^.]+)+"), "A path must be a field under spec, not '" + path + "'");
      return path;
    }

    public WorkloadKind build() {
      return new WorkloadKind(kind);
    }
  }
}
