package dev.launch.internal.code;

import java.util.Map;

/** Git's wildcards, for one part of a path: https://git-scm.com/docs/gitignore#_pattern_format */
final class Glob {
  private static final Map<String, String> NAMED_CLASSES =
      Map.of(
          "alnum",
          "a-zA-Z0-9",
          "alpha",
          "a-zA-Z",
          "digit",
          "0-9",
          "lower",
          "a-z",
          "upper",
          "A-Z",
          "xdigit",
          "0-9a-fA-F",
          "space",
          " \t",
          "blank",
          " \t");

  private Glob() {}

  /** Goes back only to the last star, so no pattern takes more than quadratic time. */
  static boolean matches(String pattern, String name) {
    int at = 0;
    int afterStar = -1;
    int starTook = 0;
    for (int index = 0; index < name.length(); ) {
      if (at < pattern.length() && pattern.charAt(at) == '*') {
        afterStar = ++at;
        starTook = index;
        continue;
      }
      int next = at < pattern.length() ? matchOne(pattern, at, name.charAt(index)) : -1;
      if (next >= 0) {
        at = next;
        index++;
      } else if (afterStar >= 0) {
        at = afterStar;
        index = ++starTook;
      } else {
        return false;
      }
    }
    return pattern.substring(at).chars().allMatch(sign -> sign == '*');
  }

  /**
   * Returns where the pattern goes on if its element at {@code at} matches the character, and else
   * -1.
   */
  private static int matchOne(String pattern, int at, char character) {
    return switch (pattern.charAt(at)) {
      case '?' -> at + 1;
      case '\\' -> at + 1 < pattern.length() && pattern.charAt(at + 1) == character ? at + 2 : -1;
      case '[' -> matchClass(pattern, at + 1, character);
      default -> pattern.charAt(at) == character ? at + 1 : -1;
    };
  }

  private static int matchClass(String pattern, int from, char character) {
    boolean negated = pattern.startsWith("!", from) || pattern.startsWith("^", from);
    int first = negated ? from + 1 : from;
    boolean found = false;
    for (int at = first; at < pattern.length(); at++) {
      int nameEnd = pattern.startsWith("[:", at) ? pattern.indexOf(":]", at + 2) : -1;
      if (pattern.charAt(at) == ']' && at > first) {
        return found != negated ? at + 1 : -1;
      }
      if (nameEnd > 0) {
        found |=
            matchClass(
                    NAMED_CLASSES.getOrDefault(pattern.substring(at + 2, nameEnd), "") + "]",
                    0,
                    character)
                >= 0;
        at = nameEnd + 1;
        continue;
      }
      at += pattern.charAt(at) == '\\' && at + 1 < pattern.length() ? 1 : 0;
      char low = pattern.charAt(at);
      at +=
          at + 2 < pattern.length()
                  && pattern.charAt(at + 1) == '-'
                  && pattern.charAt(at + 2) != ']'
              ? 2
              : 0;
      found |= character == low || (character >= low && character <= pattern.charAt(at));
    }
    return -1;
  }
}
