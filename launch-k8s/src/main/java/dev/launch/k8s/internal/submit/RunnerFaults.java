package dev.launch.k8s.internal.submit;

import dev.launch.LaunchException;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.render.Rendering;
import dev.launch.k8s.internal.tracking.Cluster;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells a refusal that every run would meet from one that a spec has brought on itself. A mistyped
 * namespace is the spec's fault. The same refusal is the runner's where it was set up to work, or
 * has worked before, as when someone is replacing its Role.
 */
public final class RunnerFaults {

  private record Place(String namespace, Kind kind) {}

  private final Cluster cluster;
  private final String defaultNamespace;
  private final Set<Place> worked = ConcurrentHashMap.newKeySet();

  public RunnerFaults(Cluster cluster, String defaultNamespace) {
    this.cluster = cluster;
    this.defaultNamespace = defaultNamespace;
  }

  /** Makes the call, and marks what it throws if that is the runner's fault. */
  public @Nullable SubmittedRun classifying(
      Rendering rendering, Supplier<@Nullable SubmittedRun> call) {
    Place place = new Place(rendering.namespace(), rendering.kind());
    try {
      SubmittedRun run = call.get();
      if (run != null) {
        worked.add(place);
      }
      return run;
    } catch (LaunchException e) {
      throw Refusal.replyOf(e).filter(reply -> isRunnersFault(place, reply)).isPresent()
          ? e.withRunnerFault(true)
          : e;
    }
  }

  private boolean isRunnersFault(Place place, Reply reply) {
    boolean isDefault = place.namespace().equals(defaultNamespace);
    if (reply.isForLackOfNamespace(place.namespace())) {
      return isDefault;
    }
    boolean shouldWork =
        worked.contains(place)
            || cluster.isConfigured(place.namespace(), place.kind())
            || (isDefault && cluster.followed().contains(place.kind()));
    // Only some specs have other documents, so a missing right to those is not every run's trouble.
    boolean neededByAll =
        reply
            .refusedResource()
            .map(Set.of("pods", cluster.resource(place.kind()).plural())::contains)
            .orElse(true);
    return shouldWork && reply.isByRbac() && neededByAll;
  }
}
