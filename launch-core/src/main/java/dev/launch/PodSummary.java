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

  private PodSummary(Builder builder) {
    name = builder.name;
    phase = builder.phase;
    node = builder.node;
    running = builder.running;
    restarts = builder.restarts;
    exitCode = builder.exitCode;
  }

  /** Starts a summary, for tests and your own runners. */
  public static Builder builder(String name, String phase) {
    return new Builder(name, phase);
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
   * node that cannot be reached or did not stop it in time, or where the manifest asked to keep the
   * pod.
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

  /** Builds a {@link PodSummary}. Not thread-safe. */
  public static final class Builder {
    private final String name;
    private final String phase;
    private @Nullable String node;
    private boolean running;
    private int restarts;
    private @Nullable Integer exitCode;

    private Builder(String name, String phase) {
      this.name = requireNonNull(name);
      this.phase = requireNonNull(phase);
    }

    public Builder node(@Nullable String node) {
      this.node = node;
      return this;
    }

    public Builder running(boolean running) {
      this.running = running;
      return this;
    }

    public Builder restarts(int restarts) {
      this.restarts = restarts;
      return this;
    }

    public Builder exitCode(@Nullable Integer exitCode) {
      this.exitCode = exitCode;
      return this;
    }

    public PodSummary build() {
      return new PodSummary(this);
    }
  }
}
