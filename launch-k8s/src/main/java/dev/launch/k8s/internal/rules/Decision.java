package dev.launch.k8s.internal.rules;

import dev.launch.RunStatus;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Verdict;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to publish about a run, and what to do about it.
 *
 * @param wakeAt when to ask again if nothing changes, or 0
 */
public record Decision(RunStatus status, Step step, long wakeAt) {
  /** What the tracker must do next. */
  public sealed interface Step {
    <R> R accept(Visitor<R> visitor);
  }

  /** Has a method for each step, so that a new one does not compile until it is carried out. */
  public interface Visitor<R> {
    R nothing(Nothing step);

    R recordVerdict(RecordVerdict step);

    R stopWorkload(StopWorkload step);

    R deletePods(DeletePods step);

    R stopSidecars(StopSidecars step);

    R catchUp(CatchUp step);
  }

  public record Nothing() implements Step {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.nothing(this);
    }
  }

  /**
   * Write the verdict on the workload.
   *
   * @param checkView whether it rests on something not having happened, which a lagging watch fakes
   * @param culprit the failed container, whose last lines belong in the verdict
   */
  public record RecordVerdict(
      Verdict verdict, boolean checkView, PodFailure.@Nullable Source culprit) implements Step {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.recordVerdict(this);
    }
  }

  public record StopWorkload() implements Step {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.stopWorkload(this);
    }
  }

  public record DeletePods(List<Pod> pods, @Nullable Long graceSeconds) implements Step {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.deletePods(this);
    }
  }

  /** End the containers that are left in these pods, and keep the pods for their logs. */
  public record StopSidecars(List<Pod> pods) implements Step {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.stopSidecars(this);
    }
  }

  /** Reconnect the pod watch, since an explanation is overdue. */
  public record CatchUp() implements Step {
    @Override
    public <R> R accept(Visitor<R> visitor) {
      return visitor.catchUp(this);
    }
  }

  static final Step NOTHING = new Nothing();
}
