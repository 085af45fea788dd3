package dev.launch.sweep;

import dev.launch.internal.util.Require;
import java.util.List;

/** One parameter of a {@link SearchSpace}, for strategies of your own. Immutable. */
public final class Parameter {
  /** How its values are spread. Later releases may add types. */
  public enum Type {
    CHOICE,
    INTEGER,
    UNIFORM,
    LOG_UNIFORM
  }

  private final String name;
  private final Type type;
  private final double min;
  private final double max;
  private final List<Object> choices;

  Parameter(String name, Type type, double min, double max, List<Object> choices) {
    this.name = name;
    this.type = type;
    this.min = min;
    this.max = max;
    this.choices = choices;
  }

  public String name() {
    return name;
  }

  public Type type() {
    return type;
  }

  /** Returns its least value, or for a choice the first index, 0. */
  public double min() {
    return min;
  }

  /** Returns its greatest value, or for a choice the last index. */
  public double max() {
    return max;
  }

  /** Returns the values of a choice. It is empty for the other types. */
  public List<Object> choices() {
    return choices;
  }

  /**
   * Returns the value that lies at this share of its range, from 0 to 1. An evenly drawn share
   * gives a value as {@link SearchStrategy#random} draws it.
   */
  public Object at(double share) {
    Require.that(share >= 0 && share <= 1, "share must be from 0 to 1, not " + share);
    return switch (type) {
      case CHOICE, INTEGER -> nth(Math.min(count() - 1, (long) (share * count())));
      case UNIFORM -> min + share * (max - min);
      case LOG_UNIFORM -> min * StrictMath.pow(max / min, share);
    };
  }

  /** Returns how many values it has, or 0 if it is continuous. */
  long count() {
    return type == Type.CHOICE || type == Type.INTEGER ? (long) (max - min) + 1 : 0;
  }

  Object nth(long index) {
    return type == Type.CHOICE ? choices.get((int) index) : Long.valueOf((long) min + index);
  }

  @Override
  public String toString() {
    return name + " " + type + " " + (type == Type.CHOICE ? choices : List.of(min, max));
  }
}
