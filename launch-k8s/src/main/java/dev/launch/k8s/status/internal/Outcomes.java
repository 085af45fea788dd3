package dev.launch.k8s.status.internal;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.k8s.status.internal.Ending.Blame;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds, among the pods of a workload that has ended, the one that explains its end. */
final class Outcomes {
  /**
   * A final status.
   *
   * @param complete whether the pods seen so far tell the whole story
   */
  record Outcome(RunStatus.Builder status, boolean complete, Ending.@Nullable Source culprit) {}

  private static final Pattern DEADLINE =
      Pattern.compile("(?i)DeadlineExceeded|specified deadline|exceeded its deadline");
  private static final long CLOCK_TOLERANCE_MILLIS = 2000;
  private static final long SAME_INCIDENT_MILLIS = 60_000;
  private static final long JOB_BACKOFF_MILLIS = 10_000;

  private Outcomes() {}

  static Outcome of(Evidence evidence, Workload workload) {
    Workload.Report report = workload.report();
    if (report.state() == RunState.STOPPED) {
      return new Outcome(
          RunStatus.builder(RunState.STOPPED)
              .cause(Cause.DELETED)
              .message("Stopped by someone else. " + report.message()),
          true,
          null);
    }
    return report.state() == RunState.FINISHED
        ? ofSuccess(evidence, workload)
        : ofFailure(evidence, workload);
  }

  static RunStatus.Builder finished() {
    return RunStatus.builder(RunState.FINISHED).exitCode(0);
  }

  static boolean didItsWork(PodHistory history) {
    return (history.pod().phase().equals("Succeeded")
            || Endings.succeeded(history.pod().mainContainer()))
        && Endings.of(history) == null;
  }

  private static Outcome ofSuccess(Evidence evidence, Workload workload) {
    Workload.Report report = workload.report();
    boolean job = workload.kind().isJob();
    boolean byPolicy = report.reason().equals("SuccessPolicy");
    List<PodHistory> done = evidence.pods.stream().filter(Outcomes::didItsWork).toList();
    if (workload.kind().is(Trait.RAY_CLUSTER)
        || (job && !byPolicy && done.size() >= report.needed())) {
      return new Outcome(finished(), true, null);
    }
    long lastDone = done.stream().mapToLong(PodHistory::endedAt).max().orElse(0);
    long wentOnWithoutIt = workload.kind().is(Trait.GANG) ? SAME_INCIDENT_MILLIS : 0;
    for (PodHistory history : job && !byPolicy ? evidence.pods : evidence.currentPods()) {
      Ending ending = Endings.of(history);
      boolean exitedZero =
          history.pod().phase().equals("Succeeded")
              || Endings.succeeded(history.pod().mainContainer());
      if (ending == null || ending.blame() == Blame.OWN || !exitedZero) {
        continue;
      }
      boolean tidiedUp =
          ending.blame() == Blame.DELETION
              && (!done.isEmpty() || ending.at() >= endedAt(evidence, workload));
      if ((job && !byPolicy) || (!tidiedUp && lastDone < history.endedAt() + wentOnWithoutIt)) {
        return new Outcome(ending.toStatus(), false, null);
      }
    }
    return new Outcome(finished(), !job && !done.isEmpty(), null);
  }

  private static Outcome ofFailure(Evidence evidence, Workload workload) {
    Workload.Report report = workload.report();
    String told =
        workload.kind().kind()
            + " "
            + workload.name()
            + " failed: "
            + (report.reason() + " " + report.message()).strip();
    if (DEADLINE.matcher(told).find()) {
      return new Outcome(
          RunStatus.builder(RunState.FAILED).cause(Cause.DEADLINE_EXCEEDED).message(told),
          true,
          null);
    }
    Ending culprit = culprit(evidence, workload);
    boolean disruptionRecorded =
        report.message().contains("has condition DisruptionTarget")
            || report.reason().equals("MPIJobEvicted");
    if (culprit != null
        && !(disruptionRecorded
            && culprit.blame() != Blame.CLUSTER
            && !culprit.cause().equals(Cause.OUT_OF_DISK))) {
      long ended = evidence.pods.stream().filter(history -> !history.isLive()).count();
      return new Outcome(
          culprit.toStatus(), ended >= Math.max(1, report.podsCounted()), culprit.source());
    }
    if (disruptionRecorded) {
      return new Outcome(
          RunStatus.builder(RunState.PREEMPTED).cause(Cause.EVICTED).message(told), false, null);
    }
    boolean refused =
        report.state() == RunState.FAILED
            && told.matches("(?s).*(ValidationFailed|TrainingRuntimeNotSupported).*");
    return new Outcome(
        RunStatus.builder(RunState.FAILED)
            .cause(refused ? Cause.CONFIGURATION : Cause.UNKNOWN)
            .message(told),
        false,
        null);
  }

  /** Returns when the workload ended, in whole seconds as the pods' times are. */
  private static long endedAt(Evidence evidence, Workload workload) {
    long told = workload.report().endedAt();
    return told >= workload.created() && told > 0 ? told : evidence.endSeenAt / 1000 * 1000;
  }

  private static @Nullable Ending culprit(Evidence evidence, Workload workload) {
    long endedAt = endedAt(evidence, workload);
    List<Ending> endings = endings(evidence.currentPods(), endedAt);
    if (endings.isEmpty()) {
      // A replacement may have been made just before the failure was counted.
      return endings(evidence.pods, endedAt).stream()
          .max(Comparator.comparingLong(Ending::at))
          .orElse(null);
    }
    Ending own = first(endings, Blame.OWN);
    Ending cluster = first(endings, Blame.CLUSTER);
    Ending deletion = first(endings, Blame.DELETION);
    if (own == null) {
      // A Job replaces no failed pod so soon, so the newer pod was for other work.
      Ending late =
          first(
              endings(evidence.pods, endedAt).stream()
                  .filter(ending -> ending.at() > endedAt - JOB_BACKOFF_MILLIS)
                  .toList(),
              Blame.OWN);
      return cluster != null ? cluster : late != null && workload.kind().isJob() ? late : deletion;
    }
    // Elsewhere pods come and go in the course of the work, as Spark's executors do.
    boolean peers = workload.kind().is(Trait.GANG) || workload.kind().isJob();
    for (Ending other : endings) {
      // A lost node is noticed long after its peers have failed for want of it.
      boolean cameFirst =
          other.at() <= own.at() + CLOCK_TOLERANCE_MILLIS || other.cause().equals(Cause.NODE_LOST);
      if (other.blame() == Blame.CLUSTER
          && cameFirst
          && (peers || other.at() >= own.at() - SAME_INCIDENT_MILLIS)) {
        return other;
      }
    }
    return peers && deletion != null && precedes(deletion, own) ? deletion : own;
  }

  private static List<Ending> endings(List<PodHistory> pods, long endedAt) {
    return pods.stream()
        .map(Endings::of)
        .flatMap(Stream::ofNullable)
        .filter(ending -> ending.blame() != Blame.DELETION || ending.at() <= endedAt)
        .sorted(
            Comparator.comparingLong(Ending::at)
                .thenComparingLong(Ending::arrival)
                .thenComparing(Ending::message))
        .toList();
  }

  private static @Nullable Ending first(List<Ending> endings, Blame blame) {
    return endings.stream().filter(ending -> ending.blame() == blame).findFirst().orElse(null);
  }

  /** Within one second the watch's order tells, since a controller reacts to the same stream. */
  private static boolean precedes(Ending one, Ending other) {
    return one.at() < other.at()
        || (one.at() == other.at() && one.arrival() > 0 && one.arrival() < other.arrival());
  }
}
