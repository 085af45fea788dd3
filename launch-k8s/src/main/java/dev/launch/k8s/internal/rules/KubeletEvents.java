package dev.launch.k8s.internal.rules;

import static java.util.Objects.requireNonNull;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.k8s.internal.kind.Duty;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.WarningEvent;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.model.WorkloadStatus;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What only the kubelet's ordinary Events show. They are far too many to watch, so they are listed
 * just before a verdict that they could overturn.
 */
public final class KubeletEvents {
  /**
   * A pod that does not restart its containers says only that it stops them, also after a probe.
   */
  private static final Pattern STOP = Pattern.compile("(?:Stopping container|Container) (\\S+)");

  private KubeletEvents() {}

  /**
   * Returns whether the pods leave it open that a container which exited 0 had been told to stop.
   */
  static boolean mayHideAKill(Evidence evidence) {
    return evidence.pods.stream().anyMatch(history -> history.pod().probed());
  }

  /**
   * Returns whether a success must be checked against the Events with the reason {@code Killing}.
   */
  public static boolean mayOverturnSuccess(Evidence evidence) {
    Workload workload = requireNonNull(evidence.workload);
    return mayHideAKill(evidence)
        || (workload.kind().is(Trait.PODS_CARRY_UID)
            && WorkloadSuccessRules.lacksPods(evidence, workload));
  }

  /**
   * Returns the true end of a run that looks finished, or null if it is.
   *
   * @param isMain tells the names of the containers that do the work of a pod that we never saw end
   */
  public static @Nullable RunStatus overturnSuccess(
      Evidence evidence, List<WarningEvent> kills, Predicate<String> isMain) {
    Workload workload = requireNonNull(evidence.workload);
    for (WarningEvent kill : kills) {
      PodHistory history = evidence.pods.find(kill.subjectUid());
      Matcher stop = STOP.matcher(kill.message().replace("(combined from similar events): ", ""));
      if (!stop.lookingAt()) {
        continue;
      }
      boolean unseenEnd =
          history != null ? history.gone() && !history.pod().isMainDone() : isPodOf(kill, workload);
      if (history != null
          && history.pod().probed()
          && endedItsLastRun(kill, stop.group(1), history, evidence)) {
        return StatusDetails.add(
            RunStatus.builder(RunState.FAILED)
                .cause(Cause.UNRESPONSIVE)
                .exitCode(0)
                .message(
                    "Container %s of pod %s failed its liveness or startup probe, so the kubelet stopped it before its work was done"
                        .formatted(stop.group(1), kill.subjectName())),
            evidence);
      }
      if (unseenEnd && countedAsDone(kill, evidence, workload) && isMain.test(stop.group(1))) {
        return StatusDetails.add(
            RunStatus.builder(RunState.PREEMPTED)
                .cause(Cause.DELETED)
                .message(
                    "Pod "
                        + kill.subjectName()
                        + " was evicted or deleted before it had finished, while no runner watched"),
            evidence);
      }
    }
    return null;
  }

  private static boolean endedItsLastRun(
      WarningEvent kill, String container, PodHistory history, Evidence evidence) {
    Pod.Container main = history.pod().mainContainer();
    return main.name().equals(container)
        && history.pod().duty() != Duty.WATCHES
        && history.order() == PodHistory.Order.ENDED_FIRST
        && main.exit() != null
        && main.exit().code() == 0
        && kill.at() > main.exit().startedAt() - (main.restarts() == 0 ? 1 : 0)
        && !WorkloadSuccessRules.wasRedone(evidence).test(history);
  }

  /**
   * A Job's pods have its name, which is cut if it is long, then any index, and five characters.
   */
  private static boolean isPodOf(WarningEvent event, Workload job) {
    String index = job.spec().completions().indexed() ? "\\d+-" : "";
    String stem =
        job.name().length() <= 50
            ? Pattern.quote(job.name())
            : Pattern.quote(job.name().substring(0, 50)) + ".*";
    return job.kind().is(Trait.PODS_CARRY_UID)
        && event.at() > job.created()
        && event.subjectName().matches(stem + "-" + index + "[a-z0-9]{5}");
  }

  /**
   * Returns whether the Job took a stopped pod for a success. It did if it has counted no failure,
   * unless it was the Job that stopped the pod: for a suspension, or once it had enough.
   */
  private static boolean countedAsDone(WarningEvent stop, Evidence evidence, Workload job) {
    WorkloadStatus status = job.status();
    return job.kind().is(Trait.PODS_CARRY_UID)
        && WorkloadSuccessRules.lacksPods(evidence, job)
        && !status.reason().equals("SuccessPolicy")
        && !job.spec().pods().ignoresSome()
        && status.counts().failed() == 0
        && stop.at() > status.since()
        && stop.at() <= status.endedAt();
  }

  /** Takes one pod's Events. Its status shows the last error all through the next pull. */
  public static boolean isPulling(List<WarningEvent> events) {
    long failedAt =
        events.stream()
            .filter(event -> event.message().contains("Failed to pull image"))
            .mapToLong(WarningEvent::at)
            .max()
            .orElse(Long.MAX_VALUE);
    return events.stream()
        .anyMatch(event -> event.reason().equals("Pulling") && event.at() > failedAt);
  }
}
