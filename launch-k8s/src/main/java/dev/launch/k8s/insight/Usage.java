package dev.launch.k8s.insight;

import dev.launch.k8s.internal.resources.Amounts;
import java.math.BigDecimal;
import java.util.Map;

/**
 * The resources of a node or of the whole cluster, in cores, bytes or units by resource name.
 * Immutable.
 */
public final class Usage {
  final Amounts allocatable;
  final Amounts requested;
  final Amounts limits;

  Usage(Amounts allocatable, Amounts requested, Amounts limits) {
    this.allocatable = allocatable;
    this.requested = requested;
    this.limits = limits;
  }

  Usage plus(Usage other) {
    return new Usage(
        allocatable.plus(other.allocatable),
        requested.plus(other.requested),
        limits.plus(other.limits));
  }

  public Map<String, BigDecimal> allocatable() {
    return allocatable.toUnits();
  }

  /** Returns what pods that have not ended request; {@code pods} is their number. */
  public Map<String, BigDecimal> requested() {
    return allocatable.times(0).plus(requested).toUnits();
  }

  public Map<String, BigDecimal> limits() {
    return allocatable.times(0).plus(limits).toUnits();
  }

  /** Returns what is allocatable and not requested. */
  public Map<String, BigDecimal> free() {
    return allocatable.minus(requested).toUnits();
  }

  @Override
  public String toString() {
    return requested() + " of " + allocatable();
  }
}
