package dev.launch.k8s.insight;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.stream.JsonReader;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Streaming;
import dev.launch.k8s.internal.resources.Amounts;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What decides whether a pod may go on a node. */
record Node(
    String uid,
    String resourceVersion,
    String name,
    Map<String, String> labels,
    List<Taint> taints,
    boolean cordoned,
    boolean ready,
    Amounts allocatable) {
  record Taint(String key, String value, String effect) {}

  static Node read(JsonReader in) throws IOException {
    JsonObject node = new JsonObject();
    for (boolean open = Streaming.enterObject(in); open && Streaming.nextField(in); ) {
      node.add(
          in.nextName(),
          Streaming.fields(in, name -> !name.equals("images") && !name.equals("managedFields")));
    }
    Map<String, String> labels = new HashMap<>();
    Json.textMap(node, "metadata.labels")
        .forEach((key, value) -> labels.put(Streaming.shared(key), Streaming.shared(value)));
    List<Taint> taints =
        Json.objects(node, "spec.taints").stream()
            .map(
                taint ->
                    new Taint(
                        Json.text(taint, "key"),
                        Json.text(taint, "value"),
                        Json.text(taint, "effect")))
            .toList();
    return new Node(
        Json.text(node, "metadata.uid"),
        Json.text(node, "metadata.resourceVersion"),
        Json.text(node, "metadata.name"),
        Map.copyOf(labels),
        taints,
        Json.isTrue(node, "spec.unschedulable"),
        Json.isTrue(Json.condition(node, "Ready"), "status"),
        Amounts.of(node, "status.allocatable"));
  }

  /** Returns why a pod with this spec may not go here however empty the node is, or null. */
  @Nullable String objection(JsonObject pod) {
    if (cordoned
        && !tolerates(pod, new Taint("node.kubernetes.io/unschedulable", "", "NoSchedule"))) {
      return "cordoned";
    }
    for (Taint taint : taints) {
      if (!taint.effect().equals("PreferNoSchedule") && !tolerates(pod, taint)) {
        return "taint " + taint.key();
      }
    }
    if (!List.of(name, "").contains(Json.text(pod, "nodeName"))
        || !labels.entrySet().containsAll(Json.textMap(pod, "nodeSelector").entrySet())) {
      return "node selector";
    }
    JsonElement required =
        Json.at(pod, "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution");
    return required == null
            || Json.objects(required, "nodeSelectorTerms").stream().anyMatch(this::matchesTerm)
        ? null
        : "node affinity";
  }

  private static boolean tolerates(JsonObject pod, Taint taint) {
    // The API server gives every pod these two.
    boolean byDefault =
        taint.effect().equals("NoExecute")
            && taint.key().matches("node.kubernetes.io/(not-ready|unreachable)");
    return byDefault
        || Json.objects(pod, "tolerations").stream()
            .anyMatch(
                toleration ->
                    List.of("", taint.effect()).contains(Json.text(toleration, "effect"))
                        && List.of("", taint.key()).contains(Json.text(toleration, "key"))
                        && (Json.text(toleration, "operator").equals("Exists")
                            || Json.text(toleration, "value").equals(taint.value())));
  }

  private boolean matchesTerm(JsonObject term) {
    List<JsonObject> expressions = Json.objects(term, "matchExpressions");
    List<JsonObject> fields = Json.objects(term, "matchFields");
    return expressions.size() + fields.size() > 0
        && expressions.stream().allMatch(rule -> matches(rule, labels.get(Json.text(rule, "key"))))
        && fields.stream().allMatch(rule -> matches(rule, name));
  }

  private static boolean matches(JsonObject rule, @Nullable String value) {
    List<String> values = Json.texts(rule, "values");
    String operator = Json.text(rule, "operator");
    return switch (operator) {
      case "In" -> value != null && values.contains(value);
      case "NotIn" -> value == null || !values.contains(value);
      case "Exists" -> value != null;
      case "DoesNotExist" -> value == null;
      case "Gt", "Lt" ->
          value != null
              && values.size() == 1
              && Stream.of(value, values.get(0)).allMatch(text -> text.matches("-?\\d{1,18}"))
              && Long.signum(Long.parseLong(value) - Long.parseLong(values.get(0)))
                  == (operator.equals("Gt") ? 1 : -1);
      default -> false;
    };
  }
}
