package dev.launch.k8s.internal.rules;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.status.ExitCodes;
import dev.launch.k8s.internal.kind.Adapter;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.WarningEvent;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.model.WorkloadStatus;
import dev.launch.k8s.internal.rules.PodFailure.Blame;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the end of a workload from its own status, and from the pods that explain it. */
final class WorkloadEndRules {
  /**
   * A final status.
   *
   * @param complete whether the pods seen so far are all that there were
   */
  record Outcome(RunStatus.Builder status, boolean complete, PodFailure.@Nullable Source culprit) {}

  private WorkloadEndRules() {}

  static Outcome of(Evidence evidence, Workload workload) {
    WorkloadStatus own = workload.status();
    if (own.state() == RunState.STOPPED) {
      boolean mayBePolicy = workload.kind().is(Trait.POLICY_MAY_STOP);
      PodFailure culprit = mayBePolicy ? WorkloadFailureRules.find(evidence, workload) : null;
      // A stop deletes all pods at once. A policy acts only after one has ended.
      return culprit != null
              && (culprit.blame() != Blame.DELETION
                  || (evidence.podLostAt != 0 && culprit.at() <= evidence.podLostAt + 1000))
          ? ofFailure(evidence, workload)
          : new Outcome(
              RunStatus.builder(RunState.STOPPED)
                  .cause(Cause.DELETED)
                  .message(("Stopped by someone else. " + own.message()).strip()),
              !mayBePolicy,
              null);
    }
    return own.state() == RunState.FINISHED
        ? WorkloadSuccessRules.read(evidence, workload)
        : ofFailure(evidence, workload);
  }

  private static Outcome ofFailure(Evidence evidence, Workload workload) {
    WorkloadStatus own = workload.status();
    String message =
        workload.kind().kind()
            + " "
            + workload.name()
            + " failed: "
            + (own.reason() + " " + own.message()).strip();
    Cause named = workload.kind().adapter().failureCause(own.reason(), own.message());
    if (Cause.DEADLINE_EXCEEDED.equals(named)) {
      return ofDeadline(evidence, message);
    }
    PodFailure culprit = WorkloadFailureRules.find(evidence, workload);
    // A child Job that passes its deadline deletes its pods, and its parent says only that it
    // failed.
    WarningEvent deadline = evidence.jobDeadline;
    if (deadline != null
        && deadline.at() >= own.since()
        && (culprit == null || culprit.blame() == Blame.DELETION)) {
      return ofDeadline(
          evidence, message + ". Job " + deadline.subjectName() + ": " + deadline.message());
    }
    Adapter.ProgramExit program = workload.kind().adapter().programExit(own.message());
    if (program != null
        && (culprit == null
            || culprit.blame() == Blame.OWN
            || !WorkloadFailureRules.isRecent(culprit, evidence, workload))) {
      return ofProgram(evidence, workload, program);
    }
    FailurePolicyMatch rule = FailurePolicyMatch.of(own);
    // A failure policy's word for a disruption counts until we see that pod's own condition, which
    // has a time.
    boolean disrupted =
        own.state() == RunState.PREEMPTED
            || Cause.EVICTED.equals(named)
            || (rule != null
                && rule.exitCode() == null
                && evidence.pods.stream()
                    .noneMatch(history -> rule.names(history) && history.disruption() != null));
    if (culprit != null && (!disrupted || culprit.blame() == Blame.CLUSTER)) {
      long ended = evidence.pods.stream().filter(history -> !history.isLive()).count();
      RunStatus.Builder status = culprit.toStatus();
      if (own.counts().failedIndexes().matches("[\\d,-]+")) {
        status.message(ShardRules.describe(evidence, workload));
      }
      return new Outcome(status, ended > 0 && own.counts().areAll(ended), culprit.source());
    }
    RunStatus.Builder status =
        RunStatus.builder(RunState.FAILED).cause(Cause.UNKNOWN).message(message);
    Integer exitCode = rule == null ? null : rule.exitCode();
    if (disrupted || (rule != null && exitCode == null)) {
      status.state(RunState.PREEMPTED).cause(Cause.EVICTED);
    } else if (exitCode != null) {
      // A signal may as well have been for memory, or an eviction.
      status.exitCode(exitCode).cause(exitCode > 128 ? Cause.UNKNOWN : Cause.EXIT_CODE);
    } else if (named != null) {
      status.cause(named);
    }
    return new Outcome(status, false, null);
  }

  /**
   * Explains the failure of a program that ran within a server's pod, whose container says only
   * whether memory ran out.
   */
  private static Outcome ofProgram(Evidence evidence, Workload workload, Adapter.ProgramExit exit) {
    boolean outOfMemory =
        exit.code() == 137
            && evidence.pods.stream()
                .map(history -> history.pod().mainContainer())
                .flatMap(main -> Stream.of(main.exit(), main.lastExit()))
                .anyMatch(ended -> ended != null && ended.ranOutOfMemory());
    return new Outcome(
        RunStatus.builder(RunState.FAILED)
            .cause(outOfMemory ? Cause.OUT_OF_MEMORY : Cause.EXIT_CODE)
            .exitCode(exit.code())
            .logTail(LogTails.cut(exit.output()))
            .message(
                "The program of "
                    + workload.kind().kind()
                    + " "
                    + workload.name()
                    + (outOfMemory ? " ran out of memory, " : " ended with ")
                    + ExitCodes.describe(exit.code())
                    + ContainerRules.endOfOutput(exit.output())),
        false,
        null);
  }

  /** Explains a run that passed its time limit, and names any crash on which it spent that time. */
  private static Outcome ofDeadline(Evidence evidence, String message) {
    RunStatus.Builder status = RunStatus.builder(RunState.FAILED).cause(Cause.DEADLINE_EXCEEDED);
    String crash =
        evidence.pods.stream()
            .flatMap(history -> Stream.ofNullable(PodEndRules.lastCrash(history)))
            .map(failure -> ". Before that: " + failure.message())
            .findFirst()
            .orElse("");
    return new Outcome(status.message(message + crash), true, null);
  }
}
