package dev.launch.sweep;

import dev.launch.internal.errors.Require;
import dev.launch.internal.macros.Values;
import dev.launch.internal.search.Distributions;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/** One parameter of a {@link SearchSpace}, for strategies of your own. Immutable. */
public final class Parameter {
  /** The value that a trial gets as Python's {@code None}, and as {@code null} in JSON. */
  public static final Object NONE = Values.NONE;

  /** How its values are spread. Later releases may add types. */
  public enum Type {
    CHOICE,
    INTEGER,
    UNIFORM,
    LOG_UNIFORM,
    NORMAL,
    LOG_NORMAL,
    BETA
  }

  /** Its name, behind those of the spaces that it is nested in. */
  final List<String> path;

  private final Type type;

  /** Its min and max, its mean and deviation, or a beta distribution's a and b. */
  private final double first;

  private final double second;
  private final List<Object> choices;

  /** The share at which each choice ends, or nothing if all are equally likely. */
  private final List<Double> ends;

  /** What its values are multiples of, or 0. */
  private final double quantum;

  Parameter(String name, Type type, double first, double second) {
    this(List.of(name), type, first, second, List.of(), List.of(), 0);
  }

  Parameter(String name, List<Object> choices, List<Double> ends) {
    this(List.of(name), Type.CHOICE, 0, choices.size() - 1, choices, ends, 0);
  }

  private Parameter(
      List<String> path,
      Type type,
      double first,
      double second,
      List<Object> choices,
      List<Double> ends,
      double quantum) {
    this.path = path;
    this.type = type;
    this.first = first;
    this.second = second;
    this.choices = choices;
    this.ends = ends;
    this.quantum = quantum;
  }

  Parameter nestedIn(String parent) {
    return new Parameter(
        Stream.concat(Stream.of(parent), path.stream()).toList(),
        type,
        first,
        second,
        choices,
        ends,
        quantum);
  }

  Parameter quantized(double to) {
    Require.that(type != Type.CHOICE, name() + " is a choice, and cannot be quantized");
    Require.that(to > 0 && Double.isFinite(to), name() + " needs a positive quantum, not " + to);
    Require.that(
        Math.max(Math.abs(unrounded(0)), Math.abs(unrounded(1))) / Math.min(1, to) < 0x1p53,
        name() + " has too many multiples of " + to);
    Parameter quantized = new Parameter(path, type, first, second, choices, ends, to);
    Require.that(
        !isBounded() || quantized.count() > 0,
        name() + " has no multiple of " + to + " between " + min() + " and " + max());
    return quantized;
  }

  /** Returns its name. A nested one has dots, as in {@code optimizer.lr}. */
  public String name() {
    return path.size() == 1 ? path.get(0) : String.join(".", path);
  }

  public Type type() {
    return type;
  }

  /** Returns its least value, which may be infinite, or for a choice the first index, 0. */
  public double min() {
    return type == Type.NORMAL
        ? Double.NEGATIVE_INFINITY
        : type == Type.LOG_NORMAL || type == Type.BETA ? 0 : first;
  }

  /** Returns its greatest value, which may be infinite, or for a choice the last index. */
  public double max() {
    return !isBounded() ? Double.POSITIVE_INFINITY : type == Type.BETA ? 1 : second;
  }

  boolean isBounded() {
    return type != Type.NORMAL && type != Type.LOG_NORMAL;
  }

  /** Returns the values of a choice. It is empty for the other types. */
  public List<Object> choices() {
    return choices;
  }

  /** Returns what its values are multiples of, if it is quantized. */
  public OptionalDouble quantum() {
    return quantum == 0 ? OptionalDouble.empty() : OptionalDouble.of(quantum);
  }

