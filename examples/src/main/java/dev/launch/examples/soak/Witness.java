package dev.launch.examples.soak;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.LaunchException;
import dev.launch.examples.Drain;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.k8s.watch.ObjectReader;
import dev.launch.k8s.watch.ResumingWatch;
import dev.launch.k8s.watch.WatchHandler;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Watches the cluster directly. It counts each run's Jobs and pods, sees what runs at once, and
 * evicts the pods that should be.
 */
final class Witness implements AutoCloseable {
  private record Pod(String namespace, String name, String run, String plan, String queue) {
    String item() {
      return run.substring(0, run.lastIndexOf('/'));
    }
  }

  private final TestCluster cluster;
  private final Set<String> namespaces;
  private final List<ResumingWatch> watches;
  private final Map<String, Set<String>> jobsOfRun = new HashMap<>();

  /** The run of each Job that has not been deleted, by its UID. */
  private final Map<String, String> presentJobs = new HashMap<>();

  private final Map<String, Set<Pod>> podsOfRun = new HashMap<>();
  private final Map<Pod, Instant> created = new HashMap<>();

  /** When the first of a run's pods failed or was deleted. */
  private final Map<String, Instant> firstEnd = new HashMap<>();

  /** The pods whose program is known to have started. */
  private final Set<Pod> started = new HashSet<>();

  /** When each pod was first seen to have ended or gone. */
  private final Map<Pod, Instant> ended = new HashMap<>();

  private final Set<Pod> running = new HashSet<>();
  private final Set<Pod> printedTheirEnd = new HashSet<>();
  private final Set<String> overlapped = new TreeSet<>();
  private final Set<String> overLimit = new TreeSet<>();

  /** False during a list, which shows new pods before it takes away old ones. */
  private boolean current;

  Witness(List<TestNamespace> namespaces) {
    cluster = namespaces.get(0).cluster();
    this.namespaces = namespaces.stream().map(TestNamespace::name).collect(Collectors.toSet());
    watches = List.of(watch("batch/v1", "jobs"), watch("v1", "pods"));
  }

  private ResumingWatch watch(String apiVersion, String plural) {
    return ResumingWatch.builder(cluster.client(), apiVersion, plural)
        .labelSelector(Plan.LABEL)
        .start(
            ObjectReader.trees(),
            new WatchHandler<>() {
              @Override
              public void updated(JsonObject object) {
                see(plural, object, false);
              }

              @Override
              public void deleted(JsonObject object) {
                see(plural, object, true);
              }

              @Override
              public void connected() {
                setCurrent(plural, true);
              }

              @Override
              public void failed(LaunchException problem) {
                setCurrent(plural, false);
              }
            });
  }

  private synchronized void setCurrent(String plural, boolean value) {
    current = plural.equals("pods") ? value : current;
  }

  private static String text(JsonElement json, String... path) {
    JsonElement at = json;
    for (String key : path) {
      at = at instanceof JsonArray array && !array.isEmpty() ? array.get(0) : at;
      at =
          at instanceof JsonObject object && object.has(key)
              ? object.get(key)
              : new JsonPrimitive("");
    }
    return at.isJsonNull() ? "" : at.getAsString();
  }

  private synchronized void see(String plural, JsonObject object, boolean gone) {
    String namespace = text(object, "metadata", "namespace");
    String run = text(object, "metadata", "annotations", "launch.dev/id");
    if (!namespaces.contains(namespace)) {
      return;
    }
    if (plural.equals("jobs")) {
      jobsOfRun.computeIfAbsent(run, key -> new HashSet<>()).add(text(object, "metadata", "uid"));
      presentJobs.compute(text(object, "metadata", "uid"), (uid, old) -> gone ? null : run);
      return;
    }
    Pod pod =
        new Pod(
            namespace,
            text(object, "metadata", "name"),
            runOf(object),
            text(object, "metadata", "labels", Plan.LABEL),
            text(object, "metadata", "labels", Queues.LABEL));
    podsOfRun.computeIfAbsent(pod.run(), key -> new HashSet<>()).add(pod);
    String exitCode =
        text(object, "status", "containerStatuses", "state", "terminated", "exitCode");
    created.put(pod, Instant.parse(text(object, "metadata", "creationTimestamp")));
    if (!exitCode.equals("0")) {
      noteEnd(pod, object);
    }
    String reason = text(object, "status", "containerStatuses", "state", "terminated", "reason");
    if (reason.equals("OOMKilled")
        || (!exitCode.isEmpty() && Plan.CODES_AFTER_END.contains(Integer.valueOf(exitCode)))) {
      printedTheirEnd.add(pod);
    }
    boolean isRunning =
        !text(object, "status", "containerStatuses", "state", "running", "startedAt").isEmpty();
    if (isRunning || printedTheirEnd.contains(pod)) {
      started.add(pod);
    }
    if (gone || !exitCode.isEmpty()) {
      ended.putIfAbsent(pod, Instant.now());
    }
    if (gone || !isRunning) {
      running.remove(pod);
    } else if (running.add(pod) && current) {
      checkWhatRunsBeside(pod);
    }
  }

