package dev.launch.image;

import dev.launch.internal.text.Hashes;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an {@link ImageBuilder.Builder} was given. */
record ImageSettings(
    String repository,
    List<String> platforms,
    boolean plainHttp,
    Logins logins,
    @Nullable Path cache,
    List<String> engine,
    boolean podman,
    Consumer<String> listener) {
  private static final Logger log = LoggerFactory.getLogger(ImageBuilder.class);

  /**
   * Returns the name to push. Its tag keeps registries from removing the image as unused, so the
   * text must be another for each image.
   */
  String tagged(String identity) {
    return repository + ":code-" + Hashes.of(identity, 20);
  }

  void report(String progress) {
    try {
      listener.accept(logins.mask().apply(progress));
    } catch (RuntimeException e) {
      log.warn("A progress listener failed", e);
    }
  }
}
