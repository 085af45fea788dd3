package dev.launch.internal.macros;

import dev.launch.internal.errors.Require;
import dev.launch.internal.text.Placeholder;
import dev.launch.internal.text.Shell;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What each macro stands for in one trial. */
public final class Macros {

  /** As for a manifest: no trial that is larger could be submitted. */
  private static final int MAX_EXPANDED_CHARS = 3 << 20;

  /** Those that stand for several arguments, as <code>${args}</code> does. */
  private final Map<String, List<String>> words = new HashMap<>();

  /** Those that stand for one value. */
  private final Map<String, String> texts;

  private long charsLeft = MAX_EXPANDED_CHARS;

  /**
   * Makes the macros of these parameters.
   *
   * @param json what <code>${args_json}</code> stands for
   * @param texts further macros, each for one value
   * @param quoteForHydra false for what release 0.1.0 wrote
   */
  public Macros(
      Map<String, Object> parameters,
      String json,
      Map<String, String> texts,
      boolean quoteForHydra) {
    this.texts = texts;
    Function<Object, String> forHydra = quoteForHydra ? HydraValues::of : Values::text;
    Map<String, BiFunction<String, Object, Stream<String>>> forms =
        Map.of(
            "args", (name, value) -> Stream.of("--" + name + "=" + Values.text(value)),
            "args_no_equals", (name, value) -> Stream.of("--" + name, Values.text(value)),
            "args_no_hyphens", (name, value) -> Stream.of(name + "=" + Values.text(value)),
            "args_no_boolean_flags",
                (name, value) ->
                    value instanceof Boolean set
                        ? Stream.of("--" + name).filter(flag -> set)
                        : Stream.of("--" + name + "=" + Values.text(value)),
            "args_append_hydra",
                (name, value) -> Stream.of("+" + name + "=" + forHydra.apply(value)),
            "args_override_hydra",
                (name, value) -> Stream.of("++" + name + "=" + forHydra.apply(value)));
    forms.forEach(
        (macro, form) ->
            words.put(
                macro,
                parameters.entrySet().stream()
                    .flatMap(parameter -> form.apply(parameter.getKey(), parameter.getValue()))
                    .toList()));
    words.put("args_json", List.of(json));
  }

  /** Returns the macros as a manifest's variables. */
  public Map<String, String> variables() {
    Map<String, String> variables = new HashMap<>(texts);
    words.forEach((name, list) -> variables.put(name, forShell(list)));
    return variables;
  }

  /**
   * Fills a command or its arguments. A macro for several arguments becomes those if it stands
   * alone, and words for a shell within longer text.
   *
   * @param script the place of the one that a shell runs, if any
   */
  public List<String> fill(List<String> arguments, int script) {
    List<String> filled = new ArrayList<>();
    for (int i = 0; i < arguments.size(); i++) {
      Matcher macro = Placeholder.PATTERN.matcher(arguments.get(i));
      List<String> whole = macro.matches() ? words.get(macro.group(1)) : null;
      if (whole != null) {
        whole.forEach(word -> filled.add(counted(word)));
      } else {
        filled.add(fill(arguments.get(i), true, i == script));
      }
    }
    return filled;
  }

  /** Fills only the macros that stand for one value, as in an env variable. */
  public String fillValues(String text) {
    return fill(text, false, false);
  }

  private String fill(String text, boolean withWords, boolean isScript) {
    return Placeholder.PATTERN
        .matcher(text)
        .replaceAll(
            found -> {
              List<String> several = withWords ? words.get(found.group(1)) : null;
              String one = texts.get(found.group(1));
              String filled = found.group();
              if (several != null) {
                filled = counted(forShell(several));
              } else if (one != null) {
                filled = counted(isScript ? Shell.escape(one, text, found.start()) : one);
              }
              return Matcher.quoteReplacement(filled);
            });
  }

  private String counted(String text) {
    charsLeft -= text.length();
    Require.that(charsLeft >= 0, "The template's macros expand to more than 3 MiB");
    return text;
  }

  private static String forShell(List<String> words) {
    return words.stream().map(Shell::word).collect(Collectors.joining(" "));
  }
}