  private void noteEnd(Pod pod, JsonObject object) {
    Stream.of(
            text(object, "metadata", "deletionTimestamp"),
            text(object, "status", "containerStatuses", "state", "terminated", "finishedAt"))
        .filter(time -> !time.isEmpty())
        .map(Instant::parse)
        .forEach(time -> firstEnd.merge(pod.run(), time, BinaryOperator.minBy(Instant::compareTo)));
  }

  private static String runOf(JsonObject pod) {
    Map<String, String> env = new HashMap<>();
    pod.getAsJsonObject("spec")
        .getAsJsonArray("containers")
        .get(0)
        .getAsJsonObject()
        .getAsJsonArray("env")
        .forEach(variable -> env.put(text(variable, "name"), text(variable, "value")));
    return env.get("LAUNCH_RUN_ID") + "/" + env.get("LAUNCH_ATTEMPT");
  }

  private void checkWhatRunsBeside(Pod pod) {
    if (running.stream()
        .anyMatch(
            other ->
                other.item().equals(pod.item())
                    && !(other.run().equals(pod.run())
                        && other.namespace().equals(pod.namespace())))) {
      overlapped.add(pod.run());
    }
    List<String> ofQueue =
        running.stream().filter(other -> other.queue().equals(pod.queue())).map(Pod::run).toList();
    if (pod.queue().equals(Queues.BY_RUNS)
        ? Set.copyOf(ofQueue).size() > Queues.MAX_RUNS
        : ofQueue.size() > Queues.MAX_PODS) {
      overLimit.add(pod.run() + " beside " + ofQueue);
    }
  }

  private synchronized List<Pod> firstAttemptsOf(Plan plan) {
    return running.stream()
        .filter(pod -> pod.plan().equals(plan.name()) && pod.run().endsWith("/1"))
        .toList();
  }

  /** One that is refused is tried again, until the watch shows the pod gone. */
  void evictDuePods() {
    firstAttemptsOf(Plan.EVICTED)
        .forEach(pod -> new Drain(cluster.client(), pod.namespace()).evict(pod.name()));
  }

  List<String> itemsToCancel() {
    return firstAttemptsOf(Plan.CANCELLED).stream().map(Pod::item).toList();
  }

  /** Returns the runs that had a second Job, or whose Job replaced a pod. */
  synchronized List<String> duplicated() {
    return Stream.concat(jobsOfRun.keySet().stream(), podsOfRun.keySet().stream())
        .distinct()
        .filter(run -> jobsOf(run).size() > 1 || (hasExtraPods(run) && !wasDoubled(run)))
        .map(run -> run + " had the Jobs " + jobsOf(run) + " and the pods " + podsOf(run))
        .toList();
  }

  /**
   * Returns the runs whose one Job got a pod too many before any had failed or been deleted. The
   * Job controller does that when the answer to its own create is lost, or when its cache lacks a
   * pod's success. See https://github.com/kubernetes/kubernetes/issues/130103
   */
  synchronized List<String> doubledByKubernetes() {
    return jobsOfRun.keySet().stream().filter(this::wasDoubled).toList();
  }

  synchronized boolean wasDoubled(String run) {
    Instant end = firstEnd.getOrDefault(run, Instant.MAX);
    return jobsOf(run).size() == 1
        && hasExtraPods(run)
        && podsOf(run).stream().noneMatch(pod -> requireNonNull(created.get(pod)).isAfter(end));
  }

  private boolean hasExtraPods(String run) {
    Set<Pod> pods = podsOf(run);
    return pods.stream()
        .anyMatch(pod -> pods.size() > (pod.plan().equals(Plan.TWO_NODES.name()) ? 2 : 1));
  }

  private Set<String> jobsOf(String run) {
    return jobsOfRun.getOrDefault(run, Set.of());
  }

  private Set<Pod> podsOf(String run) {
    return podsOfRun.getOrDefault(run, Set.of());
  }

  synchronized List<String> presentJobs() {
    return List.copyOf(presentJobs.values());
  }

  synchronized List<String> overlapped() {
    return List.copyOf(overlapped);
  }

  synchronized List<String> overLimit() {
    return List.copyOf(overLimit);
  }

  /** A pod whose program has run. */
  record Life(String pod, boolean printedItsEnd, Instant from, Instant until) {}

  synchronized List<Life> lives(String run) {
    return podsOf(run).stream()
        .filter(started::contains)
        .map(
            pod ->
                new Life(
                    pod.name(),
                    printedTheirEnd.contains(pod),
                    requireNonNull(created.get(pod)),
                    ended.getOrDefault(pod, Instant.MAX)))
        .toList();
  }

  @Override
  public void close() {
    watches.forEach(ResumingWatch::close);
  }
}
