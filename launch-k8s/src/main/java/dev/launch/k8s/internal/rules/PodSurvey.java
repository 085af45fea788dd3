package dev.launch.k8s.internal.rules;

import static dev.launch.RunState.RUNNING;

import dev.launch.k8s.internal.model.Pod;
import java.util.ArrayList;
import java.util.List;

/** What the pods of a run that has not ended add up to. */
final class PodSurvey {
  /** Those whose main container has yet to start. */
  final List<PodHistory> waiting = new ArrayList<>(0);

  int running;
  boolean anyLive;
  boolean anyStarted;
  boolean anyRan;

  /** Whether a pod's main container has ended, and the pod has yet to. */
  boolean windingDown;

  int endedByThemselves;
  long lastEnd;
  long lastCreated;

  PodSurvey(Evidence evidence) {
    boolean wasRunning = evidence.state == null || evidence.state == RUNNING;
    for (PodHistory history : evidence.pods) {
      Pod pod = history.pod();
      if (history.isWaiting()) {
        waiting.add(history);
      } else if (history.isLive()
          && (pod.isMainRunning() || pod.outlivesFirstContainer())
          && (wasRunning || pod.deletedAt() == 0)) {
        running++;
      } else if (!history.isLive() || pod.isMainDone()) {
        lastEnd = Math.max(lastEnd, history.endedAt());
      }
      anyLive |= history.isLive();
      anyRan |= history.hasRun();
      windingDown |=
          history.isLive()
              && pod.isMainDone()
              && history.hasRun()
              && (wasRunning || pod.deletedAt() == 0);
      endedByThemselves += pod.hasEnded() && history.deletedAt() == 0 && !history.gone() ? 1 : 0;
      anyStarted |= pod.hasStarted();
      lastCreated = Math.max(lastCreated, pod.created());
    }
  }
}
