package dev.launch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.internal.status.StatusJson;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How a run is doing, and why. Immutable. */
public final class RunStatus {
  private final RunState state;
  private final @Nullable Cause cause;
  private final @Nullable Integer exitCode;
  private final String message;
  private final String logTail;
  private final List<String> warnings;
  private final int interruptions;
  private final List<PodSummary> pods;
  private final @Nullable Map<String, Integer> podCounts;
  private final @Nullable Diagnosis diagnosis;

  private RunStatus(Builder builder) {
    state = builder.state;
    cause = builder.cause;
    exitCode = builder.exitCode;
    message = builder.message;
    logTail = builder.logTail;
    warnings = builder.warnings;
    interruptions = builder.interruptions;
    pods = builder.pods;
    podCounts = builder.podCounts;
    diagnosis = builder.diagnosis;
  }

  /** Returns a status with nothing but a state, for tests and your own runners. */
  public static RunStatus of(RunState state) {
    return builder(state).build();
  }

  /** Starts a status, for tests and your own runners. */
  public static Builder builder(RunState state) {
    return new Builder().state(state);
  }

  public Builder toBuilder() {
    Builder builder = builder(state).message(message).logTail(logTail).warnings(warnings);
    builder.cause = cause;
    builder.exitCode = exitCode;
    builder.diagnosis = diagnosis;
    builder.podCounts = podCounts;
    return builder.interruptions(interruptions).pods(pods);
  }

  public RunState state() {
    return state;
  }

  /** Returns why the run waits, or why it ended. Empty when all is well. */
  public Optional<Cause> cause() {
    return Optional.ofNullable(cause);
  }

  /** Returns the exit code of the container that decided the end, where one did. */
  public OptionalInt exitCode() {
    return exitCode == null ? OptionalInt.empty() : OptionalInt.of(exitCode);
  }

  /** Returns an explanation for people, possibly empty. Its wording may change. */
  public String message() {
    return message;
  }

  /** Returns up to 4 kB of the failed container's last output, kept after its pod has gone. */
  public String logTail() {
    return logTail;
  }

  /** Returns what the logs say went wrong, if the run has failed and they leave no doubt. */
  public Optional<Diagnosis> diagnosis() {
    return Optional.ofNullable(diagnosis);
  }

  /** Returns each distinct warning about this run so far. */
  public List<String> warnings() {
    return warnings;
  }

  /** Returns how many pod disruptions and queue evictions were seen. */
  public int interruptions() {
    return interruptions;
  }

  /** Returns the run's pods, by name. A local run has one while it runs, and at its end. */
  public List<PodSummary> pods() {
    return pods;
  }

  /**
   * Returns how many pods are in each phase. It counts them all, also in a status from a queue,
   * whose {@link #pods} are only the 20 that matter most.
   */
  public Map<String, Integer> podCounts() {
    Map<String, Integer> counts = new TreeMap<>(requireNonNullElse(podCounts, Map.of()));
    if (podCounts == null) {
      pods.forEach(pod -> counts.merge(pod.phase(), 1, Integer::sum));
    }
    return Collections.unmodifiableMap(counts);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RunStatus that
        && state == that.state
        && Objects.equals(cause, that.cause)
        && Objects.equals(exitCode, that.exitCode)
        && message.equals(that.message)
        && logTail.equals(that.logTail)
        && warnings.equals(that.warnings)
        && interruptions == that.interruptions
        && pods.equals(that.pods)
        && Objects.equals(podCounts, that.podCounts)
        && Objects.equals(diagnosis, that.diagnosis);
  }

  @Override
  public int hashCode() {
    return Objects.hash(
        state, cause, exitCode, message, logTail, warnings, interruptions, pods, diagnosis);
  }

  /** Returns it for people and other programs. Later releases may add fields. */
  public String toJson() {
    return StatusJson.write(this).toString();
  }

  @Override
  public String toString() {
    return state
        + (cause == null ? "" : " (" + cause + ")")
        + (message.isEmpty() ? "" : ": " + message);
  }

  /** Builds a {@link RunStatus}. Not thread-safe. */
  public static final class Builder {
    private RunState state = RunState.STARTING;
    private @Nullable Cause cause;
    private @Nullable Integer exitCode;
    private String message = "";
    private String logTail = "";
    private List<String> warnings = List.of();
    private int interruptions;
    private List<PodSummary> pods = List.of();
    private @Nullable Map<String, Integer> podCounts;
    private @Nullable Diagnosis diagnosis;

    private Builder() {}

    public Builder state(RunState state) {
      this.state = requireNonNull(state);
      return this;
    }

    public Builder cause(Cause cause) {
      this.cause = requireNonNull(cause);
      return this;
    }

    public Builder exitCode(int exitCode) {
      this.exitCode = exitCode;
      return this;
    }

    public Builder message(String message) {
      this.message = requireNonNull(message);
      return this;
    }

    public Builder logTail(String logTail) {
      this.logTail = requireNonNull(logTail);
      return this;
    }

    public Builder diagnosis(Diagnosis diagnosis) {
      this.diagnosis = requireNonNull(diagnosis);
      return this;
    }

    public Builder warnings(List<String> warnings) {
      this.warnings = List.copyOf(warnings);
      return this;
    }

    public Builder interruptions(int interruptions) {
      this.interruptions = interruptions;
      return this;
    }

    public Builder pods(List<PodSummary> pods) {
      this.pods = List.copyOf(pods);
      return this;
    }

    /** Sets the counts by phase, for a status that lists only some of its pods. */
    public Builder podCounts(Map<String, Integer> counts) {
      podCounts = Map.copyOf(counts);
      return this;
    }

    public RunStatus build() {
      return new RunStatus(this);
    }
  }
}
