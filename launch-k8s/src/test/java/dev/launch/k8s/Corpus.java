package dev.launch.k8s;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Other projects' real CRDs and examples, which are not part of this project. */
public final class Corpus {
  public static final Path ROOT =
      Path.of(System.getProperty("launch.corpus", "../../shared/corpus"));

  private Corpus() {}

  public static void assumePresent() {
    assumeTrue(
        Files.isDirectory(ROOT), "Skipped: the corpus of real CRDs and examples is not at " + ROOT);
  }

  public static String read(String path) {
    try {
      return Files.readString(ROOT.resolve(path));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
