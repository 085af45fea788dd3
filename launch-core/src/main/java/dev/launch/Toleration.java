package dev.launch;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.errors.Require;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lets a run onto nodes that have a taint. Immutable. */
public final class Toleration {
  private static final List<String> EFFECTS =
      List.of("NoSchedule", "PreferNoSchedule", "NoExecute");

  private final String key;
  private final @Nullable String value;
  private final @Nullable String effect;

  Toleration(String key, @Nullable String value, @Nullable String effect) {
    this.key = Require.wellFormed(key, "key");
    this.value = value == null ? null : Require.wellFormed(value, "value");
    this.effect = effect;
  }

  /** Tolerates taints with this key and any value. The empty key matches every taint. */
  public static Toleration exists(String key) {
    return new Toleration(key, null, null);
  }

  /** Tolerates taints with this key and value. */
  public static Toleration of(String key, String value) {
    return new Toleration(Require.text(key, "key"), requireNonNull(value), null);
  }

  /** Narrows this to one effect: NoSchedule, PreferNoSchedule or NoExecute. */
  public Toleration effect(String effect) {
    Require.that(
        EFFECTS.contains(effect), "effect must be one of " + EFFECTS + ", not '" + effect + "'");
    return new Toleration(key, value, effect);
  }

  public String key() {
    return key;
  }

  public Optional<String> value() {
    return Optional.ofNullable(value);
  }

  public Optional<String> effect() {
    return Optional.ofNullable(effect);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Toleration that
        && key.equals(that.key)
        && Objects.equals(value, that.value)
        && Objects.equals(effect, that.effect);
  }

  @Override
  public int hashCode() {
    return Objects.hash(key, value, effect);
  }

  @Override
  public String toString() {
    return key + (value == null ? "" : "=" + value) + (effect == null ? "" : ":" + effect);
  }
}
