package dev.launch.k8s.internal.version;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.Runner;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/**
 * Refuses a launch-core of another release, whose internal classes are not those that this jar
 * needs. It uses none of them itself.
 */
public final class JarVersions {
  private JarVersions() {}

  /** Each entry point calls this first, from its static initializer. */
  public static void check() {
    String own = read(JarVersions.class);
    String core = read(Runner.class);
    if (!own.equals(core)) {
      throw new LinkageError(
          "launch-k8s and launch-core must be of one release, but launch-k8s is "
              + own
              + " and launch-core is "
              + core
              + ". Depend on launch-k8s alone, which brings its own launch-core");
    }
  }

  private static String read(Class<?> neighbour) {
    try (InputStream in = neighbour.getResourceAsStream("version")) {
      return in == null ? "an earlier one" : new String(in.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
