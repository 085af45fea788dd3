package dev.launch.k8s.operators;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.status.WorkloadKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What only one operator does, and takes a minute or more to show. */
@Tag("operators")
class OperatorQuirksTest extends OperatorFixture {
  private RunSpec.Builder specOf(WorkloadKind kind, String scenario) {
    Case chosen =
        cases(namespace.cluster())
            .filter(one -> !one.queued() && one.subject().is(kind))
            .findAny()
            .orElse(null);
    assumeTrue(chosen != null, "The cluster has no operator for " + kind);
    return spec(chosen, scenario);
  }

  private static RunSpec.Builder edited(RunSpec.Builder spec, String text, String replacement) {
    return spec.manifest(spec.build().manifest().orElseThrow().replaceFirst(text, replacement));
  }

  /** The operator's own init container would run at once, and give up after 100 tries. */
  @Test
  void aPyTorchJobsWorkerWaitsForALateMaster() throws Exception {
    submit(
        edited(
            specOf(WorkloadKind.PYTORCH_JOB, "succeeds-late"),
            "nodeSelector: \\{}",
            "schedulingGates: [{name: example.com/late}]"));
    String worker = path("v1", "Pod", nameOf(run) + "-worker-0");
    eventually(
        () ->
            assertThat(
                    Json.time(
                        Json.objects(admin.get(worker).body(), "status.initContainerStatuses")
                            .get(0),
                        "state.running.startedAt"))
                .isBetween(1L, admin.now() - 15_000));
    assertThat(Json.objects(admin.get(worker).body(), "status.initContainerStatuses"))
        .last()
        .matches(operators -> Json.has(operators, "state.waiting"));

    patch(path("v1", "Pod", nameOf(run) + "-master-0"), "{spec: {schedulingGates: null}}");
    finish(awaitPrograms(), "true");

    ends(RunState.FINISHED, null);
  }

  @Test
  void aRankThatIsKilledForMemoryAgainAndAgainEndsTheRun() throws Exception {
    RunSpec.Builder spec =
        edited(
            specOf(WorkloadKind.PYTORCH_JOB, "loops"),
            "Worker: \\{replicas: 1, restartPolicy: Never",
            "Worker: {replicas: 1, restartPolicy: ExitCode");

    submit(
        spec.command(
            "sh",
            "-c",
            "case $HOSTNAME in *worker*) sleep 1; exec tail /dev/zero;; esac; exec sleep 600"));

    ends(RunState.FAILED, Cause.OUT_OF_MEMORY);
  }

  @Test
  void aVolcanoJobThatSomeoneTerminatesIsStopped() throws Exception {
    submit(specOf(WorkloadKind.VOLCANO_JOB, "terminated"));
    awaitPrograms();

    create(
        "{apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: stop}, action: TerminateJob, target: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: %s, uid: '%s'}}"
            .formatted(nameOf(run), Json.text(objectOf(run), "metadata.uid")));

    ends(RunState.STOPPED, Cause.DELETED);
  }

  @Test
  void aJobSetsChildPassesItsOwnDeadline() throws Exception {
    submit(
        edited(
            specOf(WorkloadKind.JOB_SET, "child-deadline"),
            "backoffLimit: 0",
            "backoffLimit: 0, activeDeadlineSeconds: 15"));

    ends(RunState.FAILED, Cause.DEADLINE_EXCEEDED);
  }
}
