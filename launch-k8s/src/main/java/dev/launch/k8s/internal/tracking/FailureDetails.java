package dev.launch.k8s.internal.tracking;

import static java.util.Objects.requireNonNull;

import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.diagnosis.Diagnoser;
import dev.launch.internal.diagnosis.PodLog;
import dev.launch.internal.diagnosis.Suspect;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.logs.SecretMask;
import dev.launch.internal.logs.Secrets;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.rules.ContainerRules;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.k8s.internal.rules.PodFailure;
import dev.launch.k8s.internal.rules.PodHistory;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds the last output and a diagnosis to the verdict on a failed run, with the run's secret values
 * taken out.
 */
final class FailureDetails {
  private FailureDetails() {}

  static Verdict add(TrackedRun run, Verdict verdict, PodFailure.@Nullable Source culprit) {
    RunStatus status = verdict.status();
    if (status.state() != RunState.FAILED) {
      return verdict;
    }
    List<Suspect> suspects =
        run.lastLogs().suspects(podsToRead(run.copyEvidence(), culprit), culprit);
    Secrets known = run.secrets();
    RunStatus detailed;
    if (!known.complete()) {
      // What cannot be checked stays off the workload. The kind of failure still decides on a
      // retry.
      String message = ContainerRules.withoutOutput(status.message());
      detailed =
          Diagnoser.explain(
                  status.toBuilder().message(message).build(),
                  message,
                  suspects,
                  text -> SecretMask.MASK)
              .toBuilder()
              .logTail("")
              .build();
    } else {
      List<String> secrets = List.copyOf(known.values());
      SecretMask mask = new SecretMask(secrets);
      String tail =
          suspects.stream()
              .filter(
                  suspect ->
                      culprit == null
                          ? status.logTail().isEmpty()
                          : suspect.pod().equals(culprit.pod()))
              .flatMap(suspect -> Stream.ofNullable(suspect.log()))
              .map(PodLog::tail)
              .filter(text -> !text.isBlank())
              .findFirst()
              .orElse(status.logTail());
      String maskedTail = LogTails.cut(mask.apply(tail));
      // The termination message of a run with secrets does not fall back to its log.
      String message =
          ContainerRules.withOutput(
              ContainerRules.mask(status.message(), secrets),
              culprit == null || secrets.isEmpty() ? "" : maskedTail);
      detailed =
          Diagnoser.explain(
              status.toBuilder().message(message).logTail(maskedTail).build(),
              run.workload().spec().completions().independent()
                  ? message
                  : ContainerRules.withoutOutput(message),
              suspects,
              mask);
    }
    return new Verdict(detailed, verdict.imposed(), verdict.graceSeconds());
  }

  /**
   * Returns the pods in order of name, so rank 0 first. Outside a gang, one that has done its work
   * has no part in the failure.
   */
  private static List<PodHistory> podsToRead(
      Evidence evidence, PodFailure.@Nullable Source culprit) {
    Stream<PodHistory> named =
        evidence.pods().stream()
            .filter(history -> culprit != null && history.pod().name().equals(culprit.pod()))
            .reduce((earlier, later) -> later)
            .stream();
    return Stream.concat(
            named,
            evidence.currentPods().stream()
                .filter(
                    history ->
                        requireNonNull(evidence.workload()).isGang()
                            || !history.pod().phase().equals("Succeeded")))
        .distinct()
        .sorted(Comparator.comparing(history -> history.pod().name()))
        .toList();
  }
}
