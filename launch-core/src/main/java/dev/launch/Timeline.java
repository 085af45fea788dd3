package dev.launch;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * When a run reached each milestone. What did not happen, or left no trace, is absent. Immutable.
 */
public final class Timeline {
  /** A step of a run, in their usual order. Later releases may add some. */
  public enum Milestone {
    SUBMITTED,
    WORKLOAD_CREATED,
    ADMITTED,
    CHILD_JOB_CREATED,
    POD_GROUP_CREATED,
    FIRST_POD_CREATED,
    LAST_POD_CREATED,
    /** A scheduler first placed a pod, or first said that it could not. */
    FIRST_SCHEDULING_DECISION,
    ALL_PODS_SCHEDULED,
    VOLUME_REQUESTED,
    VOLUME_BOUND,
    IMAGE_PULLED,
    STARTED,
    ENDED
  }

  private final Map<Milestone, Instant> milestones = new EnumMap<>(Milestone.class);
  private final List<Eviction> evictions;

  private Timeline(Map<Milestone, Instant> milestones, List<Eviction> evictions) {
    this.milestones.putAll(milestones);
    this.evictions = evictions.stream().sorted(Comparator.comparing(Eviction::time)).toList();
  }

  /** Makes a timeline, for tests and your own runners. */
  public static Timeline of(Map<Milestone, Instant> milestones, List<Eviction> evictions) {
    return new Timeline(milestones, evictions);
  }

  public Optional<Instant> at(Milestone milestone) {
    return Optional.ofNullable(milestones.get(milestone));
  }

  public Map<Milestone, Instant> milestones() {
    return Collections.unmodifiableMap(milestones);
  }

  /** Returns the evictions, earliest first. */
  public List<Eviction> evictions() {
    return evictions;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Timeline that
        && milestones.equals(that.milestones)
        && evictions.equals(that.evictions);
  }

  @Override
  public int hashCode() {
    return Objects.hash(milestones, evictions);
  }

  @Override
  public String toString() {
    return milestones + (evictions.isEmpty() ? "" : " " + evictions);
  }

  /** One time that the run, or a pod of it, was evicted. Immutable. */
  public static final class Eviction {
    private final Instant time;
    private final @Nullable String pod;
    private final @Nullable String preemptor;
    private final String message;

    private Eviction(Builder builder) {
      time = builder.time;
      pod = builder.pod;
      preemptor = builder.preemptor;
      message = builder.message;
    }

    /** Starts an eviction, for tests and your own runners. */
    public static Builder builder(Instant time, String message) {
      return new Builder(time, message);
    }

    public Instant time() {
      return time;
    }

    /** Returns the evicted pod; empty when a queue evicted the whole run. */
    public Optional<String> pod() {
      return Optional.ofNullable(pod);
    }

    /** Returns the name or UID of the work for which room was made, where known. */
    public Optional<String> preemptor() {
      return Optional.ofNullable(preemptor);
    }

    public String message() {
      return message;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Eviction that
          && time.equals(that.time)
          && Objects.equals(pod, that.pod)
          && Objects.equals(preemptor, that.preemptor)
          && message.equals(that.message);
    }

    @Override
    public int hashCode() {
      return Objects.hash(time, pod, preemptor, message);
    }

    @Override
    public String toString() {
      return time + " " + message;
    }

    /** Builds an {@link Eviction}. Not thread-safe. */
    public static final class Builder {
      private final Instant time;
      private final String message;
      private @Nullable String pod;
      private @Nullable String preemptor;

      private Builder(Instant time, String message) {
        this.time = requireNonNull(time);
        this.message = requireNonNull(message);
      }

      public Builder pod(@Nullable String pod) {
        this.pod = pod;
        return this;
      }

      public Builder preemptor(@Nullable String preemptor) {
        this.preemptor = preemptor;
        return this;
      }

      public Eviction build() {
        return new Eviction(this);
      }
    }
  }
}
