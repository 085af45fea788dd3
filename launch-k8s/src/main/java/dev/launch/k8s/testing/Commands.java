package dev.launch.k8s.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Runs the programs by which a test cluster is driven. */
final class Commands {
  private Commands() {}

  /**
   * Returns the command's output, and throws {@link IllegalStateException} with it if the command
   * fails.
   */
  static String run(List<String> command, Map<String, String> env) {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(env);
    try {
      return finish(builder.start(), command.toString());
    } catch (IOException e) {
      throw new IllegalStateException("Cannot run " + command + ": " + e.getMessage(), e);
    }
  }

  static String finish(Process process, String name) throws IOException {
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new IllegalStateException(name + " failed: " + output);
    }
    return output;
  }
}
