package dev.launch.internal.item;

import dev.launch.internal.spec.SpecResources;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A queue's limit, or the sum of what some items need. The names are a stored format. */
public record Amounts(long runs, Map<String, BigDecimal> resources) {
  public static final Amounts NOTHING = new Amounts(0, Map.of());

  public Amounts plus(Amounts other) {
    Map<String, BigDecimal> sum = new HashMap<>(resources);
    other.resources.forEach((name, amount) -> sum.merge(name, amount, BigDecimal::add));
    return new Amounts(runs + other.runs, sum);
  }

  /** Says which part of this limit leaves no room for {@code need} beside {@code used}, if any. */
  public Optional<String> exceededBy(Amounts used, Amounts need) {
    if (used.runs + need.runs > runs) {
      return Optional.of(runs + " runs, of which " + used.runs + " are taken");
    }
    for (Map.Entry<String, BigDecimal> cap : new TreeMap<>(resources).entrySet()) {
      BigDecimal taken = used.resources.getOrDefault(cap.getKey(), BigDecimal.ZERO);
      BigDecimal wanted = need.resources.getOrDefault(cap.getKey(), BigDecimal.ZERO);
      if (cap.getKey().contains("/")
          && need.resources.containsKey(SpecResources.UNCOUNTED_CLAIMS)) {
        return Optional.of(
            "%s %s, and the item's resourceClaims cannot be counted. Ask for GPUs as a resource, or put their ResourceClaimTemplate in the manifest"
                .formatted(plain(cap.getValue()), cap.getKey()));
      }
      if (wanted.signum() > 0 && taken.add(wanted).compareTo(cap.getValue()) > 0) {
        String ofWhich = taken.signum() == 0 ? "" : ", of which " + plain(taken) + " are taken";
        return Optional.of(
            "%s %s%s, and the item needs %s"
                .formatted(plain(cap.getValue()), cap.getKey(), ofWhich, plain(wanted)));
      }
    }
    return Optional.empty();
  }

  /** Says why an item would not fit even alone. A limit of no runs only pauses its queue. */
  public Optional<String> tooSmallFor(Amounts need) {
    return new Amounts(Long.MAX_VALUE, resources).exceededBy(NOTHING, need);
  }

  private static String plain(BigDecimal amount) {
    return amount.stripTrailingZeros().toPlainString();
  }
}
