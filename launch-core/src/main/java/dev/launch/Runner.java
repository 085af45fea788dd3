package dev.launch;

import dev.launch.internal.errors.Failures;
import dev.launch.internal.spec.SpecResources;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Optional;

/**
 * Starts runs, and finds them again.
 *
 * <p>Runners are thread-safe. You may implement this interface, as to wrap another runner; methods
 * added later will have defaults. Once a runner is closed, its methods that do I/O throw {@link
 * LaunchException}.
 */
public interface Runner extends AutoCloseable {
  /**
   * Starts a run. Blocks until it is accepted, not until it runs. Submitting an id again gives the
   * same run for as long as that run is kept.
   *
   * @throws LaunchException if the spec is refused, its id is taken by another spec, or the place
   *     where it would run cannot be reached
   */
  SubmittedRun submit(RunSpec spec);

  /**
   * Finds a run by its id. May block on I/O.
   *
   * @throws LaunchException if the look-up fails, or several runs have this id
   */
  Optional<SubmittedRun> attach(String id);

  /**
   * Finds exactly the run that gave this reference. May block on I/O.
   *
   * @throws LaunchException if the look-up fails
   */
  Optional<SubmittedRun> attach(RunRef ref);

  /**
   * Finds the run that submitting this spec has made or would give, and starts nothing. Use it
   * after a submit whose answer was lost: unlike {@link #attach(String)}, it also looks where only
   * the spec leads, as in another namespace. May block on I/O. A runner that wraps another should
   * pass it on.
   *
   * @throws LaunchException if the look-up fails
   */
  default Optional<SubmittedRun> find(RunSpec spec) {
    return spec.id().flatMap(this::attach);
  }

  /**
   * Returns the resources that a run of this spec asks for, summed over all its pods: cores for
   * {@code cpu}, and bytes for {@code memory}. A queue's limits and usage rest on it. It must not
   * block.
   */
  default Map<String, BigDecimal> totalResources(RunSpec spec) {
    return SpecResources.total(spec);
  }

  /**
   * Returns the files of the spec's {@linkplain RunSpec.Builder#outputFolder output folder},
   * whether or not its run is still there. For a queued item or a trial, pass the item's spec. Does
   * no I/O.
   *
   * @throws LaunchException if the spec has no id or no output folder, or this runner keeps no
   *     files
   */
  default RunFiles files(RunSpec spec) {
    throw Failures.unsupported("This runner keeps no files");
  }

  /** Returns the view of all of this runner's runs. Does not block. */
  RunMonitor monitor();

  /**
   * Stops watching, and releases all who wait with a {@link LaunchException}. Runs on a cluster go
   * on. Safe to repeat.
   */
  @Override
  void close();
}
