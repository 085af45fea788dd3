package dev.launch.examples.soak;

import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.examples.Drain;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.k8s.watch.ObjectReader;
import dev.launch.k8s.watch.ResumingWatch;
import dev.launch.k8s.watch.WatchHandler;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Watches the cluster directly: counts each run's Jobs and pods, and evicts the pods that should
 * be.
 */
final class Witness implements AutoCloseable {
  private final TestNamespace namespace;
  private final Map<String, Set<String>> uids = new ConcurrentHashMap<>();
  private final Set<String> toEvict = ConcurrentHashMap.newKeySet();
  private final List<ResumingWatch> watches;

  Witness(TestNamespace namespace) {
    this.namespace = namespace;
    watches = List.of(watch("batch/v1", "jobs"), watch("v1", "pods"));
  }

  private ResumingWatch watch(String apiVersion, String plural) {
    return ResumingWatch.builder(namespace.cluster().client(), apiVersion, plural)
        .namespace(namespace.name())
        .labelSelector("soak-index")
        .start(
            ObjectReader.trees(),
            new WatchHandler<>() {
              @Override
              public void updated(JsonObject object) {
                JsonObject metadata = object.getAsJsonObject("metadata");
                JsonObject labels = metadata.getAsJsonObject("labels");
                uids.computeIfAbsent(
                        labels.get("soak-index").getAsString() + " " + plural,
                        key -> ConcurrentHashMap.newKeySet())
                    .add(metadata.get("uid").getAsString());
                boolean running =
                    new JsonPrimitive("Running")
                            .equals(object.getAsJsonObject("status").get("phase"))
                        && !metadata.has("deletionTimestamp");
                if (running && labels.get("soak-plan").getAsString().equals(Plan.EVICTED.name())) {
                  toEvict.add(metadata.get("name").getAsString());
                }
              }

              @Override
              public void deleted(JsonObject object) {
                toEvict.remove(object.getAsJsonObject("metadata").get("name").getAsString());
              }
            });
  }

  void evictDuePods() {
    // One that is refused is tried again, until the watch shows the pod gone.
    toEvict.removeIf(new Drain(namespace.cluster().client(), namespace.name())::evict);
  }

  long duplicated() {
    return uids.entrySet().stream()
        .filter(entry -> entry.getValue().size() > 1)
        .map(entry -> entry.getKey().split(" ", -1)[0])
        .distinct()
        .count();
  }

  @Override
  public void close() {
    watches.forEach(ResumingWatch::close);
  }
}