  /**
   * Returns the value that lies at this share of its range, from 0 to 1. An evenly drawn share
   * gives a value as {@link SearchStrategy#random} draws it.
   */
  public Object at(double share) {
    Require.that(share >= 0 && share <= 1, "share must be from 0 to 1, not " + share);
    if (!ends.isEmpty()) {
      return choices.get((int) ends.stream().filter(end -> end <= share && end < 1).count());
    }
    if (quantum == 0) {
      return count() > 0
          ? nth(Math.min(count() - 1, (long) (share * count())))
          : Double.valueOf(unrounded(share));
    }
    long nearest = Math.round(unrounded(share) / quantum);
    return isBounded()
        ? nth(Math.max(0, Math.min(count() - 1, nearest - firstMultiple())))
        : multiple(nearest);
  }

  private double unrounded(double share) {
    return switch (type) {
      case CHOICE, INTEGER, UNIFORM -> Math.min(second, first + share * (second - first));
      case LOG_UNIFORM -> Math.min(second, first * StrictMath.pow(second / first, share));
      case NORMAL -> first + second * Distributions.normalQuantile(share);
      case LOG_NORMAL -> StrictMath.exp(first + second * Distributions.normalQuantile(share));
      case BETA -> Distributions.betaQuantile(share, first, second);
    };
  }

  /**
   * Returns a share at which this value lies: the inverse of {@link #at}.
   *
   * @throws IllegalArgumentException if it is none of the choices, or should be a number
   */
  public double shareOf(Object value) {
    if (type == Type.CHOICE) {
      int index = indexOf(value);
      return ends.isEmpty()
          ? (index + 0.5) / count()
          : ((index == 0 ? 0 : ends.get(index - 1)) + ends.get(index)) / 2;
    }
    if (!(value instanceof Number number)) {
      throw new IllegalArgumentException(name() + " must be a number, not " + value);
    }
    double x = Math.max(min(), Math.min(max(), number.doubleValue()));
    return switch (type) {
      case CHOICE, INTEGER -> (x - first + 0.5) / (second - first + 1);
      case UNIFORM -> (x - first) / (second - first);
      case LOG_UNIFORM -> StrictMath.log(x / first) / StrictMath.log(second / first);
      case NORMAL -> Distributions.normalCdf((x - first) / second);
      case LOG_NORMAL -> Distributions.normalCdf((StrictMath.log(x) - first) / second);
      case BETA -> Distributions.betaCdf(x, first, second);
    };
  }

  private int indexOf(Object choice) {
    int index = choices.indexOf(choice);
    if (index < 0) {
      // A stored trial has a Long where the space may have an Integer.
      index = choices.stream().map(Values::toJson).toList().indexOf(Values.toJson(choice));
    }
    if (index < 0) {
      throw new IllegalArgumentException(name() + " must be one of " + choices + ", not " + choice);
    }
    return index;
  }

  /** Returns how many values it has, or 0 if there is no end of them. */
  long count() {
    if (quantum > 0) {
      return isBounded() ? multiples(max(), RoundingMode.FLOOR) - firstMultiple() + 1 : 0;
    }
    return type == Type.CHOICE || type == Type.INTEGER ? (long) (second - first) + 1 : 0;
  }

  Object nth(long index) {
    return quantum > 0
        ? multiple(firstMultiple() + index)
        : type == Type.CHOICE ? choices.get((int) index) : Long.valueOf((long) first + index);
  }

  private long firstMultiple() {
    return multiples(min(), RoundingMode.CEILING);
  }

  private long multiples(double bound, RoundingMode rounding) {
    return BigDecimal.valueOf(bound).divide(BigDecimal.valueOf(quantum), 0, rounding).longValue();
  }

  /** In decimal, so that three times 0.1 is 0.3. */
  private Object multiple(long times) {
    BigDecimal value = BigDecimal.valueOf(quantum).multiply(BigDecimal.valueOf(times));
    return quantum == Math.rint(quantum)
        ? (Object) value.longValue()
        : (Object) value.doubleValue();
  }

  /** Returns all that defines it, in a form that is stored with its sweep. */
  List<Object> definition() {
    return List.of(path, type.name(), first, second, choices, ends, quantum);
  }

  @Override
  public String toString() {
    return name()
        + " "
        + type
        + " "
        + (type == Type.CHOICE ? choices : List.of(first, second))
        + (quantum == 0 ? "" : " in multiples of " + quantum);
  }
}
