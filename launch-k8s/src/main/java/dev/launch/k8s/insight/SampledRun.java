package dev.launch.k8s.insight;

import dev.launch.Timeline;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One workload of a {@link Sample}. Immutable. */
public final class SampledRun {
  private final String name;
  private final String kind;
  private final @Nullable Instant recorded;
  private final Timeline timeline;

  SampledRun(String name, String kind, @Nullable Instant recorded, Timeline timeline) {
    this.name = name;
    this.kind = kind;
    this.recorded = recorded;
    this.timeline = timeline;
  }

  public String name() {
    return name;
  }

  public String kind() {
    return kind;
  }

  /** Returns when the caller's own control plane first recorded it. */
  public Optional<Instant> recorded() {
    return Optional.ofNullable(recorded);
  }

  public Timeline timeline() {
    return timeline;
  }

  @Override
  public String toString() {
    return kind + " " + name + " " + timeline;
  }
}
