package dev.launch;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** One pod of a run, as it was last seen. Immutable. */
public final class PodSummary {
  private final String name;
  private final String phase;
  private final @Nullable String node;
  private final boolean running;
  private final int restarts;
  private final @Nullable Integer exitCode;

  private PodSummary(
      String name,
      String phase,
      @Nullable String node,
      boolean running,
      int restarts,
      @Nullable Integer exitCode) {
    this.name = requireNonNull(name);
    this.phase = requireNonNull(phase);
    this.node = node;
    this.running = running;
    this.restarts = restarts;
    this.exitCode = exitCode;
  }

  /** Makes a summary, for tests and your own runners. */
  public static PodSummary of(
      String name,
      String phase,
      @Nullable String node,
      boolean running,
      int restarts,
      @Nullable Integer exitCode) {
    return new PodSummary(name, phase, node, running, restarts, exitCode);
  }

  public String name() {
    return name;
  }

  /** Returns Kubernetes' word: Pending, Running, Succeeded, Failed or Unknown. */
  public String phase() {
    return phase;
  }

  public Optional<String> node() {
    return Optional.ofNullable(node);
  }

  /**
   * Returns whether a container of the pod may be running. In a final status this is true only on a
   * node that cannot be reached, or where the manifest asked to keep the pod.
   */
  public boolean isRunning() {
    return running;
  }

  /** Returns how often the main container was restarted in this pod. */
  public int restarts() {
    return restarts;
  }

  /** Returns the main container's exit code, once it has ended. */
  public OptionalInt exitCode() {
    return exitCode == null ? OptionalInt.empty() : OptionalInt.of(exitCode);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PodSummary that
        && name.equals(that.name)
        && phase.equals(that.phase)
        && Objects.equals(node, that.node)
        && running == that.running
        && restarts == that.restarts
        && Objects.equals(exitCode, that.exitCode);
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, phase, node, running, restarts, exitCode);
  }

  @Override
  public String toString() {
    return name + " " + phase + (exitCode == null ? "" : " (exit code " + exitCode + ")");
  }
}
