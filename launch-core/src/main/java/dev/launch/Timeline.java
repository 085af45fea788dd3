package dev.launch;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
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
  public String toString() {
    return milestones + (evictions.isEmpty() ? "" : " " + evictions);
  }

  /** One time that the run, or a pod of it, was evicted. Immutable. */
  public static final class Eviction {
    private final Instant time;
    private final @Nullable String pod;
    private final @Nullable String preemptor;
    private final String message;

    private Eviction(
        Instant time, @Nullable String pod, @Nullable String preemptor, String message) {
      this.time = requireNonNull(time);
      this.pod = pod;
      this.preemptor = preemptor;
      this.message = requireNonNull(message);
    }

    public static Eviction of(
        Instant time, @Nullable String pod, @Nullable String preemptor, String message) {
      return new Eviction(time, pod, preemptor, message);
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
    public String toString() {
      return time + " " + message;
    }
  }
}
