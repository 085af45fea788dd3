package dev.launch.internal.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Splits bytes into lines of bounded size. */
public final class LineReader {
  /** A longer line is handed out in pieces of about this size. */
  public static final int MAX_LINE_BYTES = 8 << 20;

  private static final int SMALL = 16 << 10;

  private final InputStream in;
  private byte[] buffer = new byte[SMALL];
  private int start;
  private int scanned;
  private int end;
  private boolean whole = true;

  public LineReader(InputStream in) {
    this.in = in;
  }

  /** Returns the next line without its newline, or null when the stream has no whole line more. */
  public @Nullable String next() throws IOException {
    while (true) {
      for (int limit = Math.min(end, start + MAX_LINE_BYTES); scanned < limit; scanned++) {
        if (buffer[scanned] == '\n') {
          return take(scanned, true);
        }
      }
      if (end - start > MAX_LINE_BYTES) {
        int cut = start + MAX_LINE_BYTES;
        for (int i = 0; i < 3 && (buffer[cut] & 0xC0) == 0x80; i++) {
          cut--; // not inside a character
        }
        return take(cut, buffer[cut] == '\n');
      }
      if (!fill()) {
        return null;
      }
    }
  }

  /** Returns whether the last text from {@link #next} ended its line, and was not just a piece. */
  public boolean endedLine() {
    return whole;
  }

  /** Returns the text behind the last newline, once {@link #next} has returned null. */
  public String rest() {
    return new String(buffer, start, end - start, UTF_8);
  }

  private String take(int until, boolean atNewline) {
    String line = new String(buffer, start, until - start, UTF_8);
    whole = atNewline;
    start = atNewline ? until + 1 : until;
    scanned = start;
    return line;
  }

  private boolean fill() throws IOException {
    int buffered = end - start;
    if (end == buffer.length || buffered == 0) {
      int size = Math.min(Math.max(SMALL, buffered * 2), MAX_LINE_BYTES + SMALL);
      byte[] target = size == buffer.length ? buffer : new byte[size];
      System.arraycopy(buffer, start, target, 0, buffered);
      buffer = target;
      scanned -= start;
      start = 0;
      end = buffered;
    }
    int count = in.read(buffer, end, buffer.length - end);
    end += Math.max(0, count);
    return count >= 0;
  }
}
