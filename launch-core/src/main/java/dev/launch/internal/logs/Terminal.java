package dev.launch.internal.logs;

import java.util.List;
import java.util.regex.Pattern;

/** Output that was meant for a terminal, as plain text. */
public final class Terminal {
  private static final Pattern CODES = Pattern.compile("\u001B\\[[0-9;?]{0,32}[A-Za-z]|\\x08++");

  private Terminal() {}

  /** Returns each state of a line that a progress bar has drawn over, without colour codes. */
  public static List<String> pieces(String line) {
    String plain =
        line.indexOf(0x1B) < 0 && line.indexOf('\b') < 0
            ? line
            : CODES.matcher(line).replaceAll("");
    return plain.indexOf('\r') < 0 ? List.of(plain) : List.of(plain.split("\r", -1));
  }

  /**
   * Returns the end of a text, to bound the time that a user's regular expression can take on it.
   */
  public static String end(String text, int chars) {
    int from = Math.max(0, text.length() - chars);
    return text.substring(
        from > 0 && Character.isLowSurrogate(text.charAt(from)) ? from + 1 : from);
  }
}
