package dev.launch.k8s.internal.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Set;

/**
 * Empties the objects and arrays under certain keys, in a stream of JSON. Most of what the server
 * sends is of no use to a reader, and skipping it as bytes costs less than parsing it. The
 * benchmark's part {@code parse} measures how much.
 */
public final class Pruner extends InputStream {
  private static final int LONGEST_KEY = 32;
  private static final long ONES = 0x0101010101010101L;
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final InputStream in;
  private final byte[][][] keysByLength = new byte[LONGEST_KEY + 1][][];

  /** The last string that was read, as far as it could be one of the keys. */
  private final byte[] string = new byte[LONGEST_KEY];

  private int stringLength;
  private boolean inString;
  private boolean escaped;
  private boolean afterColon;

  /** How many brackets are open within the value that is being emptied. */
  private int depth;

  public Pruner(InputStream in, Set<String> keys) {
    this.in = in;
    for (int length = 0; length <= LONGEST_KEY; length++) {
      int wanted = length;
      keysByLength[length] =
          keys.stream()
              .map(key -> key.getBytes(UTF_8))
              .filter(key -> key.length == wanted)
              .toArray(byte[][]::new);
    }
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    while (true) {
      int count = in.read(buffer, offset, length);
      int kept = count <= 0 ? count : prune(buffer, offset, offset + count) - offset;
      if (kept != 0 || count == 0) {
        return kept;
      }
    }
  }

  /** Compacts the bytes in place, and returns where those that are kept end. */
  private int prune(byte[] bytes, int from, int to) {
    int kept = from;
    for (int at = from; at < to; ) {
      if (depth > 0) {
        at = skip(bytes, at, to);
        if (depth == 0) {
          bytes[kept++] = bytes[at - 1]; // the closing bracket
        }
      } else {
        int end = keep(bytes, at, to);
        System.arraycopy(bytes, at, bytes, kept, end - at);
        kept += end - at;
        at = end;
      }
    }
    return kept;
  }

  /** Goes on to just behind the bracket that opens a value to empty. */
  private int keep(byte[] bytes, int from, int to) {
    int at = from;
    while (at < to) {
      if (inString) {
        int start = at;
        at = endOfString(bytes, at, to);
        int length = at - start - (inString ? 0 : 1);
        if (stringLength + length <= LONGEST_KEY) {
          System.arraycopy(bytes, start, string, stringLength, length);
        }
        stringLength = Math.min(stringLength + length, LONGEST_KEY + 1);
        continue;
      }
      byte next = bytes[at++];
      if (next == '"') {
        inString = true;
        stringLength = 0;
      } else if ((next == '{' || next == '[') && afterColon && isKey()) {
        depth = 1;
        afterColon = false;
        break;
      }
      afterColon = next == ':' || (afterColon && next <= ' ');
    }
    return at;
  }

  private boolean isKey() {
    if (stringLength <= LONGEST_KEY) {
      for (byte[] key : keysByLength[stringLength]) {
        if (Arrays.equals(key, 0, stringLength, string, 0, stringLength)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Goes on to just behind the bracket that closes the value. */
  private int skip(byte[] bytes, int from, int to) {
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

  private int endOfString(byte[] bytes, int from, int to) {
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

  @Override
  public void close() throws IOException {
    in.close();
  }
}
