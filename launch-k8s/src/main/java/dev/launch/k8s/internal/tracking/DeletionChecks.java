package dev.launch.k8s.internal.tracking;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.rules.Evidence.Departure;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Asks the server whether a workload or a pod has gone, where its watch cannot be taken at its
 * word. Its scope's lock guards it.
 */
final class DeletionChecks {
  private static final long UNSEEN_MILLIS = 10_000;
  private static final long RETRY_MILLIS = 2000;

  private final Scope scope;

  /** Runs known from a reply, which their watch has yet to show. */
  @GuardedBy("scope")
  private final Set<TrackedRun> unseen = new HashSet<>();

  @GuardedBy("scope")
  private boolean checkScheduled;

  DeletionChecks(Scope scope) {
    this.scope = scope;
  }

  /**
   * Has a run that we know from a reply checked if its watch does not show it soon. One that came
   * and went while the watch was down never is shown.
   */
  void expect(TrackedRun run) {
    synchronized (scope) {
      if (!run.shownByWatch && unseen.add(run) && !checkScheduled) {
        checkScheduled = true;
        scope.tracker.clock.after(UNSEEN_MILLIS, () -> checkUnseen(Set.of()));
      }
    }
  }

  void shown(TrackedRun run) {
    synchronized (scope) {
      run.shownByWatch = true;
      unseen.remove(run);
    }
  }

  /** First has the watches catch up, and asks about the runs that are still unseen next time. */
  private void checkUnseen(Set<TrackedRun> unseenLastTime) {
    synchronized (scope) {
      Set<TrackedRun> overdue =
          unseen.stream().filter(run -> run.view().isFresh()).collect(Collectors.toSet());
      overdue.stream()
          .filter(unseenLastTime::contains)
          .forEach(run -> confirm(run, Departure.VANISHED));
      if (!overdue.isEmpty()) {
        scope.feeds.catchUp();
      }
      checkScheduled = !unseen.isEmpty();
      if (checkScheduled) {
        scope.tracker.clock.after(UNSEEN_MILLIS / 2, () -> checkUnseen(overdue));
      }
    }
  }

  /**
   * Asks whether the workload is really gone. A watch also reports as deleted an object that no
   * longer matches its selector:
   * https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#list-and-watch-filtering
   */
  void confirm(TrackedRun run, Departure how) {
    scope.tracker.workers.execute(
        () -> {
          try {
            if (scope.tracker.backgroundControls.restoreOwnerLabel(run.workload())) {
              return;
            }
          } catch (LaunchException e) {
            // Deleting a namespace also takes our right to ask.
            if (Failures.isInconclusive(e) || how != Departure.DELETED) {
              retry(e, () -> confirm(run, how));
              return;
            }
          }
          synchronized (scope) {
            unseen.remove(run);
            scope.update(run, evidence -> evidence.departed(how));
          }
        });
  }

  /** As for a workload. A pod that we may not label again is given up, with a warning. */
  void confirm(TrackedRun run, Pod pod) {
    scope.tracker.workers.execute(
        () -> {
          try {
            if (scope.tracker.backgroundControls.restoreOwnerLabel(pod)) {
              return;
            }
          } catch (LaunchException e) {
            if (Failures.isInconclusive(e)) {
              retry(e, () -> confirm(run, pod));
              return;
            }
            scope.update(
                run,
                evidence ->
                    evidence.warn(
                        "Pod "
                            + pod.name()
                            + " can no longer be watched, and may still run. "
                            + e.getMessage()));
          }
          scope.add(run, pod, Departure.DELETED, false);
        });
  }

  private void retry(LaunchException failure, Runnable again) {
    if (!scope.tracker.isClosed()) {
      scope.tracker.warnOnce(
          "departure", "Cannot tell yet whether an object has gone. " + failure.getMessage());
      scope.tracker.clock.after(RETRY_MILLIS, again);
    }
  }
}
