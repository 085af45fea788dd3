package dev.launch.k8s.internal.tracking;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.inspect.StackDump;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Stall;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.rules.Decision;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.k8s.internal.rules.KubeletEvents;
import dev.launch.k8s.internal.rules.WorkloadRules;
import java.util.List;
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

  /**
   * Has a stalled run's ranks print their stacks, after which the rules give the verdict. Of
   * several runners, the first to annotate the workload does that.
   */
  void stall(TrackedRun run, String message) {
    Workload workload = run.workload();
    Stall stall = new Stall(run.scope.tracker.clock.now(), message);
    if (workload.stall() != null || workload.verdict() != null || workload.status().hasEnded()) {
      return;
    }
    Reply reply = annotate(workload, LabelKeys.STALL, stall.toText());
    if (reply.code() == 404 || reply.code() == 409) {
      return;
    }
    reply.orThrow("record the stall on " + workload.name());
    run.scope.update(run, evidence -> evidence.stalled(stall, false));
    try {
      StackDump.print(cluster.api(), run.pods());
    } finally {
      run.scope.update(run, evidence -> evidence.stalled(stall, true));
    }
  }

  /** Is refused if the workload has changed since. */
  private Reply annotate(Workload workload, String key, String value) {
    JsonObject metadata =
        Json.of("resourceVersion", workload.resourceVersion(), "annotations", Json.of(key, value));
    return cluster.api().patch(cluster.path(workload), Json.of("metadata", metadata));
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
    if (read.cause().equals(Optional.of(Cause.IMAGE_PULL))) {
      notePulls(run);
    }
    Verdict verdict =
        namespaceDeleted
            ? run.scope.read(run, WorkloadRules::namespaceDeleted)
            : FailureDetails.add(run, checkedForKills(run, step.verdict()), step.culprit());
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

  /**
   * Tells the rules of the pods that are pulling their image again, up to the first that is not.
   */
  private void notePulls(TrackedRun run) {
    for (Pod pod : run.scope.read(run, Evidence::troubledPods)) {
      if (!KubeletEvents.isPulling(
          cluster.podEvents(pod.namespace(), "involvedObject.uid=" + pod.uid()))) {
        return;
      }
      run.scope.update(run, evidence -> evidence.pulling(pod.uid(), run.scope.tracker.clock.now()));
    }
  }

  /** Overturns a success if the kubelet had stopped a container that then exited 0. */
  private Verdict checkedForKills(TrackedRun run, Verdict verdict) {
    Evidence evidence = run.copyEvidence();
    if (verdict.status().state() != RunState.FINISHED
        || !KubeletEvents.mayOverturnSuccess(evidence)) {
      return verdict;
    }
    RunStatus truth =
        KubeletEvents.overturnSuccess(
            evidence,
            cluster.podEvents(run.workload().namespace(), "reason=Killing"),
            name -> isMainContainer(run.workload(), name));
    return truth == null ? verdict : new Verdict(truth, verdict.imposed(), null);
  }

  private boolean isMainContainer(Workload job, String name) {
    JsonObject template = Json.object(cluster.fetch(job), "spec.template");
    List<String> names =
        Json.objects(template, "spec.containers").stream()
            .map(container -> Json.text(container, "name"))
            .toList();
    String named = Json.annotation(template, LabelKeys.MAIN_CONTAINER);
    return names.contains(named) ? name.equals(named) : names.contains(name);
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
      Reply reply = annotate(current, LabelKeys.VERDICT, verdict.toJson());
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
