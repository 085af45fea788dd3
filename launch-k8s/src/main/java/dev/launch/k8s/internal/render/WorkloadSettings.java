package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Times;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import java.util.List;

/** Lays a spec's settings, and then our defaults, over the workload's own fields. */
final class WorkloadSettings {

  private WorkloadSettings() {}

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
            "Kueue cannot queue a " + kind.kind() + ", so kueueQueue cannot be set");
      }
      Json.ensure(workload, "metadata.labels")
          .addProperty(LabelKeys.QUEUE, spec.kueueQueue().get());
      Json.set(workload, kind.suspendField(), true);
    }
    kind.adapter().applyDefaults(workload, spec, warnings);
  }
}
