package dev.launch.k8s.status.internal;

import dev.launch.k8s.status.WorkloadKind;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The kinds that one runner knows: the built-in ones, the user's, and general ones as they come.
 */
public final class KindCatalog {
  private final Map<String, Kind> kinds = new ConcurrentHashMap<>();

  public KindCatalog(List<WorkloadKind> own) {
    Stream.concat(WorkloadKind.builtIn().stream(), own.stream())
        .forEach(kind -> kinds.put(kind.apiVersion() + " " + kind.kind(), (Kind) kind));
  }

  public @Nullable Kind known(String apiVersion, String kind) {
    return kinds.get(apiVersion + " " + kind);
  }

  public Kind get(String apiVersion, String kind) {
    return kinds.computeIfAbsent(
        apiVersion + " " + kind, key -> new Kind(apiVersion, kind).with(Trait.OPAQUE));
  }

  public List<Kind> all() {
    return List.copyOf(kinds.values());
  }
}
