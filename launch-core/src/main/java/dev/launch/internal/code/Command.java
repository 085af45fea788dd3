package dev.launch.internal.code;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.internal.logs.LineReader;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs a program such as git or docker to its end. */
public final class Command {
  private static final int KEPT_CHARS = 8192;

  /** An exit code, and the end of the output. */
  public record Result(int exitCode, String output) {}

  private Command() {}

  /**
   * Hands each line of its output to {@code onLine}, on another thread. An interrupt or the timeout
   * kills it with all that it has started.
   */
  public static Result run(ProcessBuilder command, Duration timeout, Consumer<String> onLine)
      throws IOException, InterruptedException, TimeoutException {
    Process process = command.redirectErrorStream(true).start();
    AtomicReference<String> end = new AtomicReference<>("");
    Thread reader =
        Threads.start(
            "command-output",
            () -> {
              try (InputStream output = process.getInputStream()) {
                LineReader lines = new LineReader(output);
                Consumer<String> keep =
                    line -> {
                      onLine.accept(line);
                      end.updateAndGet(text -> lastOf(text + line + "\n"));
                    };
                for (String line = lines.next(); line != null; line = lines.next()) {
                  keep.accept(line);
                }
                Stream.of(lines.rest()).filter(rest -> !rest.isEmpty()).forEach(keep);
              } catch (IOException e) {
                end.updateAndGet(text -> text + e);
              }
            });
    try {
      process.getOutputStream().close();
      if (!process.waitFor(Durations.bounded(timeout).toNanos(), NANOSECONDS)) {
        throw new TimeoutException();
      }
      reader.join(5000); // a child that it left behind may keep the pipe open
      return new Result(process.exitValue(), requireNonNull(end.get()).strip());
    } finally {
      Stream.concat(Stream.of(process.toHandle()), process.descendants())
          .toList()
          .forEach(ProcessHandle::destroyForcibly);
    }
  }

  private static String lastOf(String text) {
    return text.substring(Math.max(0, text.length() - KEPT_CHARS));
  }
}
