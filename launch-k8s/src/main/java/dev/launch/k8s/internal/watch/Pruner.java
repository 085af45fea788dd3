package dev.launch.k8s.internal.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Set;

/**
 * Empties the objects and arrays under certain keys, in a stream of JSON. Most of what the server
 * sends is of no use to a reader, and skipping it as bytes costs less than parsing it. The
 * benchmark's part {@code parse} measures how much.
 */
public final class Pruner extends InputStream {
  private static final int LONGEST_KEY = 32;

  private final InputStream in;
  private final ByteScanner scanner = new ByteScanner();
  private final byte[][][] keysByLength = new byte[LONGEST_KEY + 1][][];

  /** The last string that was read, as far as it could be one of the keys. */
  private final byte[] string = new byte[LONGEST_KEY];

  private int stringLength;

  private boolean afterColon;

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
      if (scanner.isInValue()) {
        at = scanner.endOfValue(bytes, at, to);
        if (!scanner.isInValue()) {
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
      if (scanner.isInString()) {
        int start = at;
        at = scanner.endOfString(bytes, at, to);
        int length = at - start - (scanner.isInString() ? 0 : 1);
        if (stringLength + length <= LONGEST_KEY) {
          System.arraycopy(bytes, start, string, stringLength, length);
        }
        stringLength = Math.min(stringLength + length, LONGEST_KEY + 1);
        continue;
      }
      byte next = bytes[at++];
      if (next == '"') {
        scanner.beginString();
        stringLength = 0;
      } else if ((next == '{' || next == '[') && afterColon && isKey()) {
        scanner.beginValue();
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

  @Override
  public void close() throws IOException {
    in.close();
  }
}
