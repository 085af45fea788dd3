package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.CleanUp;
import dev.launch.RunSpec;
import dev.launch.internal.util.Failures;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Times;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Trait;
import java.util.List;
import java.util.stream.Stream;

/** Lays a spec's settings, and then our defaults, over the workload's own fields. */
final class WorkloadSettings {
  /** Long enough for an orchestrator to be down over a weekend. */
  private static final int JOB_TTL_SECONDS = 3 * 24 * 3600;

  private WorkloadSettings() {}

  /**
   * The server gives a Job with no labels those of its template, and ours would keep it from doing
   * so.
   */
  static void inheritLabels(JsonObject workload, Kind kind) {
    if (kind.isJob() && Json.object(workload, "metadata.labels").isEmpty()) {
      Json.set(
          workload,
          "metadata.labels",
          Json.object(workload, "spec.template.metadata.labels").deepCopy());
    }
  }

  static void apply(JsonObject workload, RunSpec spec, Kind kind, List<String> warnings) {
    if (spec.timeLimit().isPresent()) {
      if (kind.timeLimitField().isEmpty()) {
        throw Failures.unsupported(kind.kind() + " has no field for timeLimit");
      }
      Json.set(workload, kind.timeLimitField(), Times.wholeSeconds(spec.timeLimit().get()));
    }
    if (spec.kueueQueue().isPresent()) {
      if (kind.suspendField().isEmpty()) {
        throw Failures.unsupported(
            "Kueue cannot hold a " + kind.kind() + ", so kueueQueue cannot be set");
      }
      Json.ensure(workload, "metadata.labels")
          .addProperty(LabelKeys.QUEUE, spec.kueueQueue().get());
      Json.set(workload, kind.suspendField(), true);
    }
    kind.defaults().forEach((path, value) -> Json.setIfAbsent(workload, path, value));
    if (kind.is(Trait.RAY_CLUSTER)
        && Stream.of("spec.clusterSelector", "spec.deletionStrategy")
            .noneMatch(path -> Json.has(workload, path))) {
      Json.setIfAbsent(workload, "spec.shutdownAfterJobFinishes", true);
    }
    if (kind.isJob()) {
      applyJobDefaults(workload, spec, warnings);
    }
  }

  private static void applyJobDefaults(JsonObject job, RunSpec settings, List<String> warnings) {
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
}
