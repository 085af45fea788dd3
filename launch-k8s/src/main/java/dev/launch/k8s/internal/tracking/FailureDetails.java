package dev.launch.k8s.internal.tracking;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.diagnosis.Diagnoser;
import dev.launch.internal.diagnosis.PodLog;
import dev.launch.internal.diagnosis.Suspect;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.logs.SecretMask;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.rules.ContainerRules;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.k8s.internal.rules.PodFailure;
import dev.launch.k8s.internal.rules.PodHistory;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds the last output and a diagnosis to the verdict on a failed run, with the run's secret values
 * taken out.
 */
record FailureDetails(Cluster cluster) {
  Verdict add(TrackedRun run, Verdict verdict, PodFailure.@Nullable Source culprit) {
    RunStatus status = verdict.status();
    if (status.state() != RunState.FAILED) {
      return verdict;
    }
    List<Suspect> suspects =
        run.lastLogs().suspects(podsToRead(run.copyEvidence(), culprit), culprit);
    List<String> secrets = secretValues(run.workload());
    RunStatus detailed;
    if (secrets == null) {
      // What cannot be checked stays off the workload.
      detailed =
          status.toBuilder()
              .message(ContainerRules.withoutOutput(status.message()))
              .logTail("")
              .build();
    } else {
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
      String message = ContainerRules.mask(status.message(), secrets);
      detailed =
          Diagnoser.explain(
              status.toBuilder().message(message).logTail(LogTails.cut(mask.apply(tail))).build(),
              ContainerRules.withoutOutput(message),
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

  /** Returns the values, or null if they cannot be read. */
  private @Nullable List<String> secretValues(Workload workload) {
    List<String> values = new ArrayList<>();
    for (String name :
        workload.secrets().isEmpty() ? new String[0] : workload.secrets().split(",", -1)) {
      Reply reply = cluster.api().get(Resource.SECRETS.path(workload.namespace(), name));
      if (!reply.ok()) {
        return null;
      }
      for (String encoded : Json.textMap(reply.body(), "data").values()) {
        values.add(new String(Base64.getDecoder().decode(encoded), UTF_8));
      }
    }

    return values;
  }
}
