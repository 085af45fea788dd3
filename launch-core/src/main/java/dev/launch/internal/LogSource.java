package dev.launch.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.LogLine;
import dev.launch.RunStatus;
import java.util.Comparator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Log lines that are pulled one at a time. */
public interface LogSource {
  /** The most that {@link RunStatus#logTail()} holds. */
  int TAIL_BYTES = 4096;

  /** Blocks for the next line. Returns null at the end, and once closed. */
  @Nullable LogLine next() throws InterruptedException;

  /** Releases everything. Safe to repeat, and to call from any thread. */
  void close();

  default Stream<LogLine> stream() {
    Spliterator<LogLine> lines =
        new Spliterators.AbstractSpliterator<>(
            Long.MAX_VALUE, Spliterator.ORDERED | Spliterator.NONNULL) {
          @Override
          public boolean tryAdvance(Consumer<? super LogLine> action) {
            LogLine line = null;
            try {
              line = next();
            } catch (InterruptedException e) {
              throw Failures.interrupted(e);
            } finally {
              if (line == null) {
                close();
              }
            }
            if (line != null) {
              action.accept(line);
            }
            return line != null;
          }
        };
    return StreamSupport.stream(lines, false).onClose(this::close);
  }

  /** Masks each line of each secret, since a tail may hold only some of them. */
  static String redact(String text, List<String> secrets) {
    String masked = text;
    for (String part :
        secrets.stream()
            .flatMap(String::lines)
            .map(String::strip)
            .filter(line -> !line.isEmpty())
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList()) {
      masked = masked.replace(part, "<redacted>");
    }
    return masked;
  }

  /** Returns the end of the text that fits a status's log tail. */
  static String tail(String text) {
    byte[] bytes = text.stripTrailing().getBytes(UTF_8);
    int from = Math.max(0, bytes.length - TAIL_BYTES);
    while (from < bytes.length && (bytes[from] & 0xC0) == 0x80) {
      from++;
    }
    return new String(bytes, from, bytes.length - from, UTF_8);
  }
}
