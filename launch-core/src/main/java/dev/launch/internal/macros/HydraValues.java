package dev.launch.internal.macros;

import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Writes values for Hydra's overrides, so that each arrives with its text and its type.
 *
 * <p>See https://hydra.cc/docs/advanced/override_grammar/basic/.
 */
final class HydraValues {
  private static final Pattern PLAIN_TEXT =
      Pattern.compile("(?i)(?!(true|false|null|inf|nan)$)[a-z/][-\\w./]*");
  private static final Pattern INTERPOLATION = Pattern.compile("(?<!\\\\)(\\\\*+)\\$\\{");
  private static final Pattern QUOTE_OR_END = Pattern.compile("(?<!\\\\)(\\\\*+)('|\\z)");

  private HydraValues() {}

  static String of(Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(HydraValues::of).collect(Collectors.joining(",", "[", "]"));
    }
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> entry.getKey() + ":" + of(entry.getValue()))
          .collect(Collectors.joining(",", "{", "}"));
    }
    String text = Values.NONE.equals(value) ? "null" : Values.text(value);
    if (!(value instanceof String) || PLAIN_TEXT.matcher(text).matches()) {
      return text;
    }
    // Backslashes are doubled only before what they would escape: first for OmegaConf, then for
    // Hydra's quotes.
    String literal = INTERPOLATION.matcher(text).replaceAll("$1$1\\\\\\${");
    return "'"
        + QUOTE_OR_END
            .matcher(literal)
            .replaceAll(
                found ->
                    Matcher.quoteReplacement(
                        found.group(1).repeat(2) + found.group(2).replace("'", "\\'")))
        + "'";
  }
}
