package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;

import com.google.gson.JsonObject;
import dev.launch.CleanUp;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Set;

/** The Job of Kubernetes itself: https://kubernetes.io/docs/concepts/workloads/controllers/job/ */
public final class JobAdapter extends Adapter {
  static final JobAdapter ADAPTER = new JobAdapter();

  /** Long enough for an orchestrator to be down over a weekend. */
  private static final int JOB_TTL_SECONDS = 3 * 24 * 3600;

  /** The first condition of each pair comes while pods still stop, and cannot be taken back. */
  private static final Table TABLE =
      Table.EMPTY
          .condition(FAILED, "FailureTarget", "Failed")
          .condition(FINISHED, "SuccessCriteriaMet", "Complete");

  public static final Kind JOB =
      new Kind("batch/v1", "Job", ADAPTER)
          .podTemplates("spec.template")
          .maxNameLength(57)
          .table(TABLE)
          .suspendField(SUSPEND)
          // A suspended Job has no deadline, and so no TTL. At 0 it fails before it makes a pod.
          .stopPatch("{\"spec\": {\"activeDeadlineSeconds\": 0, \"suspend\": false}}")
          .timeLimitField(DEADLINE);

  private JobAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(JOB);
  }

  @Override
  Set<Trait> traits() {
    return Set.of(
        Trait.MAIN_DECIDES,
        Trait.COUNTS_PODS,
        Trait.PODS_CARRY_UID,
        Trait.STOPS_OWN_PODS,
        Trait.STOPS_BY_DEADLINE);
  }

  /**
   * Copies the template's labels to a Job that has none. The server would, but not once we have
   * added ours.
   */
  @Override
  public void beforeSettings(JsonObject job, boolean setsContainer) {
    if (Json.object(job, "metadata.labels").isEmpty()) {
      Json.set(
          job, "metadata.labels", Json.object(job, "spec.template.metadata.labels").deepCopy());
    }
  }

  @Override
  public void applyDefaults(JsonObject job, RunSpec settings, List<String> warnings) {
    JsonObject spec = Json.ensure(job, "spec");
    if (Json.isTrue(spec, "manualSelector")) {
      throw Failures.unsupported(
          "spec.manualSelector cannot be used: a Job's pods are found by the label that Kubernetes adds");
    }
    Json.setIfAbsent(spec, "template.spec.restartPolicy", "Never");
    if (!Json.has(spec, "backoffLimitPerIndex") && !Json.has(spec, "backoffLimit")) {
      if (Json.text(spec, "template.spec.restartPolicy").equals("OnFailure")) {
        warnings.add(
            "With restartPolicy: OnFailure and no backoffLimit, the first restart fails the run");
      }
      spec.addProperty("backoffLimit", 0);
    }
    if (settings.cleanUp().orElse(CleanUp.DELETE_ALWAYS) == CleanUp.DELETE_ALWAYS) {
      Json.setIfAbsent(spec, "ttlSecondsAfterFinished", JOB_TTL_SECONDS);
    }
    if (Json.objects(spec, "podFailurePolicy.rules").stream()
        .anyMatch(rule -> Json.text(rule, "action").equals("Ignore"))) {
      Json.ensure(job, "metadata.annotations").addProperty(LabelKeys.UNCOUNTED_RETRIES, "true");
    }
    boolean oneTry =
        Json.text(spec, "template.spec.restartPolicy").equals("Never")
            && Json.number(spec, "backoffLimit", -1) == 0;
    if (oneTry && !Json.has(spec, "podFailurePolicy")) {
      // The Job's condition then names the disruption, even if nobody saw the pod.
      JsonObject rule =
          Json.of(
              "action",
              "FailJob",
              "onPodConditions",
              List.of(Json.of("type", "DisruptionTarget", "status", "True")));
      spec.add("podFailurePolicy", Json.of("rules", List.of(rule)));
      if (Json.has(spec, "podReplacementPolicy")) {
        spec.addProperty("podReplacementPolicy", "Failed");
      }
    }
    if (Json.objects(spec, "template.spec.containers").size() > 1
        && (Json.number(spec, "completions", 1) > Json.number(spec, "parallelism", 1)
            || Json.has(spec, "successPolicy"))) {
      warnings.add(
          "A sidecar that never exits would keep this Job from counting its shard as done. Make it an init container with restartPolicy: Always");
    }
  }

  @Override
  public Set<String> unusedKeys() {
    return Set.of("managedFields", "template", "selector", "podFailurePolicy");
  }

  @Override
  public String backoffLimitField() {
    return "spec.backoffLimit";
  }

  @Override
  public boolean runsElsewhere(String manager) {
    return !manager.isEmpty() && !manager.equals("kubernetes.io/job-controller");
  }
}
