package dev.launch;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * What the logs of a failed run say went wrong, and where. It never changes the run's state or
 * cause. Immutable.
 */
public final class Diagnosis {
  private final Cause kind;
  private final String pod;
  private final @Nullable String node;
  private final @Nullable Integer rank;
  private final String line;
  private final @Nullable String location;

  private Diagnosis(Builder builder) {
    kind = builder.kind;
    pod = builder.pod;
    node = builder.node;
    rank = builder.rank;
    line = builder.line;
    location = builder.location;
  }

  /** Starts a diagnosis, for tests and your own runners. */
  public static Builder builder(Cause kind, String pod, String line) {
    return new Builder(kind, pod, line);
  }

  /** Returns the kind of fault, such as {@link Cause#PROGRAM_ERROR} or {@link Cause#HARDWARE}. */
  public Cause kind() {
    return kind;
  }

  /** Returns the pod at fault, which need not be the first that ended. */
  public String pod() {
    return pod;
  }

  /** Returns the node that the pod ran on. */
  public Optional<String> node() {
    return Optional.ofNullable(node);
  }

  /** Returns the global rank of the process at fault, where the log tells it. */
  public OptionalInt rank() {
    return rank == null ? OptionalInt.empty() : OptionalInt.of(rank);
  }

  /**
   * Returns the line that says what went wrong, with secret values masked. For a pod that printed
   * no error, it is a sentence of ours.
   */
  public String line() {
    return line;
  }

  /** Returns the innermost call in your own code, as in {@code /app/train.py, line 12, in main}. */
  public Optional<String> location() {
    return Optional.ofNullable(location);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Diagnosis that
        && kind.equals(that.kind)
        && pod.equals(that.pod)
        && Objects.equals(node, that.node)
        && Objects.equals(rank, that.rank)
        && line.equals(that.line)
        && Objects.equals(location, that.location);
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, pod, node, rank, line, location);
  }

  @Override
  public String toString() {
    return line
        + (location == null || line.contains(location) ? "" : ", at " + location)
        + " ("
        + kind
        + " in "
        + (rank == null ? "" : "rank " + rank + ", ")
        + "pod "
        + pod
        + (node == null ? "" : ", node " + node)
        + ")";
  }

  /** Builds a {@link Diagnosis}. Not thread-safe. */
  public static final class Builder {
    private final Cause kind;
    private final String pod;
    private final String line;
    private @Nullable String node;
    private @Nullable Integer rank;
    private @Nullable String location;

    private Builder(Cause kind, String pod, String line) {
      this.kind = requireNonNull(kind);
      this.pod = requireNonNull(pod);
      this.line = requireNonNull(line);
    }

    public Builder node(@Nullable String node) {
      this.node = node;
      return this;
    }

    public Builder rank(@Nullable Integer rank) {
      this.rank = rank;
      return this;
    }

    public Builder location(@Nullable String location) {
      this.location = location;
      return this;
    }

    public Diagnosis build() {
      return new Diagnosis(this);
    }
  }
}
