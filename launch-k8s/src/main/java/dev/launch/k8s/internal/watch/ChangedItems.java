package dev.launch.k8s.internal.watch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.BiPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A page of a list, in which each item that has not changed is replaced by {@code 0}. After a 410
 * that is nearly every item, and skipping its bytes costs a fraction of parsing them.
 */
final class ChangedItems extends InputStream {
  /**
   * How the server begins an object of a built-in type. A custom resource has its keys sorted, and
   * always passes.
   */
  private static final Pattern IDENTITY =
      Pattern.compile(
          "\"metadata\":\\{(?:\"\\w++\":\"[^\"\\\\]*+\",){0,3}?\"uid\":\"([^\"\\\\]++)\",\"resourceVersion\":\"([^\"\\\\]++)\"");

  private static final int IDENTITY_BYTES = 512;

  /** Items lie within the page's object, and the array in that. */
  private static final int DEPTH_OF_ITEMS = 2;

  private final InputStream in;
  private final BiPredicate<String, String> isUnchanged;
  private final ByteScanner scanner = new ByteScanner();
  private final byte[] buffer = new byte[16 << 10];
  private int at;
  private int end;
  private int depth;
  private boolean dropping;

  /** Takes a test of an item's UID and resourceVersion. */
  ChangedItems(InputStream in, BiPredicate<String, String> isUnchanged) {
    this.in = in;
    this.isUnchanged = isUnchanged;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
  }

  @Override
  public int read(byte[] out, int offset, int length) throws IOException {
    while (dropping && fill()) {
      at = scanner.endOfValue(buffer, at, end);
      dropping = scanner.isInValue();
    }
    if (length == 0 || !fill()) {
      return length == 0 ? 0 : -1;
    }
    int from = at;
    if (scanner.isInValue()) {
      at = scanner.endOfValue(buffer, at, Math.min(end, at + length));
    } else if (scanner.isInString()) {
      at = scanner.endOfString(buffer, at, Math.min(end, at + length));
    } else {
      take(buffer[at++]);
    }
    System.arraycopy(buffer, from, out, offset, at - from);
    out[offset] = dropping ? (byte) '0' : out[offset];
    return at - from;
  }

  private void take(byte next) {
    if (next == '"') {
      scanner.beginString();
    } else if (next == '{' && depth == DEPTH_OF_ITEMS) {
      scanner.beginValue();
      Matcher identity =
          IDENTITY.matcher(new String(buffer, at, Math.min(IDENTITY_BYTES, end - at), ISO_8859_1));
      dropping = identity.lookingAt() && isUnchanged.test(identity.group(1), identity.group(2));
    } else {
      depth += next == '{' || next == '[' ? 1 : next == '}' || next == ']' ? -1 : 0;
    }
  }

  /** Keeps enough in the buffer to tell an item's identity, and returns false at the end. */
  private boolean fill() throws IOException {
    if (end - at <= IDENTITY_BYTES) {
      System.arraycopy(buffer, at, buffer, 0, end - at);
      end -= at;
      at = 0;
      end += in.readNBytes(buffer, end, buffer.length - end);
    }
    return at < end;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
