package dev.launch.k8s.internal.inspect;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.stall.Silence;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.logs.LogProbe;
import dev.launch.k8s.internal.model.Pod;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Looks at the output of all of a run's containers, for its stall timeout. A sidecar's does not
 * count. While one log grows, a look reads only that. Once it does not, we read and listen to all.
 */
public final class RunOutput implements AutoCloseable {
  private final Api api;
  private final LogSettings settings;
  private final Map<String, ContainerOutput> containers = new ConcurrentHashMap<>();
  private String loudest = "";
  private volatile boolean closed;

  public RunOutput(Api api, LogSettings settings) {
    this.api = api;
    this.settings = settings;
  }

  /**
   * A container that starts or ends changes the fingerprints too, so its last lines need no
   * reading.
   */
  public Silence.Look look(List<Pod> pods) throws IOException {
    List<String> names = follow(pods);
    names.sort(Comparator.comparing(name -> !name.equals(loudest)));
    IOException failure = null;
    for (String name : names) {
      ContainerOutput container = requireNonNull(containers.get(name));
      try {
        if (container.readLog() && (name.equals(loudest) || loudest.isEmpty())) {
          loudest = name;
          containers.values().forEach(ContainerOutput::stopListening);
          return new Silence.Look(Map.of(name, container.fingerprint()), true);
        }
      } catch (IOException e) {
        failure = e;
      }
    }
    if (failure != null) {
      throw failure;
    }
    Map<String, String> fingerprints = new HashMap<>();
    for (String name : names) {
      ContainerOutput container = requireNonNull(containers.get(name));
      container.listen();
      fingerprints.put(name, container.fingerprint());
    }
    loudest = "";
    if (closed) {
      close();
    }
    return new Silence.Look(
        fingerprints, containers.values().stream().anyMatch(ContainerOutput::hadOutput));
  }

  /** Returns the names of the containers that count now, and forgets the others. */
  private List<String> follow(List<Pod> pods) {
    Set<String> names = new LinkedHashSet<>();
    for (Pod pod : pods) {
      for (Pod.Container container : pod.containers()) {
        boolean counts =
            pod.mainNamed()
                ? container.equals(pod.mainContainer())
                : container.role() == Pod.Role.ORDINARY;
        if (counts && container.isRunning() && !pod.hasEnded()) {
          String name = pod.uid() + "/" + container.name() + "/" + container.restarts();
          names.add(name);
          containers.computeIfAbsent(
              name,
              added -> new ContainerOutput(new LogProbe(api, pod, container.name()), settings));
        }
      }
    }
    containers.keySet().stream()
        .filter(name -> !names.contains(name))
        .forEach(name -> requireNonNull(containers.remove(name)).close());
    return new ArrayList<>(names);
  }

  /** Says what the last look could not see, as further sentences for a verdict, or nothing. */
  public String unseen() {
    return containers.values().stream()
        .map(container -> container.deafBecause)
        .filter(why -> !why.isEmpty())
        .findAny()
        .map(why -> ". A progress bar that does not end its line could not be seen, since " + why)
        .orElse("");
  }

  /** Stops listening. Any thread may call it, and it does not block. */
  @Override
  public void close() {
    closed = true;
    containers.values().forEach(ContainerOutput::close);
  }
}
