package dev.launch.sweep;

import java.lang.ref.SoftReference;
import java.util.OptionalDouble;
import java.util.function.Supplier;

/**
 * Holds a trial's curve. A sweep may have thousands of long ones, so that of an ended trial is
 * dropped when memory is short, and read again when it is asked for.
 */
final class KeptCurve {
  static final KeptCurve EMPTY = of(Curve.EMPTY);

  private static final int MAX_ALWAYS_HELD = 1000;

  final OptionalDouble lastValue;
  private final Supplier<Curve> source;
  private volatile SoftReference<Curve> held;

  private KeptCurve(Curve curve, Supplier<Curve> source) {
    this.source = source;
    lastValue = curve.lastValue();
    held = new SoftReference<>(curve);
  }

  static KeptCurve of(Curve curve) {
    return new KeptCurve(curve, () -> curve);
  }

  /** Reads a curve that no longer changes. */
  static KeptCurve ofEnded(Supplier<Curve> source) {
    Curve curve = source.get();
    return curve.size() <= MAX_ALWAYS_HELD ? of(curve) : new KeptCurve(curve, source);
  }

  Curve get() {
    Curve curve = held.get();
    if (curve == null) {
      curve = source.get();
      held = new SoftReference<>(curve);
    }
    return curve;
  }
}
