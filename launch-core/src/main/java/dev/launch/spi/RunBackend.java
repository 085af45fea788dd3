package dev.launch.spi;

import static java.util.Objects.requireNonNull;

import dev.launch.Health;
import dev.launch.LaunchException;
import dev.launch.RunFiles;
import dev.launch.RunMonitor;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.internal.errors.Failures;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The place where runs of your own runner happen. You start and find runs here, cancel, delete and
 * read them in a {@link RunHandle}, and tell a {@link RunReporter} how each is doing. {@link
 * #runner} adds waiting, listeners, the monitor, and submit by id.
 *
 * <p>Yours to implement; methods added later will have defaults. Calls for one id come one at a
 * time, and may block. Throw {@link LaunchException} when a call fails. Check the result with
 * {@link dev.launch.testing.RunnerContract}.
 */
public interface RunBackend {
  /**
   * Returns a runner for a backend.
   *
   * @param scheme starts each run's {@link RunRef}: lower-case letters, digits and hyphens, such as
   *     {@code slurm}
   * @param settings those of {@link RunSpec#settingNames()} that the backend honours. A spec with
   *     any other is refused, except {@code id}, {@code name}, {@code label}, {@code cleanUp},
   *     {@code runIdEnv}, {@code preferOtherNode} and those about stalls, metrics and errors, which
   *     the runner honours itself
   */
  static Runner runner(String scheme, Set<String> settings, RunBackend backend) {
    return new BackendRunner(scheme, settings, requireNonNull(backend));
  }

  /**
   * Starts a run whose id is free. It is {@code STARTING} until you report otherwise, which you may
   * do before you return.
   */
  RunHandle submit(RunSpec spec, RunReporter reporter);

  /**
   * Looks for a run of the id {@link RunReporter#id()} that this runner does not know, as one that
   * an earlier JVM submitted. If it is there, call {@link RunReporter#restore}, report its status,
   * and go on reporting. By default none is, which is right if runs end with their JVM.
   */
  default Optional<RunHandle> find(RunReporter reporter) {
    return Optional.empty();
  }

  /** Returns the ids that {@link #find} would find, for {@link RunMonitor#awaitSynced}. */
  default Collection<String> ids() {
    return List.of();
  }

  /**
   * Returns the files of an id's output folder, if you honour {@code outputFolder}. A run's folder
   * belongs to {@link RunSpec#outputId()}, or if that is empty, to {@link RunReporter#id()}. It
   * must not block.
   *
   * @param path the folder's absolute path within the run
   */
  default RunFiles files(String id, String path) {
    throw Failures.unsupported("This runner keeps no files");
  }

  /** Returns whether your reports are up to date. It must not block. */
  default Health health() {
    return Health.fresh(Map.of());
  }

  /** Releases what you hold. It is called once, after the last submit and find have returned. */
  default void close() {}
}
