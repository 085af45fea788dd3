package dev.launch.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.SubmittedRun;
import java.util.Collection;
import java.util.Comparator;
import java.util.stream.Stream;

/** The last output of a failed run, as a status holds it. */
public final class LogTails {
  private static final int MAX_BYTES = 4096;

  private LogTails() {}

  /** Returns the end of the text that fits. */
  public static String cut(String text) {
    byte[] bytes = text.stripTrailing().getBytes(UTF_8);
    int from = Math.max(0, bytes.length - MAX_BYTES);
    while (from < bytes.length && (bytes[from] & 0xC0) == 0x80) {
      from++; // not inside a character
    }
    return new String(bytes, from, bytes.length - from, UTF_8);
  }

  /** Masks each line of each secret, since a tail may hold only some of them. */
  public static String redact(String text, Collection<String> secrets) {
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

  /** Reads a run's last lines, or nothing if they cannot be had. */
  public static String read(SubmittedRun run, Collection<String> secrets) {
    try (Stream<LogLine> lines = run.logs(LogOptions.all().tail(100))) {
      return lines
          .map(line -> redact(line.text(), secrets))
          .reduce("", (text, line) -> cut(text.isEmpty() ? line : text + "\n" + line));
    } catch (LaunchException e) {
      return "";
    }
  }
}
