package dev.launch.k8s.internal.tracking;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.util.Failures;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.rules.Decision;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.k8s.internal.rules.WorkloadRules;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Carries out the rules' decisions. */
final class Steps {
  private final Cluster cluster;
  private final WorkloadControls controls;

  Steps(Cluster cluster) {
    this.cluster = cluster;
    controls = new WorkloadControls(cluster);
  }

  /** Returns false if the step should be decided on again in a moment. */
  boolean carryOut(TrackedRun run, Decision.Step step) {
    return step.accept(
        new Decision.Visitor<Boolean>() {
          @Override
          public Boolean nothing(Decision.Nothing nothing) {
            return true;
          }

          @Override
          public Boolean recordVerdict(Decision.RecordVerdict verdict) {
            return record(run, verdict);
          }

          @Override
          public Boolean stopWorkload(Decision.StopWorkload stop) {
            stop(run);
            return true;
          }

          @Override
          public Boolean deletePods(Decision.DeletePods delete) {
            delete.pods().forEach(pod -> controls.deletePod(pod, delete.graceSeconds()));
            return true;
          }

          @Override
          public Boolean stopSidecars(Decision.StopSidecars sidecars) {
            sidecars.pods().forEach(controls::stopSidecars);
            return true;
          }

          @Override
          public Boolean catchUp(Decision.CatchUp catchUp) {
            run.scope.feeds.catchUp();
            return true;
          }
        });
  }

  private void stop(TrackedRun run) {
    Verdict verdict = run.scope.read(run, Evidence::verdict);
    controls.stop(
        run.workload(),
        run.scope.read(run, evidence -> evidence.admission() != null),
        verdict == null ? null : verdict.graceSeconds());
    run.scope.update(run, evidence -> evidence.stopSent(run.scope.tracker.clock.now()));
  }

  /**
   * Records a cancellation, and stops the run before it returns, since the caller may close the
   * runner next.
   */
  void cancel(TrackedRun run, Verdict cancelled) {
    Workload workload = run.workload();
    Verdict standing =
        workload.status().hasEnded()
            ? null
            : write(workload, cancelled, fresh -> !fresh.status().hasEnded());
    if (standing != null) {
      run.scope.update(run, evidence -> evidence.recorded(standing));
      if (standing.imposed() && standing.status().state() != RunState.FINISHED) {
        stop(run);
      }
    }
    // Pods that were stopping already get the shorter of the two periods.
    if (cancelled.graceSeconds() != null
        && !cancelled.equals(standing)
        && !workload.spec().pods().keptAfterEnd()) {
      controls.deletePods(workload, cancelled.graceSeconds());
    }
  }

  /** As {@link #cancel}, for a failure. The logs are read first, since they go with the pods. */
  void fail(TrackedRun run, Verdict failed) {
    cancel(run, FailureDetails.add(run, failed, null));
  }

  private boolean record(TrackedRun run, Decision.RecordVerdict step) {
    Workload basis = run.workload();
    // Deleting a namespace deletes its pods first, which looks like a preemption until the workload
    // follows.
    RunStatus read = step.verdict().status();
    boolean namespaceDeleted =
        read.cause().equals(Optional.of(Cause.DELETED))
            && read.state() == RunState.PREEMPTED
            && cluster.namespaceIsGoing(
                basis, basis.deleting() || run.scope.read(run, Evidence::hasDeparted));
    if (!namespaceDeleted && step.checkView() && !viewIsCurrent(run)) {
      run.scope.feeds.catchUp();
      return false;
    }
    Verdict verdict =
        namespaceDeleted
            ? run.scope.read(run, WorkloadRules::namespaceDeleted)
            : FailureDetails.add(run, step.verdict(), step.culprit());
    if (!stillStands(step, WorkloadRules.decide(run.copyEvidence(), run.view()))) {
      return false;
    }
    Verdict standing;
    try {

      standing =
          run.scope.read(run, Evidence::hasDeparted)
              ? verdict
              : write(
                  basis,
                  verdict,
                  fresh ->
                      fresh.status().state() == basis.status().state()
                          && fresh.spec().suspended() == basis.spec().suspended());
    } catch (LaunchException e) {
      if (Failures.isInconclusive(e)) {
        throw e;
      }
      run.scope.tracker.warnOnce(
          "record", "Verdicts cannot be shared with other JVMs. " + e.getMessage());
      standing = verdict;
    }
    Verdict result = standing;
    if (result != null) {
      run.scope.update(run, evidence -> evidence.recorded(result));
    }
    return result != null;
  }

  private static boolean stillStands(Decision.RecordVerdict step, Decision now) {
    return now.step() instanceof Decision.RecordVerdict again
        && again.verdict().status().state() == step.verdict().status().state()
        && again.verdict().status().cause().equals(step.verdict().status().cause());
  }

  private boolean viewIsCurrent(TrackedRun run) {
    Workload workload = run.workload();
    Set<String> real =
        cluster.pods(workload).stream()
            .map(pod -> Json.text(pod, "metadata.resourceVersion"))
            .collect(Collectors.toSet());
    return real.equals(
        run.pods().stream()
            .filter(pod -> pod.created() >= workload.created())
            // A pod whose labels were changed is still watched, but no longer listed.
            .filter(pod -> pod.key().equals(workload.key()) || real.contains(pod.resourceVersion()))
            .map(Pod::resourceVersion)
            .collect(Collectors.toSet()));
  }

  /**
   * Writes a verdict unless the object has one, and returns the one that stands. Returns null if
   * the object is gone or has changed so that the verdict no longer applies.
   */
  private @Nullable Verdict write(Workload basis, Verdict verdict, Predicate<Workload> applies) {
    long deadline = System.nanoTime() + MILLISECONDS.toNanos(cluster.api().deadlineMillis());
    for (Workload current = basis; ; ) {
      if (current.verdict() != null || !applies.test(current)) {
        return current.verdict();
      }
      JsonObject metadata =
          Json.of(
              "resourceVersion",
              current.resourceVersion(),
              "annotations",
              Json.of(LabelKeys.VERDICT, verdict.toJson()));
      Reply reply = cluster.api().patch(cluster.path(basis), Json.of("metadata", metadata));
      if (reply.ok()) {
        return verdict;
      }

      if ((reply.code() != 404 && reply.code() != 409) || System.nanoTime() - deadline > 0) {
        throw reply.failure("record the verdict on " + basis.name());
      }
      JsonObject fresh = cluster.fetch(basis);
      if (fresh == null) {
        return null;
      }
      current = cluster.toRecord(basis.kind(), fresh);
    }
  }
}
