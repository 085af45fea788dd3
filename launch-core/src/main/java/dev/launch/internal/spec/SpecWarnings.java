package dev.launch.internal.spec;

import dev.launch.RunSpec;
import dev.launch.internal.text.Placeholder;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a spec says that is allowed, and probably not what its author meant. */
public final class SpecWarnings {
  private static final Set<String> BUILT_IN_VARIABLES = Set.of("run_id", "run_name", "image_uri");
  private static final Set<String> RESOURCES_IN_BYTES = Set.of("memory", "ephemeral-storage");

  /** No container starts in less. */
  private static final BigDecimal FEW_BYTES = BigDecimal.valueOf(4 << 20);

  private SpecWarnings() {}

  public static List<String> of(RunSpec spec) {

    List<String> warnings = new ArrayList<>();
    spec.resources()
        .forEach((name, quantity) -> ofResource(name, quantity).ifPresent(warnings::add));
    spec.sharedMemory().flatMap(size -> ofBytes("sharedMemory", size)).ifPresent(warnings::add);
    if (spec.command().size() == 1
        && spec.command().get(0).matches("[\\w./-]++ [\\s\\S]*")
        && spec.manifest().isEmpty()) {
      warnings.add(
          "The command is one word with spaces in it, and no shell will split it. Give each word by itself, as in command(\"python\", \"train.py\")");
    }
    for (String name : placeholders(spec)) {
      if (BUILT_IN_VARIABLES.contains(name) || spec.variables().containsKey(name)) {
        warnings.add(
            "${"
                + name
                + "} is filled only in a manifest. In the text given to a setter it stays as it is");
      }
    }
    return warnings;
  }

  /** Warns of an amount such as {@code 2048} or {@code 512m}, where megabytes were meant. */
  public static Optional<String> ofResource(String name, String quantity) {
    return RESOURCES_IN_BYTES.contains(name) ? ofBytes(name, quantity) : Optional.empty();
  }

  private static Optional<String> ofBytes(String name, String quantity) {
    if (!quantity.matches("\\d{1,18}(\\.\\d{1,18})?m?")) {
      return Optional.empty();
    }
    BigDecimal bytes = Quantities.parse(quantity);
    return bytes.signum() == 0 || bytes.compareTo(FEW_BYTES) >= 0
        ? Optional.empty()
        : Optional.of(
            "%s is '%s', which means %s bytes. Give it a unit, such as Mi or Gi"
                .formatted(name, quantity, bytes.toPlainString()));
  }

  /**
   * Returns each name that the setters' text has as <code>${name}</code>, except env variables,
   * which a shell may fill.
   */
  public static Set<String> placeholders(RunSpec spec) {

    return Stream.of(
            spec.command(),
            spec.args(),
            spec.env().values(),
            spec.annotations().values(),
            spec.mounts().keySet(),
            Stream.concat(spec.workingDirectory().stream(), spec.image().stream()).toList())
        .flatMap(Collection::stream)
        .flatMap(Placeholder::namesIn)
        .filter(name -> !spec.env().containsKey(name))
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
