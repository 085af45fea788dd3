package dev.launch.internal.logs;

import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Takes secret values out of a container's output, also where the output was cut inside one. */
public final class SecretMask implements UnaryOperator<String> {
  public static final String MASK = "<redacted>";

  /** A shorter piece of a secret tells next to nothing, and would match other text by chance. */
  private static final int MIN_FRAGMENT = 4;

  /**
   * A longer piece at the edge of a text is still masked, up to this length. No output that we keep
   * is longer.
   */
  private static final int MAX_FRAGMENT = 16 << 10;

  /** What programs write as an escape when they quote a value. */
  private static final Pattern ESCAPED = Pattern.compile("[\\p{Cntrl}\"'\\\\\\uFFFD]");

  /**
   * A shorter secret is masked in a whole line only where it stands alone, as a word or a number.
   */
  private static final int MIN_DISTINCTIVE = 8;

  private final Set<String> parts = new HashSet<>();

  /** The parts that are masked in whole lines. */
  private final Set<String> lineParts = new HashSet<>();

  /** Masks each line of each secret by itself, since the output may hold only some of them. */
  public SecretMask(Collection<String> secrets) {
    secrets.stream()
        .flatMap(String::lines)
        .map(String::strip)
        .filter(line -> !line.isEmpty())
        .flatMap(line -> Stream.of(line, quoted(line, '"'), quoted(line, '\'')))
        .forEach(parts::add);
    parts.stream().filter(part -> part.length() >= MIN_FRAGMENT).forEach(lineParts::add);
    List<String> pieces = parts.stream().flatMap(ESCAPED::splitAsStream).toList();
    pieces.stream().filter(piece -> piece.length() >= MIN_FRAGMENT).forEach(parts::add);
    pieces.stream().filter(piece -> piece.length() >= MIN_DISTINCTIVE).forEach(lineParts::add);
  }

  /** Returns the text as Python writes it between these quotes: in JSON, or in a dict. */
  private static String quoted(String text, char quote) {
    StringBuilder escaped = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char next = text.charAt(i);
      if (quote == '"' && next > '~') {
        escaped.append("\\u").append(HexFormat.of().toHexDigits(next));
      } else {
        escaped.append(next == quote || next == '\\' ? "\\" : "").append(next);
      }
    }
    return escaped.toString();
  }

  /**
   * Masks a whole line of a log. It spares what would match by chance, such as a Secret's {@code 1}
   * or a port's digits inside a loss, since the line may be the only record of its reports.
   */
  public String applyToLine(String line) {
    BitSet secret = new BitSet(0);
    for (String part : lineParts) {
      for (int at = line.indexOf(part); at >= 0; at = line.indexOf(part, at + 1)) {
        int end = at + part.length();
        if (part.length() >= MIN_DISTINCTIVE
            || !(continues(line, at - 1, -1) || continues(line, end, 1))) {
          secret.set(at, end);
        }
      }
    }
    return secret.isEmpty() ? line : replace(line, secret);
  }

  /** Returns whether a word or a number goes on at this index, in this direction. */
  private static boolean continues(String line, int index, int direction) {
    if (index < 0 || index >= line.length()) {
      return false;
    }
    int beyond = index + direction;
    return Character.isLetterOrDigit(line.charAt(index))
        || (line.charAt(index) == '.'
            && beyond >= 0
            && beyond < line.length()
            && Character.isDigit(line.charAt(beyond)));
  }

  @Override
  public String apply(String output) {
    BitSet secret = new BitSet();
    // A cut inside a character leaves replacement characters.
    int start = 0;
    while (start < output.length() && output.charAt(start) == '\uFFFD') {
      start++;
    }
    int end = output.stripTrailing().length();
    while (end > start && output.charAt(end - 1) == '\uFFFD') {
      end--;
    }
    for (String part : parts) {
      for (int at = output.indexOf(part); at >= 0; at = output.indexOf(part, at + 1)) {
        secret.set(at, at + part.length());
      }
      for (int length = Math.min(MAX_FRAGMENT, Math.min(part.length() - 1, end - start));
          length >= MIN_FRAGMENT;
          length--) {
        if (output.regionMatches(start, part, part.length() - length, length)) {
          secret.set(start, start + length);
        }
        if (output.regionMatches(end - length, part, 0, length)) {
          secret.set(end - length, end);
        }
      }
    }
    return replace(output, secret);
  }

  private static String replace(String text, BitSet secret) {
    StringBuilder masked = new StringBuilder();
    int from = 0;
    for (int at = secret.nextSetBit(0); at >= 0; at = secret.nextSetBit(from)) {
      masked.append(text, from, at).append(MASK);
      from = secret.nextClearBit(at);
    }
    return masked.append(text, from, text.length()).toString();
  }
}
