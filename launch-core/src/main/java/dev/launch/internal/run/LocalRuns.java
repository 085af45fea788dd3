package dev.launch.internal.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.SubmittedRun;
import dev.launch.internal.format.Settings;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Hashes;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The runs of a runner that keeps them in this JVM, by id. */
public final class LocalRuns<R extends LocalRun> extends RunRegistry {
  private final Map<String, R> byId = new LinkedHashMap<>();

  /** Returns the run with the spec's id, or else the one that {@code start} makes. */
  public synchronized R submit(RunSpec spec, Function<String, R> start) {
    checkOpen();
    String id =
        spec.id()
            .orElseGet(
                () -> requireNonNullElse(Settings.of(spec).name, "run") + "-" + Hashes.random(10));
    R run = byId.get(id);
    if (run == null) {
      run = start.apply(id);
      byId.put(id, run);
    } else if (!Settings.of(run.spec).fingerprint().equals(Settings.of(spec).fingerprint())) {
      throw Failures.idTaken(id);
    }
    return run;
  }

  public synchronized Optional<R> find(String id) {
    checkOpen();
    return Optional.ofNullable(byId.get(id));
  }

  public Optional<SubmittedRun> attach(RunRef ref) {
    String[] parts = ref.toString().split(":", 3);
    return find(URLDecoder.decode(parts[parts.length - 1], UTF_8))
        .filter(run -> run.ref().equals(ref))
        .map(run -> run);
  }

  public synchronized List<R> all() {
    return List.copyOf(byId.values());
  }

  synchronized void forget(LocalRun run) {
    byId.remove(run.id(), run);
  }
}
