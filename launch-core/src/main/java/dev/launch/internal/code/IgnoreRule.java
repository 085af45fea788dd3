package dev.launch.internal.code;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One line of an ignore file.
 *
 * @param source the file and the line, for people
 * @param base the folder of that file, as names below the top of all rules
 * @param parts the pattern between its slashes
 */
record IgnoreRule(
    String source, List<String> base, List<String> parts, boolean includes, boolean foldersOnly) {
  private static final String ANY_DEPTH = "**";

  static List<IgnoreRule> parse(String text, String file, List<String> base) {
    List<IgnoreRule> rules = new ArrayList<>();
    for (String line : text.replaceFirst("^\uFEFF", "").lines().toList()) {
      String pattern = withoutTrailingSpaces(line);
      String source = file + " (" + pattern + ")";
      boolean includes = pattern.startsWith("!");
      boolean foldersOnly = pattern.endsWith("/");
      if (pattern.startsWith("#") || pattern.matches("!?/?")) {
        continue;
      }
      pattern = pattern.substring(includes ? 1 : 0, pattern.length() - (foldersOnly ? 1 : 0));
      String rooted =
          pattern.contains("/") ? pattern.replaceFirst("^/", "") : ANY_DEPTH + "/" + pattern;
      // At the end, two stars match all that is inside, and not the folder itself.
      rules.add(
          new IgnoreRule(
              source,
              base,
              List.of(
                  (rooted.endsWith("/**") || rooted.equals("**") ? rooted + "/*" : rooted)
                      .split("/", -1)),
              includes,
              foldersOnly));
    }
    return rules;
  }

  private static String withoutTrailingSpaces(String line) {
    int end = line.length();
    while (end > 0 && line.charAt(end - 1) == ' ' && !line.startsWith("\\", end - 2)) {
      end--;
    }
    return line.substring(0, end);
  }

  /** Returns the last of the rules that matches the path, or null. */
  static @Nullable IgnoreRule deciding(
      List<IgnoreRule> rules, List<String> path, boolean isFolder) {
    for (int index = rules.size() - 1; index >= 0; index--) {
      IgnoreRule rule = rules.get(index);
      if ((isFolder || !rule.foldersOnly) && rule.positionsAfter(path).get(rule.parts.size())) {
        return rule;
      }
    }
    return null;
  }

  /**
   * Returns whether it names something inside this folder to include, as {@code !data/small.csv}
   * does.
   */
  boolean includesWithin(List<String> folder) {
    return includes
        && !parts.get(0).equals(ANY_DEPTH)
        && !positionsAfter(folder).get(0, parts.size()).isEmpty();
  }

  /** Returns whether its last part has no wildcard. */
  boolean endsWithPlainName() {
    return parts.get(parts.size() - 1).chars().noneMatch(sign -> "*?[".indexOf(sign) >= 0);
  }

  /** Returns how many of its parts may have been used up by the path. */
  private BitSet positionsAfter(List<String> path) {
    BitSet positions = new BitSet();
    reach(positions, 0);
    for (String name : path.subList(base.size(), path.size())) {
      BitSet next = new BitSet();
      positions.stream()
          .filter(at -> at < parts.size())
          .forEach(
              at -> {
                if (parts.get(at).equals(ANY_DEPTH)) {
                  reach(next, at);
                } else if (Glob.matches(parts.get(at), name)) {
                  reach(next, at + 1);
                }
              });
      positions = next;
    }
    return positions;
  }

  private void reach(BitSet positions, int from) {
    int at = from;
    while (at < parts.size() && parts.get(at).equals(ANY_DEPTH)) {
      at++;
    }
    positions.set(from, at + 1);
  }
}
