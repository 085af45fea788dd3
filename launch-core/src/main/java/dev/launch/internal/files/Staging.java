package dev.launch.internal.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.internal.errors.Failures;
import dev.launch.internal.files.FileSource.File;
import dev.launch.internal.os.FilePaths;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The hidden folder, within a download's target, that holds its files until all are whole. It stays
 * after a failure, so that the next download goes on from there.
 */
final class Staging implements AutoCloseable {
  private static final String NAME = ".launch-download";

  private final Path target;
  private final Path folder;
  private final Map<String, Path> destinations = new HashMap<>();
  private final Set<Path> checkedFolders = new HashSet<>();
  private @Nullable FileChannel lock;

  Staging(Path target) {
    this.target = target.toAbsolutePath().normalize();
    folder = this.target.resolve(NAME);
  }

  /** Makes the folder, and checks that files of these paths would lie within the target. */
  void open(Collection<String> paths) {
    try {
      if (lock == null) {
        Files.createDirectories(target);
        requireInside(folder, NAME);
        lock = FileChannel.open(Files.createDirectories(folder).resolve("lock"), CREATE, WRITE);
        if (!tryLock(lock)) {
          throw Failures.conflict("Another download into " + target + " is under way");
        }
      }
      for (String path : paths) {
        destinations.put(path, destination(path));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean tryLock(FileChannel channel) throws IOException {
    try {
      return channel.tryLock() != null;
    } catch (OverlappingFileLockException heldInThisJvm) {
      return false;
    }
  }

  private Path destination(String path) throws IOException {
    if (path.contains("\uFFFD")) {
      throw Failures.invalid(
          "The name " + path + " is not UTF-8. Download the other files by name");
    }
    Path file;
    try {
      file = FilePaths.resolve(target, path).normalize();
    } catch (IllegalArgumentException e) {
      throw Failures.invalid("No file of this machine can have the name " + path);
    }
    if (!file.startsWith(target) || file.equals(target) || file.startsWith(folder)) {
      throw Failures.invalid("The file " + path + " has no place in " + target);
    }
    requireInside(requireNonNull(file.getParent()), path);
    if (Files.isDirectory(file, NOFOLLOW_LINKS)) {
      throw Failures.invalid("The folder " + file + " is in the way of a file of that name");
    }
    return file;
  }

  /** Refuses a folder that a file, or a link out of the target, is in the way of. */
  private void requireInside(Path wanted, String path) throws IOException {
    if (checkedFolders.add(wanted)) {
      Path present = wanted;
      while (!Files.exists(present, NOFOLLOW_LINKS)) {
        present = requireNonNull(present.getParent());
      }
      if (!Files.isDirectory(present) || !present.toRealPath().startsWith(target.toRealPath())) {
        throw Failures.invalid(
            "Cannot write %s, since %s is not a folder within %s".formatted(path, present, target));
      }
    }
  }

  Path fileOf(Batch batch) {
    return folder.resolve(batch.name());
  }

  /**
   * Moves the files into place. All slow work comes first, so that they appear together.
   *
   * @param partial the files that are still being written. Their names get {@code .partial}
   */
  void publish(List<Batch> batches, Set<String> partial) throws IOException {
    Map<Path, Path> moves = new LinkedHashMap<>();
    for (Batch batch : batches) {
      Path staged = fileOf(batch);
      try (InputStream in = new BufferedInputStream(Files.newInputStream(staged), 1 << 16)) {
        for (Map.Entry<String, File> entry : batch.files().entrySet()) {
          File file = entry.getValue();
          Path whole = staged;
          if (batch.files().size() > 1) {
            whole =
                Files.write(folder.resolve("" + moves.size()), in.readNBytes((int) file.size()));
          }
          if (file.executable()) {
            whole.toFile().setExecutable(true, false);
          }
          Files.setLastModifiedTime(whole, FileTime.from(file.modifiedSeconds(), SECONDS));
          String path = entry.getKey();
          moves.put(
              whole,
              partial.contains(path)
                  ? destination(path + ".partial")
                  : requireNonNull(destinations.get(path)));
        }
      }
    }
    for (Path parent : moves.values().stream().map(Path::getParent).distinct().toList()) {
      if (!Files.isDirectory(parent)) {
        Files.createDirectories(parent);
      }
    }
    for (Map.Entry<Path, Path> move : moves.entrySet()) {
      Files.move(move.getKey(), move.getValue(), ATOMIC_MOVE);
    }
    close();
    FilePaths.deleteTree(folder);
  }

  @Override
  public void close() throws IOException {
    if (lock != null) {
      lock.close();
    }
  }
}
