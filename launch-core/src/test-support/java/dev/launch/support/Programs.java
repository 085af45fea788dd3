package dev.launch.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Runs the programs that tests need. */
public final class Programs {
  private Programs() {}

  /** Returns the project's top folder. */
  public static Path root() {
    Path folder = Path.of(System.getProperty("launch.root", "")).toAbsolutePath();
    while (!Files.isDirectory(folder.resolve("launch-core"))) {
      folder = requireNonNull(folder.getParent());
    }
    return folder;
  }

  public static Path fetch(String program) {
    return Path.of(
        run(
            new ProcessBuilder(
                "bash",
                root().resolve("launch-core/src/test-support/fetch-program").toString(),
                program)));
  }

  /** Returns what the command printed, and fails if it does. */
  public static String run(ProcessBuilder command) {
    try {
      Process process = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(
            "Exit code "
                + process.exitValue()
                + " after: "
                + output
                + "\nfrom "
                + command.command());
      }
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static boolean dockerRuns() {
    return org.testcontainers.DockerClientFactory.instance().isDockerAvailable();
  }
}
