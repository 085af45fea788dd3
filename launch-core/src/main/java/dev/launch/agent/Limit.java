package dev.launch.agent;

import dev.launch.internal.errors.Require;
import dev.launch.internal.item.Amounts;
import dev.launch.internal.spec.Quantities;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A cap on what one queue runs at once, over all agents. Immutable: each option gives a new value.
 */
public final class Limit {
  private static final Limit NONE = new Limit(new Amounts(Long.MAX_VALUE, Map.of()));

  final Amounts amounts;

  Limit(Amounts amounts) {
    this.amounts = amounts;
  }

  /** Returns the limit that caps nothing. */
  public static Limit none() {
    return NONE;
  }

  /** Caps the runs. With 0, none starts until the limit is raised. */
  public Limit runs(int count) {
    return new Limit(new Amounts(Require.atLeast(0, count, "runs"), amounts.resources()));
  }

  /**
   * Caps a resource, such as {@code nvidia.com/gpu} or {@code cpu}, summed over all pods of all
   * runs.
   */
  public Limit resource(String name, long amount) {
    return resource(name, Long.toString(amount));
  }

  /** As {@link #resource(String, long)}, with a quantity such as {@code 512Gi}. */
  public Limit resource(String name, String quantity) {
    Map<String, BigDecimal> resources = new TreeMap<>(amounts.resources());
    resources.put(
        Require.text(name, "name"),
        new BigDecimal(
            Quantities.parse(Quantities.check(name, quantity))
                .stripTrailingZeros()
                .toPlainString()));
    return new Limit(new Amounts(amounts.runs(), resources));
  }

  public OptionalInt runs() {
    return amounts.runs() == Long.MAX_VALUE
        ? OptionalInt.empty()
        : OptionalInt.of((int) amounts.runs());
  }

  public Map<String, BigDecimal> resources() {
    return Collections.unmodifiableMap(amounts.resources());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Limit that && amounts.equals(that.amounts);
  }

  @Override
  public int hashCode() {
    return amounts.hashCode();
  }

  @Override
  public String toString() {
    return "Limit{"
        + (runs().isPresent() ? "runs=" + amounts.runs() + ", " : "")
        + "resources="
        + resources()
        + "}";
  }
}
