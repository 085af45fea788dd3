package dev.launch.k8s.internal.model;

import dev.launch.CleanUp;
import dev.launch.RunState;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Trait;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The digest of a workload. Times are epoch milliseconds by the server's clock, and 0 for never.
 *
 * @param key what the run's pods carry: our run label, or a Job's UID
 * @param startTimeoutMillis 0 for none
 * @param secrets names of the Secrets that it owns, with commas between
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
    String secrets,
    @Nullable Verdict verdict,
    Report report) {

  /** Returns whether it is a gang that is not elastic. */
  public boolean needsEveryPod() {
    return kind.is(Trait.GANG) && report.needed() == Integer.MAX_VALUE;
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
            verdict,
            report);
  }

  /**
   * A controller that may make the pods in another cluster, as MultiKueue does, so that only the
   * workload's status tells of them.
   *
   * @param anyEnded whether it has counted a pod that ended
   */
  public record Manager(String name, int readyPods, boolean anyEnded) {}

  public boolean isQueueManaged() {
    return labels.containsKey(LabelKeys.QUEUE);
  }

  /**
   * What the workload's spec and status say.
   *
   * @param state null if its status has a word that we do not know
   * @param since when it last began to start: its creation, resumption or restart
   * @param mayHaveRetried whether pods that are gone without trace may have run before
   * @param podsCounted how many ended pods tell the whole story, or the largest int if unknown
   * @param needed for a gang the pods that must run, else the pods that must succeed
   * @param keepsPods whether its pods are meant to outlive it
   * @param planned how many pods a gang asks for, or 0 if unknown
   * @param awaitsPodsEnd whether it does nothing about a pod until a kubelet says that it has ended
   * @param indexed whether each of its pods has a share of the work that is its own
   * @param independent whether those shares fail apart from each other
   * @param backoffLimit how many restarts of containers end it, or the largest int if unknown
   * @param manager null if the kind's usual controller manages it
   */
  public record Report(
      @Nullable RunState state,
      String unknownWord,
      String reason,
      String message,
      long since,
      long endedAt,
      boolean suspended,
      boolean canSuspend,
      boolean mayHaveRetried,
      int podsCounted,
      int needed,
      boolean keepsPods,
      int planned,
      boolean awaitsPodsEnd,
      boolean indexed,
      boolean independent,
      int backoffLimit,
      @Nullable Manager manager) {

    public boolean hasEnded() {
      return state != null && state.isFinal();
    }
  }
}
