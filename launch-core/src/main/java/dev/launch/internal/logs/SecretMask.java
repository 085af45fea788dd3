package dev.launch.internal.logs;

import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;

/** Takes secret values out of a container's output, also where the output was cut inside one. */
public final class SecretMask {
  private static final String MASK = "<redacted>";

  /** A shorter piece of a secret tells next to nothing, and would match other text by chance. */
  private static final int MIN_FRAGMENT = 4;

  /**
   * A longer piece at the edge of a text is still masked, up to this length. No output that we keep
   * is longer.
   */
  private static final int MAX_FRAGMENT = 16 << 10;

  /** What programs write as an escape when they quote a value. */
  private static final Pattern ESCAPED = Pattern.compile("[\\p{Cntrl}\"'\\\\\\uFFFD]");

  private final Set<String> parts = new HashSet<>();

  /** Masks each line of each secret by itself, since the output may hold only some of them. */
  public SecretMask(Collection<String> secrets) {
    secrets.stream()
        .flatMap(String::lines)
        .map(String::strip)
        .filter(line -> !line.isEmpty())
        .forEach(parts::add);
    parts.addAll(
        parts.stream()
            .flatMap(ESCAPED::splitAsStream)
            .filter(piece -> piece.length() >= MIN_FRAGMENT)
            .toList());
  }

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
