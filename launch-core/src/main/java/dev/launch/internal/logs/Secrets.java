package dev.launch.internal.logs;

import java.util.Set;

/**
 * A run's secret values.
 *
 * @param complete false if some could not be read
 */
public record Secrets(Set<String> values, boolean complete) {
  public static final Secrets NONE = new Secrets(Set.of(), true);

  /** Describes it without the values. */
  @Override
  public String toString() {
    return values.size() + " secret values";
  }
}
