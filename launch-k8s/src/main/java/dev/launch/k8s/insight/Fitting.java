package dev.launch.k8s.insight;

import com.google.gson.JsonObject;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.render.Rendering;
import dev.launch.k8s.internal.resources.Amounts;
import dev.launch.k8s.internal.resources.PodResources;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Works out a {@link Fit}, with no I/O. */
final class Fitting {
  private static final Map<String, String> NOT_WEIGHED =
      Map.of(
          "affinity.podAffinity", "pod affinity",
          "affinity.podAntiAffinity", "pod anti-affinity",
          "topologySpreadConstraints", "topology spread",
          "resourceClaims", "resource claims",
          "runtimeClassName", "the runtime class's overhead and nodes",
          "schedulerName", "another scheduler's rules",
          "schedulingGates", "scheduling gates",
          "priorityClassName", "preemption of other pods");

  /** Identical pods. */
  private record Group(JsonObject pod, int count, Amounts requests) {}

  private final Rendering rendering;
  private final List<Group> groups;
  private final List<NodeCapacity> nodes;
  private final Set<String> notWeighed =
      new TreeSet<>(
          List.of("pods that wait to be scheduled", "defaults from LimitRanges and webhooks"));

  Fitting(Rendering rendering, List<NodeCapacity> nodes) {
    this.rendering = rendering;
    this.nodes = nodes;
    List<Located> templates = rendering.kind().templatesOf(rendering.workload());
    if (templates.isEmpty()) {
      throw Failures.unsupported(
          "This "
              + rendering.kind().kind()
              + " has no pod template, so what it needs is not known");
    }
    groups =
        templates.stream()
            .map(
                template -> {
                  JsonObject pod = Json.object(template.object(), "spec");
                  return new Group(pod, template.replicas(), PodResources.requests(pod));
                })
            .toList();
  }

  Fit decide(List<JsonObject> quotas) {
    noteWhatIsNotWeighed();
    for (boolean othersGone : new boolean[] {true, false}) {
      Optional<String> overQuota =
          quotas.stream()
              .map(quota -> overQuota(quota, othersGone))
              .filter(text -> !text.isEmpty())
              .findFirst();
      // Packing is greedy, so it can fail on empty nodes where it succeeds on today's.
      String problem =
          overQuota.orElseGet(() -> unplaced(false).isEmpty() ? "" : unplaced(othersGone));
      if (!problem.isEmpty()) {
        return new Fit(
            othersGone ? Fit.When.NEVER : Fit.When.WHEN_OTHERS_FINISH,
            problem + " This speaks of today's nodes: an autoscaler may add more.",
            notWeighed);
      }
    }
    return new Fit(
        Fit.When.NOW,
        "There is room on today's nodes for "
            + groups.stream().mapToLong(Group::count).sum()
            + " pod(s).",
        notWeighed);
  }

  private void noteWhatIsNotWeighed() {
    for (Group group : groups) {
      NOT_WEIGHED.forEach((path, name) -> note(Json.has(group.pod(), path), name));
      note(
          Json.objects(group.pod(), "volumes").stream()
              .anyMatch(volume -> volume.has("persistentVolumeClaim") || volume.has("ephemeral")),
          "where volumes can be attached");
      note(Json.write(group.pod()).contains("\"hostPort\""), "host ports");
    }
    note(!Json.label(rendering.workload(), LabelKeys.QUEUE).isEmpty(), "Kueue's quotas");
    note(
        groups.stream().map(Group::requests).distinct().count() > 1,
        "other packings of pods that differ in size");
  }

  private void note(boolean applies, String constraint) {
    if (applies) {
      notWeighed.add(constraint);
    }
  }

  /** Places the pods that have least room first. Returns why some found none, or nothing. */
  private String unplaced(boolean othersGone) {
    IdentityHashMap<Node, Amounts> room = new IdentityHashMap<>();
    nodes.forEach(
        node ->
            room.put(
                node.node,
                othersGone
                    ? node.usage().allocatable
                    : node.usage().allocatable.minus(node.usage().requested)));
    IdentityHashMap<Group, Long> slots = new IdentityHashMap<>();
    groups.forEach(
        group ->
            slots.put(
                group,
                room.entrySet().stream()
                    .filter(entry -> entry.getKey().objection(group.pod()) == null)
                    .mapToLong(entry -> entry.getValue().holds(group.requests()))
                    .sum()));
    for (Group group :
        groups.stream()
            .sorted(Comparator.comparingLong(one -> slots.getOrDefault(one, 0L)))
            .toList()) {
      long left = group.count();
      Map<String, Integer> objections = new TreeMap<>();
      for (NodeCapacity node : nodes) {
        String objection = node.node.objection(group.pod());
        if (objection == null) {
          Amounts before = room.getOrDefault(node.node, Amounts.NONE);
          long placed = Math.min(left, before.holds(group.requests()));
          Amounts after = before.minus(group.requests().times(placed));
          room.put(node.node, after);
          left -= placed;
          objection = "too little " + String.join(" and ", after.lacks(group.requests()));
        }
        objections.merge(objection, 1, Integer::sum);
      }
      if (left > 0) {
        String why =
            objections.entrySet().stream()
                .map(entry -> entry.getValue() + " with " + entry.getKey())
                .collect(Collectors.joining(", "));
        return "Of "
            + group.count()
            + " pod(s), "
            + left
            + " would find no node among "
            + nodes.size()
            + (why.isEmpty() ? "." : ": " + why + ".");
      }
    }
    return "";
  }

  private String overQuota(JsonObject quota, boolean othersGone) {
    String name = Json.text(quota, "metadata.name");
    if (Json.has(quota, "spec.scopes") || Json.has(quota, "spec.scopeSelector")) {
      notWeighed.add("the scoped quota " + name);
      return "";
    }
    Amounts hard = Amounts.of(quota, "spec.hard");
    Amounts room = othersGone ? hard : hard.minus(Amounts.of(quota, "status.used"));
    for (String key : new TreeSet<>(hard.millis().keySet())) {
      String resource = key.replaceFirst("^(requests\\.|limits\\.|count/)", "");
      BigInteger need =
          key.equals("count/jobs.batch") && rendering.kind().is(Trait.COUNTS_PODS)
              ? BigInteger.valueOf(1000)
              : BigInteger.ZERO;
      for (Group group : groups) {
        BigInteger each =
            (key.startsWith("limits.") ? PodResources.limits(group.pod()) : group.requests())
                .get(resource);
        note(
            each.signum() == 0 && (resource.equals("cpu") || resource.equals("memory")),
            "that quota "
                + name
                + " refuses pods with no "
                + key
                + ", unless a LimitRange sets it");
        need = need.add(each.multiply(BigInteger.valueOf(group.count())));
      }
      if (need.signum() > 0 && need.compareTo(room.get(key)) > 0) {
        return "Quota " + name + " has too little " + key + ".";
      }
    }
    return "";
  }
}
