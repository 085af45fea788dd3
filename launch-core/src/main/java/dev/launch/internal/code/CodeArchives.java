package dev.launch.internal.code;

import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.text.Hashes;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;

/** Compresses code, once for all the runs that share it. Thread-safe. */
public final class CodeArchives {
  /** It all sits in the cluster's own database. */
  public static final int MAX_BYTES = 16 << 20;

  private static final int MAX_FILES = 10_000;

  /** A {@link Tarball}'s bytes, which nobody changes, and their SHA-256. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Archive(byte[] bytes, String hash) {}

  private final Map<Code, Archive> made = Collections.synchronizedMap(new WeakHashMap<>());

  /**
   * Returns the code's archive.
   *
   * @throws LaunchException if it is too large to travel without an image
   */
  public Archive of(Code code) {
    Archive archive = made.get(code);
    if (archive == null) {
      archive = compress(code);
      made.put(code, archive);
    }
    return archive;
  }

  private static Archive compress(Code code) {
    if (code.files().size() > MAX_FILES) {
      throw tooLarge(code);
    }
    Tarball tarball = new Tarball(MAX_BYTES);
    code.files().forEach(path -> tarball.add(path, code.content(path), code.isExecutable(path)));
    byte[] bytes = tarball.finish();
    if (tarball.isOverLimit()) {
      throw tooLarge(code);
    }
    return new Archive(bytes, Hashes.of(bytes));
  }

  private static LaunchException tooLarge(Code code) {
    return Failures.invalid(
        "The code is over the limit of %d MiB compressed, or %d files. %s. Name what is not needed in .launchignore, or put the code into an image with ImageBuilder"
            .formatted(MAX_BYTES >> 20, MAX_FILES, Sizes.largestParts(code)));
  }
}
