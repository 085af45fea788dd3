package dev.launch.k8s.internal.watch;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Finds where a string, an object or an array of JSON ends, eight bytes at a time. It can go on
 * across buffers.
 */
final class ByteScanner {
  private static final long ONES = 0x0101010101010101L;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private boolean inString;
  private boolean escaped;

  /** How many brackets are open within the value that is being skipped. */
  private int depth;

  /** Begins a string, whose opening quote has been read. */
  void beginString() {
    inString = true;
  }

  boolean isInString() {
    return inString;
  }

  /** Begins an object or an array, whose opening bracket has been read. */
  void beginValue() {
    depth = 1;
  }

  boolean isInValue() {
    return depth > 0;
  }

  /** Goes on to just behind the bracket that closes the value. */
  int endOfValue(byte[] bytes, int from, int to) {
    int at = from;
    while (at < to && depth > 0) {
      at = escaped ? at : skipWords(bytes, at, to);
      for (int end = Math.min(to, at + Long.BYTES); at < end && depth > 0; at++) {
        byte next = bytes[at];
        if (escaped || next == '\\') {
          escaped = !escaped;
        } else if (next == '"') {
          inString = !inString;
        } else if (!inString) {
          depth += (next | 0x20) == '{' ? 1 : (next | 0x20) == '}' ? -1 : 0;
        }
      }
    }
    return at;
  }

  /** Takes eight bytes at a time, as long as they hold no escape and cannot end the value. */
  private int skipWords(byte[] bytes, int from, int to) {
    int at = from;
    int open = depth;
    long quoted = inString ? ONES : 0;
    for (; at + Long.BYTES <= to; at += Long.BYTES) {
      long word = (long) WORDS.get(bytes, at);
      // The product sums the quotes so far in each byte, and an odd sum lies within a string.
      long inside = ((matches(word, '"') * ONES) & ONES) ^ quoted;
      long braces = word | (0x20 * ONES); // square brackets differ from braces in this one bit
      int closed = Long.bitCount(matches(braces, '}') & ~inside);
      if (closed >= open || matches(word, '\\') != 0) {
        break;
      }
      open += Long.bitCount(matches(braces, '{') & ~inside) - closed;
      quoted = (inside >>> 56) * ONES;
    }
    depth = open;
    inString = quoted != 0;
    return at;
  }

  /** Returns a word with 1 in each byte that equals the character. */
  private static long matches(long word, char character) {
    long difference = word ^ (character * ONES);
    return (~(((difference & (0x7F * ONES)) + 0x7F * ONES) | difference) >>> 7) & ONES;
  }

  /** Goes on to just behind the quote that closes the string. */
  int endOfString(byte[] bytes, int from, int to) {
    int at = escaped ? from + 1 : from;
    while (at < to) {
      if (at + Long.BYTES <= to) {
        long word = (long) WORDS.get(bytes, at);
        int plain =
            Long.numberOfTrailingZeros(matches(word, '"') | matches(word, '\\')) / Byte.SIZE;
        at += plain;
        if (plain == Long.BYTES) {
          continue;
        }
      }
      byte next = bytes[at++];
      if (next == '"') {
        inString = false;
        break;
      }
      if (next == '\\') {
        at++;
      }
    }
    escaped = at > to;
    return Math.min(at, to);
  }
}
