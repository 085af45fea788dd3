package dev.launch.k8s.internal.model;

import dev.launch.RunState;
import org.jspecify.annotations.Nullable;

/**
 * What a workload's own status says.
 *
 * @param state null if it has a word that we do not know
 * @param since when it last began to start: its creation, resumption or restart
 * @param deadline when its time limit passes, if its controller may miss that, and else 0
 * @param manager null if the kind's usual controller manages it
 */
public record WorkloadStatus(
    @Nullable RunState state,
    String unknownWord,
    String reason,
    String message,
    long since,
    long endedAt,
    long deadline,
    PodCounts counts,
    @Nullable Manager manager) {
  /**
   * The controller's count of the pods that have ended.
   *
   * @param ended null if it does not count them all
   * @param mayHaveRetried whether pods that are gone without trace may have run before
   * @param failedIndexes as an Indexed Job lists them, such as {@code 7,11-13}
   */
  public record PodCounts(
      @Nullable Integer ended,
      boolean mayHaveRetried,
      int succeeded,
      int failed,
      String failedIndexes) {
    /** Returns whether this many ended pods are known to be all that there were. */
    public boolean areAll(long pods) {
      return ended != null && pods >= ended;
    }

    /** Returns whether the controller is known to have counted fewer than this many. */
    public boolean lagBehind(long pods) {
      return ended != null && pods > ended;
    }
  }

  /**
   * A controller that may make the pods in another cluster, as MultiKueue does, so that only the
   * workload's status tells of them.
   *
   * @param anyEnded whether it has counted a pod that ended
   */
  public record Manager(String name, int readyPods, boolean anyEnded) {}

  public boolean hasEnded() {
    return state != null && state.isFinal();
  }
}
