package dev.launch.internal.text;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/** Puts text into a POSIX shell's script, so that it stays text. */
public final class Shell {
  private static final Pattern SHELL = Pattern.compile("(.*/)?(ba|da|a|z|k)?sh");

  private Shell() {}

  /** Returns the place of the script in a command such as {@code sh -c SCRIPT}, or -1. */
  public static int scriptIndex(List<String> command) {
    boolean inShell = false;
    boolean runsAScript = false;
    for (int i = 0; i < command.size(); i++) {
      String word = command.get(i);
      if (inShell && word.matches("[-+][-A-Za-z]*")) {
        runsAScript |= word.matches("-[A-Za-z]*") && word.contains("c");
        i += word.matches("[-+][A-Za-z]*[oO]") ? 1 : 0; // as in "-o pipefail"
      } else if (runsAScript) {
        return i;
      } else {
        inShell = SHELL.matcher(word).matches();
      }
    }
    return -1;
  }

  /**
   * Returns whether a script, or a manifest's env, gives a variable of this name its value.
   *
   * @param unlessFrom the start of a placeholder's name. A value made from that does not count
   */
  public static boolean setsVariable(String text, String name, String unlessFrom) {
    return Pattern.compile(
            String.join(
                    "|",
                    "\\bfor %1$s in\\b",
                    "(?m:^|[;&|({)]|\\b(do|then|else|while|export|local|readonly|declare|typeset)\\b)"
                        + "([ \\t]*+(-\\w+|(?!%1$s=)\\w+=\\S*))*+[ \\t]*+"
                        + "(%1$s=(?!\\S*\\$\\{%2$s)|read( +[-\\w]+)*? +%1$s\\b)",
                    "\\$\\{%1$s:?=",
                    "name: %1$s,?\\s+value")
                .formatted(name, unlessFrom))
        .matcher(text)
        .find();
  }

  /** Returns one word, in quotes if it needs them. */
  public static String word(String text) {
    return text.matches("[-\\w=+.,/:]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  /** Escapes text for a place in a script, which may lie within quotes or a comment. */
  public static String escape(String text, String script, int place) {
    // The quotes and parentheses that are open, the innermost first.
    Deque<Character> open = new ArrayDeque<>(List.of('('));
    for (int i = 0; i < place; i++) {
      char c = script.charAt(i);
      char within = open.element();
      char before = i == 0 ? ' ' : script.charAt(i - 1);
      if (within == '\'' || within == '#') {
        if (c == (within == '#' ? '\n' : '\'')) {
          open.pop();
        }
      } else if (c == '\\') {
        i++;
      } else if (c == (within == '"' ? '"' : ')') && open.size() > 1) {
        open.pop();
      } else if (within == '"'
          ? c == '(' && before == '$'
          : c == '\'' || c == '"' || c == '(' || (c == '#' && Character.isWhitespace(before))) {
        open.push(c);
      }
    }
    return switch (open.element()) {
      case '\'' -> text.replace("'", "'\\''");
      case '"' -> text.replaceAll("[\\\\$`\"]", "\\\\$0");
      case '#' -> text.replace('\n', ' ');
      default -> word(text);
    };
  }
}
