package dev.launch.internal.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import java.util.Collection;
import java.util.function.Function;
import java.util.stream.Stream;

/** The last output of a failed run, as a status holds it. */
public final class LogTails {
  public static final int MAX_BYTES = 4096;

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

  /** Reads a run's last lines, masked. It leaves out those that cannot be had, or be masked. */
  public static String read(
      Function<LogOptions, Stream<LogLine>> logs, Collection<String> secrets) {
    SecretMask mask = new SecretMask(secrets);
    try (Stream<LogLine> lines = logs.apply(LogOptions.all().tail(100).masked())) {
      return cut(
          mask.apply(
              lines
                  .filter(line -> !line.mayHoldSecrets())
                  .map(line -> end(line.text()))
                  .reduce("", (text, line) -> end(text.isEmpty() ? line : text + "\n" + line))));
    } catch (LaunchException e) {
      return "";
    }
  }

  /**
   * Returns more of the text's end than a tail holds, so that a line of megabytes is not copied
   * again.
   */
  public static String end(String text) {
    return Terminal.end(text, 4 * MAX_BYTES);
  }
}
