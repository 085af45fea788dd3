package dev.launch.k8s.internal.tracking;

import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.KueueWorkload;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.PodReader;
import dev.launch.k8s.internal.model.WarningEvent;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.model.WorkloadReader;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.k8s.internal.watch.CompactReader;
import dev.launch.k8s.internal.watch.WatchLoop;
import dev.launch.k8s.watch.ObjectReader;
import dev.launch.k8s.watch.WatchHandler;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What one watch asks for, how its objects are read, and who hears of them. */
record Source<T>(
    Resource resource, String labels, String fields, ObjectReader<T> reader, Sink<T> sink) {
  /** Hears of one object. {@code live} is false for what a list showed. */
  interface Sink<T> {
    void accept(T object, Evidence.Departure departure, boolean live);
  }

  static Source<Pod> pods(Cluster cluster, Scope scope) {
    return new Source<>(
        Resource.PODS, cluster.ownerSelector(), "", podReader(cluster, ""), scope::pod);
  }

  /** Pods that our label cannot reach, and that their operator's label ties to a workload. */
  static Source<Pod> labelledPods(Cluster cluster, Scope scope, String label) {
    return new Source<>(
        Resource.PODS,
        label + ",!" + LabelKeys.OWNER,
        "",
        podReader(cluster, label).keeping(pod -> scope.knows(pod.key())),
        scope::labelledPod);
  }

  private static CompactReader<Pod> podReader(Cluster cluster, String keyLabel) {
    Set<String> mains =
        cluster.kinds().all().stream()
            .map(Kind::mainContainer)
            .filter(name -> !name.isEmpty())
            .collect(Collectors.toSet());
    return CompactReader.of(new PodReader(keyLabel, mains)::read, Pod::uid, Pod::resourceVersion)
        .without(PodReader.UNUSED_KEYS);
  }

  /** Blocks to look the kind up. */
  static Source<Workload> workloads(Cluster cluster, Scope scope, Kind kind) {
    WorkloadReader reader = cluster.kinds().reader(kind);
    return new Source<>(
        cluster.resource(kind),
        cluster.ownerSelector(),
        "",
        CompactReader.<Workload>of(reader::read, Workload::uid, Workload::resourceVersion)
            .without(kind.adapter().unusedKeys()),
        scope::workload);
  }

  static Source<WarningEvent> events(Scope scope) {
    return new Source<>(
        Resource.EVENTS,
        "",
        "type=Warning",
        CompactReader.of(WarningEvent::read, WarningEvent::uid, WarningEvent::resourceVersion)
            .keeping(event -> false),
        scope::event);
  }

  static Source<KueueWorkload> admissions(Resource kueueWorkloads, Scope scope) {
    return new Source<>(
        kueueWorkloads,
        "",
        "",
        CompactReader.of(KueueWorkload::read, KueueWorkload::uid, KueueWorkload::resourceVersion)
            .keeping(admission -> false),
        scope::admission);
  }

  WatchLoop watch(Cluster cluster, String namespace, WatchHandler<T> handler) {
    Map<String, String> selectors =
        new HashMap<>(Map.of("labelSelector", labels, "fieldSelector", fields));
    selectors.values().removeIf(String::isEmpty);
    return WatchLoop.start(
        cluster.api().withOwnConnections(), resource, namespace, selectors, reader, handler);
  }
}
