package dev.launch.internal.spec;

import dev.launch.RunSpec;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** What a spec's own settings ask for. */
public final class SpecResources {
  /**
   * Stands for the claims of devices whose kind and number only the cluster knows. A stored format.
   */
  public static final String UNCOUNTED_CLAIMS = "launch.dev/uncounted-claims";

  private SpecResources() {}

  /** Returns its resources, times its nodes. */
  public static Map<String, BigDecimal> total(RunSpec spec) {
    return times(spec, spec.nodes().orElse(1));
  }

  public static Map<String, BigDecimal> times(RunSpec spec, int pods) {
    Map<String, BigDecimal> total = new TreeMap<>();
    spec.resources()
        .forEach(
            (name, quantity) ->
                total.put(name, Quantities.parse(quantity).multiply(BigDecimal.valueOf(pods))));
    return Collections.unmodifiableMap(total);
  }
}
