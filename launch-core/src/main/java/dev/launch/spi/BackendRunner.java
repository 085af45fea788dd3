package dev.launch.spi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.Health;
import dev.launch.RunFiles;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import dev.launch.internal.files.RunFolders;
import dev.launch.internal.run.RunRegistry;
import dev.launch.internal.spec.RunIdEnv;
import dev.launch.internal.spec.Setting;
import dev.launch.internal.text.Hashes;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps one run for each id of a backend, and is the monitor's source of them. */
final class BackendRunner implements Runner {
  private static final Set<String> OWN_SETTINGS = Setting.needing(Setting.Needs.RUNNER);

  private final String scheme;
  private final Set<String> settings;
  private final RunBackend backend;
  private final Map<String, BackendRun> runs = new ConcurrentHashMap<>();

  /** The ids for which the backend is being called. Other calls for them wait. */
  @GuardedBy("this")
  private final Set<String> busy = new HashSet<>();

  private final RunRegistry monitor =
      new RunRegistry() {
        @Override
        public void awaitSynced(Duration timeout) {
          checkOpen();
          backend.ids().forEach(BackendRunner.this::attach);
        }

        @Override
        public Health health() {
          return backend.health();
        }
      };

  BackendRunner(String scheme, Set<String> settings, RunBackend backend) {
    Require.that(
        Require.isDnsLabel(scheme),
        "A scheme has only lower-case letters, digits and hyphens, not '" + scheme + "'");
    this.scheme = scheme;
    this.settings = Setting.check(settings);
    this.backend = backend;
  }

  @Override
  public SubmittedRun submit(RunSpec spec) {
    List<String> refused =
        spec.settingsInUse().stream()
            .filter(name -> !settings.contains(name) && !OWN_SETTINGS.contains(name))
            .toList();
    if (!refused.isEmpty()) {
      throw Failures.unsupported(
          "The " + scheme + " runner cannot honour " + String.join(", ", refused));
    }
    String id = spec.id().orElseGet(() -> spec.name().orElse("run") + "-" + Hashes.random(10));
    return exclusively(
        id,
        () -> {
          BackendRun run = spec.id().isPresent() ? lookUp(id).orElse(null) : null;
          if (run == null) {
            run = new BackendRun(this, id, spec);
            add(run, backend.submit(RunIdEnv.add(spec, id), run.reporter), true);
          } else if (!run.receipt().fingerprint().equals(spec.fingerprint())) {
            throw Failures.idTaken(id);
          }
          return run;
        });
  }

  private Optional<BackendRun> lookUp(String id) {
    return Optional.ofNullable(runs.get(id))
        .or(
            () -> {
              BackendRun run = new BackendRun(this, id, null);
              return backend.find(run.reporter).map(handle -> add(run, handle, false));
            });
  }

  private BackendRun add(BackendRun run, RunHandle handle, boolean isNew) {
    if (run.open(handle, isNew, () -> runs.put(run.id(), run))) {
      run.cleanUp();
    }
    return run;
  }

  void forget(BackendRun run) {
    runs.remove(run.id(), run);
  }

  private <T> T exclusively(String id, Supplier<T> call) {
    synchronized (this) {
      try {
        while (busy.contains(id)) {
          wait();
        }
      } catch (InterruptedException e) {
        throw Failures.interrupted(e);
      }
      monitor.checkOpen();
      busy.add(id);
    }
    try {
      return call.get();
    } finally {
      synchronized (this) {
        busy.remove(id);
        notifyAll();
      }
    }
  }

  @Override
  public Optional<SubmittedRun> attach(String id) {
    return exclusively(requireNonNull(id), () -> lookUp(id).map(run -> run));
  }

  /** The text is a stored format. */
  RunRef ref(String key, String id) {
    return RunRef.parse(scheme + ":" + key + ":" + URLEncoder.encode(id, UTF_8));
  }

  @Override
  public Optional<SubmittedRun> attach(RunRef ref) {
    monitor.checkOpen();
    String[] parts = ref.toString().split(":", 3);
    return parts.length == 3 && parts[0].equals(scheme)
        ? attach(URLDecoder.decode(parts[2], UTF_8)).filter(run -> run.ref().equals(ref))
        : Optional.empty();
  }

  @Override
  public RunFiles files(RunSpec spec) {
    return files(Receipt.Output.of(spec, RunFolders.outputId(spec)));
  }

  RunFiles files(Receipt.@Nullable Output output) {
    if (output == null) {
      throw RunFolders.noOutputFolder();
    }
    return backend.files(output.id(), output.path());
  }

  @Override
  public RunRegistry monitor() {
    return monitor;
  }

  @Override
  public void close() {
    synchronized (this) {
      if (monitor.isClosed()) {
        return;
      }
      // Waiters are released first: what the backend does to its runs next is no verdict on them.
      monitor.close();
      try {
        while (!busy.isEmpty()) {
          wait();
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
    backend.close();
  }
}
