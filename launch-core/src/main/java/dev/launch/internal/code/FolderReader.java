package dev.launch.internal.code;

import dev.launch.LaunchException;
import dev.launch.internal.util.Failures;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a folder's files. It adds up their sizes before it reads any, so that too large a folder is
 * refused quickly.
 */
public final class FolderReader {
  public static final long MAX_BYTES = 256L << 20;
  public static final int MAX_FILES = 50_000;

  /** The files by path, and why each other entry was left out. */
  public record Result(SortedMap<String, CodeFile> files, SortedMap<String, String> leftOut) {}

  private record Found(Path source, long size) {}

  private final Path root;
  private final SortedMap<String, Found> found = new TreeMap<>();
  private final SortedMap<String, String> leftOut = new TreeMap<>();

  /** The folders that we are in, by which a link that leads in a circle is noticed. */
  private final Set<Path> entered = new HashSet<>();

  private int entries;

  private FolderReader(Path root) {
    this.root = root;
  }

  /**
   * Reads a folder.
   *
   * @throws LaunchException if it cannot be read, is empty or too large, or has a link that leaves
   *     it
   */
  public static Result read(Path folder, boolean followsGitignore) {
    if (!Files.isDirectory(folder)) {
      throw Failures.invalid(folder + " is not a folder");
    }
    try {
      return new FolderReader(folder.toRealPath()).read(followsGitignore);
    } catch (IOException e) {
      throw new LaunchException(
          LaunchException.Reason.INVALID, "Cannot read the code in " + folder + ": " + e, e);
    }
  }

  private Result read(boolean followsGitignore) throws IOException {
    Path top = root;
    while (top != null && !Files.exists(top.resolve(".git"))) {
      top = top.getParent();
    }
    Exclusions rules = Exclusions.none(followsGitignore);
    List<String> path = List.of();
    for (Path above = top; above != null && !above.equals(root); ) {
      rules = rules.above(above, path);
      above = above.resolve(root.getName(above.getNameCount()));
      path = child(path, above);
    }
    walk(root, path, "", rules, null);
    if (found.values().stream().mapToLong(Found::size).sum() > MAX_BYTES) {
      throw tooLarge();
    }
    if (found.isEmpty()) {
      throw Failures.invalid(
          "There is no file to send in "
              + root
              + (leftOut.isEmpty()
                  ? ""
                  : ". Left out: " + leftOut.entrySet().stream().limit(5).toList()));
    }
    return new Result(readFiles(), leftOut);
  }

  private void walk(
      Path folder, List<String> path, String prefix, Exclusions outer, @Nullable String inherited)
      throws IOException {
    Path real = folder.toRealPath();
    if (!entered.add(real)) {
      throw Failures.invalid("The link " + prefix + " leads to a folder that holds it");
    }
    Exclusions rules = outer.within(folder, path, prefix);
    try (DirectoryStream<Path> listing = Files.newDirectoryStream(folder)) {
      for (Path entry : listing) {
        if (found.size() > MAX_FILES || ++entries > 10 * MAX_FILES) {
          throw tooLarge();
        }
        List<String> own = child(path, entry);
        String name = prefix + own.get(own.size() - 1);
        boolean isFolder = Files.isDirectory(entry);
        String reason = rules.reason(entry, own, isFolder, inherited);
        if (reason != null && !(isFolder && rules.mustEnter(own))) {
          leftOut.put(isFolder ? name + "/" : name, reason);
          continue;
        }
        checkLink(entry, name);
        if (isFolder) {
          walk(entry, own, name + "/", rules, reason);
        } else if (Files.isRegularFile(entry)) {
          found.put(name, new Found(entry, Files.size(entry)));
        } else {
          leftOut.put(name, "not a regular file");
        }
      }
    }
    entered.remove(real);
  }

  private void checkLink(Path entry, String name) throws IOException {
    if (Files.isSymbolicLink(entry)
        && !(Files.exists(entry) && entry.toRealPath().startsWith(root))) {
      throw Failures.invalid(
          "The link "
              + name
              + (Files.exists(entry) ? " leaves the folder" : " leads nowhere")
              + ", to "
              + Files.readSymbolicLink(entry)
              + ". Copy its target in, or name the link in .launchignore");
    }
  }

  /**
   * Takes the name from the URI, which has its bytes. {@code toString} would garble them where the
   * JVM has no locale.
   */
  private static List<String> child(List<String> path, Path entry) {
    String whole = entry.toUri().getPath().replaceFirst("/$", "");
    return Stream.concat(path.stream(), Stream.of(whole.substring(whole.lastIndexOf('/') + 1)))
        .toList();
  }

  private SortedMap<String, CodeFile> readFiles() throws IOException {
    SortedMap<String, CodeFile> files = new TreeMap<>();
    long left = MAX_BYTES;
    for (Map.Entry<String, Found> file : found.entrySet()) {
      Path source = file.getValue().source();
      try (InputStream in = Files.newInputStream(source)) {
        byte[] content = in.readNBytes((int) left + 1); // it may have grown since
        left -= content.length;
        if (left < 0) {
          throw tooLarge();
        }
        PosixFileAttributeView posix =
            Files.getFileAttributeView(source, PosixFileAttributeView.class);
        files.put(
            file.getKey(),
            new CodeFile(
                content,
                posix != null
                    && posix
                        .readAttributes()
                        .permissions()
                        .contains(PosixFilePermission.OWNER_EXECUTE)));
      }
    }
    return files;
  }

  private LaunchException tooLarge() {
    Map<String, Long> sizes = new HashMap<>();
    found.forEach((name, file) -> sizes.put(name, file.size()));
    return Failures.invalid(
        "The code in %s is larger than the limit of %d MiB or %d files. %s. Name what is not needed in .launchignore"
            .formatted(root, MAX_BYTES >> 20, MAX_FILES, Sizes.largestParts(sizes)));
  }
}
