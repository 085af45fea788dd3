package dev.launch.k8s.internal.rules;

import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.k8s.internal.model.Pod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** What every status carries beside its state and cause. */
final class StatusDetails {
  private StatusDetails() {}

  static RunStatus add(RunStatus.Builder status, Evidence evidence) {
    int interruptions =
        evidence.forgottenInterruptions
            + (evidence.admission == null ? 0 : evidence.admission.evictions());
    for (PodHistory history : evidence.pods) {
      interruptions += PodEndRules.wasDisrupted(history) ? 1 : 0;
    }
    RunStatus described =
        status
            .warnings(evidence.warnings)
            .interruptions(interruptions)
            .pods(pods(evidence, false))
            .build();
    return described.state() == RunState.PREEMPTED && interruptions == 0
        ? described.toBuilder().interruptions(1).build()
        : described;
  }

  static List<PodSummary> pods(Evidence evidence, boolean withLastGone) {
    Set<String> last = withLastGone ? evidence.uidsOfCurrentPods() : Set.of();
    List<PodSummary> summaries = new ArrayList<>(evidence.pods.size());
    for (PodHistory history : evidence.pods) {
      if (!history.gone() || last.contains(history.pod().uid())) {
        Pod pod = history.pod();
        Pod.Container main = pod.mainContainer();
        boolean running =
            history.isLive()
                && (main.isRunning()
                    || pod.containers().stream().anyMatch(Pod.Container::isRunning));
        summaries.add(
            PodSummary.builder(pod.name(), pod.phase())
                .node(pod.node().isEmpty() ? null : pod.node())
                .running(running)
                .restarts(main.restarts())
                .exitCode(main.exit() == null ? null : Integer.valueOf(main.exit().code()))
                .build());
      }
    }
    summaries.sort(Comparator.comparing(PodSummary::name));
    return summaries;
  }
}
