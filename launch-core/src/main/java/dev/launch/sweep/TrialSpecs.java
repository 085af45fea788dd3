package dev.launch.sweep;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.ToNumberPolicy;
import com.google.gson.reflect.TypeToken;
import dev.launch.RunSpec;
import dev.launch.internal.run.SpecWarnings;
import dev.launch.internal.util.Require;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts a trial's parameters into its spec. */
final class TrialSpecs {
  static final String PARAMETERS_ENV = "LAUNCH_PARAMETERS";

  private static final Gson GSON =
      new GsonBuilder()
          .disableHtmlEscaping()
          .setObjectToNumberStrategy(ToNumberPolicy.LONG_OR_DOUBLE)
          .create();
  private static final Pattern MACRO = Pattern.compile("\\$\\{(args\\w*)}");

  /** As for a manifest: no trial that is larger could be submitted. */
  private static final int MAX_EXPANDED_CHARS = 3 << 20;

  private TrialSpecs() {}

  static void checkValue(String name, Object value) {
    boolean number = value instanceof Number amount && Double.isFinite(amount.doubleValue());
    Require.that(
        number || value instanceof String || value instanceof Boolean,
        name + " must be a string, a finite number or a boolean");
    Require.wellFormed(name + value, name);
  }

  static RunSpec of(RunSpec template, String id, Map<String, Object> chosen) {
    return of(template, id, chosen, value -> HydraValues.of(value, text(value)));
  }

  /**
   * Returns whether a stored trial was made from this template, by this release or by 0.1.0, which
   * quoted nothing for Hydra.
   */
  static boolean isFrom(RunSpec template, RunSpec trial) {
    String id = trial.id().orElseThrow();
    return trial.equals(of(template, id, parameters(trial)))
        || trial.equals(of(template, id, parameters(trial), TrialSpecs::text));
  }

  /**
   * Warns of a placeholder that looks as if it stood for a parameter or a macro, and that nothing
   * fills.
   */
  static List<String> warnings(RunSpec trial) {
    Set<String> parameters = parameters(trial).keySet();
    return SpecWarnings.placeholders(trial).stream()
        .filter(name -> parameters.contains(name) || name.startsWith("args"))
        .map(
            name ->
                "${"
                    + name
                    + "} stays as it is, in every trial. Use a macro such as ${args} in the command or args, or read "
                    + PARAMETERS_ENV)
        .toList();
  }

  private static RunSpec of(
      RunSpec template, String id, Map<String, Object> chosen, Function<Object, String> forHydra) {
    chosen.forEach(TrialSpecs::checkValue);
    // As they will be read back, so that the stored parameters give the same spec again.
    Map<String, Object> parameters = parse(GSON.toJson(chosen));
    Map<String, List<String>> macros = macros(parameters, forHydra);
    RunSpec.Builder spec = template.toBuilder().id(id).env(PARAMETERS_ENV, GSON.toJson(parameters));
    if (!template.command().isEmpty()) {
      spec.command(expand(template.command(), macros));
    }
    if (!template.args().isEmpty()) {
      spec.args(expand(template.args(), macros));
    }
    if (template.manifest().isPresent()) {
      macros.forEach((name, words) -> spec.variable(name, forShell(words)));
    }
    return spec.build();
  }

  static Map<String, Object> parameters(RunSpec trial) {
    return parse(trial.env().getOrDefault(PARAMETERS_ENV, "{}"));
  }

  private static Map<String, Object> parse(String json) {
    return Collections.unmodifiableMap(
        GSON.fromJson(json, new TypeToken<LinkedHashMap<String, Object>>() {}));
  }

  private static Map<String, List<String>> macros(
      Map<String, Object> parameters, Function<Object, String> forHydra) {
    Map<String, List<String>> macros = new HashMap<>();
    macros.put(
        "args", words(parameters, (name, value) -> Stream.of("--" + name + "=" + text(value))));
    macros.put(
        "args_no_equals", words(parameters, (name, value) -> Stream.of("--" + name, text(value))));
    macros.put(
        "args_no_hyphens", words(parameters, (name, value) -> Stream.of(name + "=" + text(value))));
    macros.put(
        "args_no_boolean_flags",
        words(
            parameters,
            (name, value) ->
                value instanceof Boolean set
                    ? Stream.of("--" + name).filter(flag -> set)
                    : Stream.of("--" + name + "=" + text(value))));
    macros.put(
        "args_append_hydra",
        words(parameters, (name, value) -> Stream.of("+" + name + "=" + forHydra.apply(value))));
    macros.put(
        "args_override_hydra",
        words(parameters, (name, value) -> Stream.of("++" + name + "=" + forHydra.apply(value))));
    macros.put("args_json", List.of(GSON.toJson(parameters)));
    return macros;
  }

  private static List<String> words(
      Map<String, Object> parameters, BiFunction<String, Object, Stream<String>> form) {
    return parameters.entrySet().stream()
        .flatMap(parameter -> form.apply(parameter.getKey(), parameter.getValue()))
        .toList();
  }

  /** Booleans are spelt as Python spells them, which scripts written for W&B expect. */
  private static String text(Object value) {
    if (value instanceof Boolean set) {
      return set ? "True" : "False";
    }
    return value instanceof Double number && number.toString().contains("E")
        ? BigDecimal.valueOf(number).stripTrailingZeros().toPlainString()
        : value.toString();
  }

  /** A macro on its own becomes arguments. Within longer text, that text is a shell's. */
  private static List<String> expand(List<String> arguments, Map<String, List<String>> macros) {
    long length =
        arguments.stream()
            .flatMap(argument -> MACRO.matcher(argument).results())
            .flatMap(found -> macros.getOrDefault(found.group(1), List.of()).stream())
            .mapToLong(String::length)
            .sum();
    Require.that(length <= MAX_EXPANDED_CHARS, "The template's macros expand to more than 3 MiB");
    List<String> expanded = new ArrayList<>();
    for (String argument : arguments) {
      Matcher macro = MACRO.matcher(argument);
      List<String> whole = macro.matches() ? macros.get(macro.group(1)) : null;
      if (whole != null) {
        expanded.addAll(whole);
      } else {
        expanded.add(
            macro.replaceAll(
                found ->
                    Matcher.quoteReplacement(
                        macros.containsKey(found.group(1))
                            ? forShell(macros.getOrDefault(found.group(1), List.of()))
                            : found.group())));
      }
    }
    return expanded;
  }

  private static String forShell(List<String> words) {
    return words.stream()
        .map(word -> word.matches("[-\\w=+.,/:]+") ? word : "'" + word.replace("'", "'\\''") + "'")
        .collect(Collectors.joining(" "));
  }
}
