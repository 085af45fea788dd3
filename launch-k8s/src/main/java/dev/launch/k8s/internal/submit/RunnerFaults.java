package dev.launch.k8s.internal.submit;

import dev.launch.LaunchException;
import dev.launch.SubmittedRun;
import dev.launch.internal.util.Failures;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.render.Rendering;
import dev.launch.k8s.internal.tracking.Cluster;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells a refusal that every run would meet from one that a spec has brought on itself. A mistyped
 * namespace is the spec's fault. The same refusal is the runner's where it was set up to work, or
 * has worked before, as when someone is replacing its Role.
 */
public final class RunnerFaults {
  private static final Pattern REFUSED_RESOURCE =
      Pattern.compile(" cannot \\w+ resource \"([^\"]+)\"");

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
      throw isRunnersFault(place, Failures.describe(e)) ? e.withRunnerFault(true) : e;
    }
  }

  private boolean isRunnersFault(Place place, String message) {
    boolean isDefault = place.namespace().equals(defaultNamespace);
    if (Reply.isForLackOfNamespace(message, place.namespace())) {
      return isDefault;
    }
    boolean shouldWork =
        worked.contains(place)
            || cluster.isConfigured(place.namespace(), place.kind())
            || (isDefault && cluster.followed().contains(place.kind()));
    // Only some specs have other documents, so a missing right to those is not every run's trouble.
    Matcher refused = REFUSED_RESOURCE.matcher(message);
    boolean neededByAll =
        !refused.find()
            || Set.of("pods", cluster.resource(place.kind()).plural()).contains(refused.group(1));
    return shouldWork && Reply.isByRbac(message) && neededByAll;
  }
}
