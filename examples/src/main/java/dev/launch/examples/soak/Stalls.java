package dev.launch.examples.soak;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Records when an agent's JVM did not run. Garbage collection or a busy machine can stop one for
 * longer than its lease, and that explains a loss which the agent's own log does not.
 */
final class Stalls {
  private static final Duration SHORTEST = Duration.ofSeconds(2);

  private Stalls() {}

  /** Records this JVM's stalls, from a thread of its own. */
  static void record(Path folder) {
    Thread meter =
        new Thread(
            () -> {
              for (Instant last = Instant.now(); ; ) {
                LockSupport.parkNanos(100_000_000);
                Instant now = Instant.now();
                if (now.isAfter(last.plus(SHORTEST))) {
                  append(file(folder), last + " " + now);
                }
                last = now;
              }
            });
    meter.setDaemon(true);
    meter.start();
  }

  private static Path file(Path folder) {
    return folder.resolve("stalls");
  }

  private static void append(Path file, String line) {
    try {
      Files.write(file, List.of(line), CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the start and end of each stall that began in a calm. */
  static List<String> inCalms(Path folder, NavigableMap<Instant, Instant> calms)
      throws IOException {
    if (!Files.exists(file(folder))) {
      return List.of();
    }
    return Files.readAllLines(file(folder)).stream()
        .filter(
            stall -> {
              Instant from = Instant.parse(stall.split(" ", -1)[0]);
              return calms.headMap(from).values().stream().anyMatch(from::isBefore);
            })
        .toList();
  }
}
