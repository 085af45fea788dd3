package dev.launch.k8s.status.internal;

import dev.launch.RunStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to publish about a run, and what to do about it.
 *
 * @param wakeAt when to ask again if nothing changes, or 0
 */
public record Decision(RunStatus status, Step step, long wakeAt) {
  /** What the tracker must do next. */
  public sealed interface Step {}

  public record Nothing() implements Step {}

  /**
   * Write the verdict on the workload.
   *
   * @param checkView whether it rests on something not having happened, which a lagging watch fakes
   * @param culprit the failed container, whose last lines belong in the verdict
   */
  public record RecordVerdict(Verdict verdict, boolean checkView, Ending.@Nullable Source culprit)
      implements Step {}

  public record StopWorkload() implements Step {}

  public record DeletePods(List<Pod> pods, @Nullable Long graceSeconds) implements Step {}

  /** End the containers that are left in these pods, and keep the pods for their logs. */
  public record StopSidecars(List<Pod> pods) implements Step {}

  /** Reconnect the pod watch, since an explanation is overdue. */
  public record CatchUp() implements Step {}

  static final Step NOTHING = new Nothing();
}
