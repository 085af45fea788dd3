package dev.launch.k8s.internal.resources;

import com.google.gson.JsonElement;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.spec.Quantities;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Streaming;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/** Amounts of resources in thousandths, as the scheduler counts them. Immutable. */
public record Amounts(Map<String, BigInteger> millis) {
  public static final Amounts NONE = new Amounts(Map.of());

  public static Amounts of(JsonElement parent, String path) {
    Map<String, BigInteger> millis = new HashMap<>();
    Json.textMap(parent, path)
        .forEach(
            (name, quantity) -> {
              BigDecimal amount = parse(name, quantity);
              // Only CPU is counted in fractions.
              millis.put(
                  Streaming.shared(name),
                  (name.equals("cpu") ? amount : amount.setScale(0, RoundingMode.CEILING))
                      .movePointRight(3)
                      .setScale(0, RoundingMode.CEILING)
                      .toBigInteger());
            });
    return new Amounts(Map.copyOf(millis));
  }

  private static BigDecimal parse(String name, String quantity) {
    try {
      return Quantities.parse(quantity.strip());
    } catch (IllegalArgumentException e) {
      throw Failures.invalid(name + " has a bad quantity: '" + quantity + "'");
    }
  }

  public static Amounts one(String name) {
    return new Amounts(Map.of(name, BigInteger.valueOf(1000)));
  }

  public BigInteger get(String name) {
    return millis.getOrDefault(name, BigInteger.ZERO);
  }

  public Amounts plus(Amounts other) {
    return merge(other, BigInteger::add);
  }

  public Amounts minus(Amounts other) {
    return plus(other.times(-1));
  }

  public Amounts max(Amounts other) {
    return merge(other, BigInteger::max);
  }

  public Amounts overlaidWith(Amounts other) {
    return merge(other, (own, theirs) -> theirs);
  }

  public Amounts times(long factor) {
    Map<String, BigInteger> product = new HashMap<>(millis);
    product.replaceAll((name, amount) -> amount.multiply(BigInteger.valueOf(factor)));
    return new Amounts(product);
  }

  private Amounts merge(Amounts other, BinaryOperator<BigInteger> rule) {
    Map<String, BigInteger> merged = new HashMap<>(millis);
    other.millis.forEach((name, amount) -> merged.merge(name, amount, rule));
    return new Amounts(Map.copyOf(merged));
  }

  /** Returns how many times {@code need} fits into this. */
  public long holds(Amounts need) {
    return need.millis.entrySet().stream()
        .filter(entry -> entry.getValue().signum() > 0)
        .mapToLong(
            entry ->
                get(entry.getKey())
                    .divide(entry.getValue())
                    .max(BigInteger.ZERO)
                    .min(BigInteger.valueOf(Integer.MAX_VALUE))
                    .longValue())
        .min()
        .orElse(Integer.MAX_VALUE);
  }

  /** Returns the resources of which this has less than is needed. */
  public List<String> lacks(Amounts need) {
    return need.millis.keySet().stream()
        .filter(name -> need.get(name).signum() > 0 && get(name).compareTo(need.get(name)) < 0)
        .sorted()
        .toList();
  }

  /** Returns cores, bytes or units. */
  public Map<String, BigDecimal> toUnits() {
    Map<String, BigDecimal> units = new TreeMap<>();
    millis.forEach(
        (name, amount) ->
            units.put(
                name,
                new BigDecimal(new BigDecimal(amount, 3).stripTrailingZeros().toPlainString())));
    return Collections.unmodifiableMap(units);
  }
}
