package dev.launch.k8s.internal.model;

import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.Trait;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The kinds that one runner knows: the built-in ones, the user's, and general ones as they come.
 */
public final class KindCatalog {

  private final Map<String, Kind> kinds = new ConcurrentHashMap<>();

  /**
   * Kinds that nobody registered. They are kept apart, so that rendering one changes nothing about
   * the next manifest.
   */
  private final Map<String, Kind> general = new ConcurrentHashMap<>();

  private final Set<Kind> used = ConcurrentHashMap.newKeySet();
  private final Map<Kind, WorkloadReader> readers = new ConcurrentHashMap<>();

  /** Later kinds replace earlier ones of the same name. */
  public KindCatalog(List<Kind> own) {
    Stream.concat(Kinds.BUILT_IN.stream(), own.stream())
        .forEach(kind -> kinds.put(kind.apiVersion() + " " + kind.kind(), kind));
  }

  public @Nullable Kind known(String apiVersion, String kind) {
    return kinds.get(apiVersion + " " + kind);
  }

  public Kind get(String apiVersion, String kind) {
    Kind known = known(apiVersion, kind);
    return known != null
        ? known
        : general.computeIfAbsent(
            apiVersion + " " + kind, key -> new Kind(apiVersion, kind).with(Trait.OPAQUE));
  }

  public WorkloadReader reader(Kind kind) {
    return readers.computeIfAbsent(kind, WorkloadReader::new);
  }

  /** Notes that there is a run of this kind, so that {@link #all} has it from now on. */
  public void markUsed(Kind kind) {
    used.add(kind);
  }

  public List<Kind> all() {
    return Stream.concat(kinds.values().stream(), used.stream()).distinct().toList();
  }
}
