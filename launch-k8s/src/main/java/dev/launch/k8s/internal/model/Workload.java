package dev.launch.k8s.internal.model;

import dev.launch.CleanUp;
import dev.launch.internal.logs.LogSettings;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Trait;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What we keep of a workload. Times are epoch milliseconds by the server's clock, and 0 for never.
 *
 * @param key what the run's pods carry: our run label, or a Job's UID
 * @param startTimeoutMillis 0 for none
 * @param secrets the Secrets that it owns or refers to
 * @param files how its output folder is reached, or empty if it has none
 */
public record Workload(
    Kind kind,
    String uid,
    String resourceVersion,
    String namespace,
    String name,
    String id,
    String key,
    Map<String, String> labels,
    long created,
    boolean deleting,
    long startTimeoutMillis,
    @Nullable CleanUp cleanUp,
    List<SecretRef> secrets,
    String files,
    LogSettings logSettings,
    @Nullable Stall stall,
    @Nullable Verdict verdict,
    WorkloadSpec spec,
    WorkloadStatus status) {

  /** Returns whether it is a gang that is not elastic. */
  public boolean needsEveryPod() {
    return isGang() && spec.gang().minimum() == null;
  }

  /**
   * Returns whether its pods must run together: by its kind, or because its spec set {@code nodes}.
   */
  public boolean isGang() {
    return kind.is(Trait.GANG) || spec.gang().planned() != null;
  }

  public Workload withIdentityOf(Workload first) {
    return key.equals(first.key) && id.equals(first.id)
        ? this
        : new Workload(
            kind,
            uid,
            resourceVersion,
            namespace,
            name,
            first.id,
            first.key,
            labels,
            created,
            deleting,
            startTimeoutMillis,
            cleanUp,
            secrets,
            files,
            logSettings,
            stall,
            verdict,
            spec,
            status);
  }

  public boolean isQueueManaged() {
    return labels.containsKey(LabelKeys.QUEUE);
  }
}
