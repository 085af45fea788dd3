package dev.launch.k8s.status;

import com.google.gson.JsonParseException;
import dev.launch.internal.util.Require;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.KindCatalog;
import java.util.stream.Stream;

/**
 * What Launch needs to know of one kind of workload. Give your own to the runner's builder, where
 * it replaces a built-in one of the same name. Immutable.
 */
public final class WorkloadKind {
  public static final WorkloadKind JOB = new WorkloadKind(Kinds.JOB);
  public static final WorkloadKind PYTORCH_JOB = new WorkloadKind(Kinds.PYTORCH_JOB);
  public static final WorkloadKind TF_JOB = new WorkloadKind(Kinds.TF_JOB);
  public static final WorkloadKind XGBOOST_JOB = new WorkloadKind(Kinds.XGBOOST_JOB);
  public static final WorkloadKind PADDLE_JOB = new WorkloadKind(Kinds.PADDLE_JOB);
  public static final WorkloadKind JAX_JOB = new WorkloadKind(Kinds.JAX_JOB);
  public static final WorkloadKind MPI_JOB_V1 = new WorkloadKind(Kinds.MPI_JOB_V1);
  public static final WorkloadKind MPI_JOB_V2 = new WorkloadKind(Kinds.MPI_JOB_V2);
  public static final WorkloadKind TRAIN_JOB = new WorkloadKind(Kinds.TRAIN_JOB);
  public static final WorkloadKind JOB_SET = new WorkloadKind(Kinds.JOB_SET);
  public static final WorkloadKind VOLCANO_JOB = new WorkloadKind(Kinds.VOLCANO_JOB);
  public static final WorkloadKind RAY_JOB = new WorkloadKind(Kinds.RAY_JOB);
  public static final WorkloadKind SPARK_APPLICATION = new WorkloadKind(Kinds.SPARK_APPLICATION);
  public static final WorkloadKind ARGO_WORKFLOW = new WorkloadKind(Kinds.ARGO_WORKFLOW);
  public static final WorkloadKind APP_WRAPPER = new WorkloadKind(Kinds.APP_WRAPPER);
  public static final WorkloadKind RUNAI_JOB = new WorkloadKind(Kinds.RUNAI_JOB);

  static {
    KindCatalog.readKindsWith(own -> own.kind);
  }

  private final Kind kind;

  private WorkloadKind(Kind kind) {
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
    return new Builder(new Kind(apiVersion, Require.text(kind, "kind")));
  }

  public String apiVersion() {
    return kind.apiVersion();
  }

  public String kind() {
    return kind.kind();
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
      kind = kind.table(table.rows);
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
