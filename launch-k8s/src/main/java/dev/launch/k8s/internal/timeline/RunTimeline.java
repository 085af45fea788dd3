package dev.launch.k8s.internal.timeline;

import com.google.gson.JsonObject;
import dev.launch.Timeline;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.rules.PodEndRules;
import dev.launch.k8s.internal.rules.PodHistory;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The timeline of a run that we track, which knows of pods that the cluster has deleted. */
public final class RunTimeline {
  private RunTimeline() {}

  public static Timeline read(
      Api api,
      Discovery discovery,
      Workload workload,
      @Nullable JsonObject object,
      List<JsonObject> pods,
      List<PodHistory> seen) {
    Snapshot snapshot = new Snapshot(api, discovery, workload.namespace());
    snapshot.loadRelatives(!workload.kind().is(Trait.PODS_CARRY_UID));
    JsonObject root =
        object != null
            ? object
            : Json.of("metadata", metadata(workload.uid(), workload.name(), workload.created()));
    root.addProperty("apiVersion", workload.kind().apiVersion());
    root.addProperty("kind", workload.kind().kind());
    List<JsonObject> allPods = new ArrayList<>(pods);
    seen.forEach(
        history -> allPods.add(remembered(history))); // where the pod exists, it comes first
    allPods.forEach(pod -> pod.addProperty("kind", "Pod"));
    Timeline timeline =
        Milestones.of(
            snapshot, snapshot.family(root, allPods), new KindCatalog(List.of(workload.kind())));
    if (object != null || workload.status().endedAt() == 0) {
      return timeline;
    }
    Map<Timeline.Milestone, Instant> withEnd = new HashMap<>(timeline.milestones());
    withEnd.put(Timeline.Milestone.ENDED, Instant.ofEpochMilli(workload.status().endedAt()));
    return Timeline.of(withEnd, timeline.evictions());
  }

  private static JsonObject remembered(PodHistory history) {
    Pod pod = history.pod();
    Pod.Container main = pod.mainContainer();
    long started = main.exit() != null ? main.exit().startedAt() : main.runningSince();
    List<JsonObject> conditions =
        new ArrayList<>(
            List.of(
                Json.of(
                    "type", "PodScheduled", "status", pod.node().isEmpty() ? "False" : "True")));
    Pod.Condition disruption = history.disruption();
    if (disruption != null && PodEndRules.wasDisrupted(history)) {
      conditions.add(
          Json.of(
              "type",
              "DisruptionTarget",
              "status",
              "True",
              "message",
              disruption.message(),
              "lastTransitionTime",
              text(disruption.at())));
    }
    JsonObject container = Json.set(new JsonObject(), "state.running.startedAt", text(started));
    return Json.of(
        "metadata",
        metadata(pod.uid(), pod.name(), pod.created()),
        "status",
        Json.of("conditions", conditions, "containerStatuses", List.of(container)));
  }

  private static JsonObject metadata(String uid, String name, long created) {
    return Json.of("uid", uid, "name", name, "creationTimestamp", text(created));
  }

  private static String text(long millis) {
    return Instant.ofEpochMilli(millis).toString();
  }
}
