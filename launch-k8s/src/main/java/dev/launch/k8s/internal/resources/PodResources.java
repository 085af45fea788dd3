package dev.launch.k8s.internal.resources;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.internal.spec.SpecResources;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import dev.launch.k8s.internal.render.Rendering;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Adds up the resources of a pod, as the scheduler does. */
public final class PodResources {
  private PodResources() {}

  /** A request that a template leaves out becomes its limit when the pod is made. */
  public static Amounts requests(JsonObject spec) {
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
  public static Amounts limits(JsonObject spec) {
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

  /**
   * Returns what all pods of a workload request. Where it has no pod template, the spec's settings
   * stand for each of its pods.
   */
  public static Map<String, BigDecimal> total(Rendering rendering, RunSpec spec) {
    List<Located> templates = rendering.kind().templatesOf(rendering.workload());
    if (templates.isEmpty()) {
      return SpecResources.times(
          spec,
          Math.max(1, rendering.kind().adapter().plannedPods(rendering.workload(), templates)));
    }
    Map<String, BigDecimal> total =
        new TreeMap<>(
            templates.stream()
                .map(
                    template ->
                        requests(Json.object(template.object(), "spec")).times(template.replicas()))
                .reduce(Amounts.NONE, Amounts::plus)
                .toUnits());
    total.remove("pods");
    for (Located template : templates) {
      DeviceClaims.of(Json.object(template.object(), "spec"), rendering.documents())
          .forEach(
              (name, count) ->
                  total.merge(
                      name,
                      count.multiply(BigDecimal.valueOf(template.replicas())),
                      BigDecimal::add));
    }
    return total;
  }
}
