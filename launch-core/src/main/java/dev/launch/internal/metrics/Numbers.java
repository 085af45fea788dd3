package dev.launch.internal.metrics;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Numbers as JSON, Python and awk print them. */
public final class Numbers {
  /** Part of the ready patterns' text, which specs store: never change it. */
  public static final String REGEX =
      "[-+]?(?:(?:\\d++(?:\\.\\d++)?|\\.\\d++)(?:[eE][-+]?\\d{1,4})?|(?i:nan|infinity|inf))";

  /** Also takes NumPy's {@code 1.} and {@code 1.e-05}, and Lightning's {@code nan.0}. */
  static final String ANY =
      "[-+]?(?:(?:\\d++(?:\\.\\d*+)?|\\.\\d++)(?:[eE][-+]?\\d++)?|(?i:nan|infinity|inf)(?:\\.0++)?)";

  private static final Pattern NUMBER = Pattern.compile(ANY);

  private Numbers() {}

  static boolean isNumber(String text) {
    return NUMBER.matcher(text).matches();
  }

  /**
   * Returns the whole number of which a pattern has matched the start. Returns null if the match is
   * a later part of a number, or a part of a version.
   */
  static @Nullable String whole(String text, int start, int end) {
    Matcher number = NUMBER.matcher(text).region(start, text.length());
    boolean isTail =
        start > 0
            && (Character.isDigit(text.charAt(start - 1))
                || (start > 1
                    && text.charAt(start - 1) == '.'
                    && Character.isDigit(text.charAt(start - 2))));
    if (isTail || !number.lookingAt() || number.end() < end) {
      return null;
    }
    int after = number.end();
    boolean goesOn =
        after + 1 < text.length()
            && text.charAt(after) == '.'
            && Character.isDigit(text.charAt(after + 1));
    return goesOn ? null : number.group();
  }

  static double parse(String number) {
    String lower = number.toLowerCase(Locale.ROOT);
    if (lower.contains("inf")) {
      return number.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
    }
    return lower.contains("nan") ? Double.NaN : Double.parseDouble(number);
  }
}
