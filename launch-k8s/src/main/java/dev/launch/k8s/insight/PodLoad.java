package dev.launch.k8s.insight;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.api.Json;
import dev.launch.k8s.internal.api.Streaming;
import dev.launch.k8s.status.internal.Metadata;
import dev.launch.k8s.watch.ObjectReader;
import dev.launch.k8s.watch.internal.Readers;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** What a pod takes from its node. */
record PodLoad(String uid, String resourceVersion, String node, Amounts requests, Amounts limits) {
  private static final Set<String> SPEC_FIELDS =
      Set.of("nodeName", "containers", "initContainers", "overhead", "resources");

  /** Pods of one workload ask for the same, so their amounts are shared. */
  static ObjectReader<PodLoad> reader() {
    Map<Amounts, Amounts> shared = new HashMap<>();
    return Readers.of(
        in -> {
          Metadata meta = new Metadata();
          JsonObject spec = new JsonObject();
          for (boolean open = Streaming.enterObject(in); open && Streaming.nextField(in); ) {
            switch (in.nextName()) {
              case "metadata" -> meta.read(in);
              case "spec" -> spec = Streaming.fields(in, SPEC_FIELDS::contains);
              default -> in.skipValue();
            }
          }
          if (shared.size() > 1000) {
            shared.clear();
          }
          return new PodLoad(
              meta.uid,
              meta.resourceVersion,
              Streaming.shared(Json.text(spec, "nodeName")),
              shared.computeIfAbsent(requests(spec), same -> same),
              shared.computeIfAbsent(limits(spec), same -> same));
        },
        PodLoad::uid,
        PodLoad::resourceVersion,
        "managedFields",
        "status",
        "volumes",
        "env");
  }

  /** A request that a template leaves out becomes its limit when the pod is made. */
  static Amounts requests(JsonObject spec) {
    Amounts ofContainers =
        ofContainers(
            spec,
            container ->
                Amounts.of(container, "resources.limits")
                    .overlaidWith(Amounts.of(container, "resources.requests")));
    return Amounts.of(spec, "resources.limits")
        .overlaidWith(ofContainers)
        .overlaidWith(Amounts.of(spec, "resources.requests"))
        .plus(Amounts.of(spec, "overhead"))
        .plus(Amounts.one("pods"));
  }

  /** Overhead adds only to limits that exist. */
  static Amounts limits(JsonObject spec) {
    Amounts limits =
        ofContainers(spec, container -> Amounts.of(container, "resources.limits"))
            .overlaidWith(Amounts.of(spec, "resources.limits"));
    Map<String, BigInteger> overhead = new HashMap<>(Amounts.of(spec, "overhead").millis());
    overhead.keySet().removeIf(name -> limits.get(name).signum() == 0);
    return limits.plus(new Amounts(overhead));
  }

  /**
   * An init container runs beside the sidecars before it, and the main ones beside all sidecars.
   */
  private static Amounts ofContainers(JsonObject spec, Function<JsonObject, Amounts> amounts) {
    Amounts running = Amounts.NONE;
    Amounts peak = Amounts.NONE;
    for (JsonObject init : Json.objects(spec, "initContainers")) {
      Amounts withIt = running.plus(amounts.apply(init));
      peak = peak.max(withIt);
      running = Json.text(init, "restartPolicy").equals("Always") ? withIt : running;
    }
    return Json.objects(spec, "containers").stream()
        .map(amounts)
        .reduce(running, Amounts::plus)
        .max(peak);
  }
}
