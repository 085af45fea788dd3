package dev.launch.internal.code;

import dev.launch.LaunchException;
import dev.launch.internal.code.Exclusions.Reason;
import dev.launch.internal.code.Exclusions.Strength;
import dev.launch.internal.errors.Failures;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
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
  private static final long MAX_BYTES = 256L << 20;
  private static final int MAX_FILES = 50_000;

  /** The files by path, and why each other entry was left out. */
  public record Result(SortedMap<String, CodeFile> files, SortedMap<String, String> leftOut) {}

  private record Found(Path source, long size, boolean executable) {}

  /**
   * A file or folder on the way.
   *
   * @param path its names from the top of all rules, which may lie above the code
   * @param name its path within the code
   * @param rules those of the folder that holds it
   * @param reason why it is left out, if it is a folder that is entered all the same
   */
  private record Entry(
      Path file, List<String> path, String name, Exclusions rules, @Nullable Reason reason) {}

  private final Path root;
  private final boolean isCheckout;
  private final SortedMap<String, Found> found = new TreeMap<>();
  private final SortedMap<String, String> leftOut = new TreeMap<>();

  /** The links, which are followed last, once it is known whether their targets are sent. */
  private final List<Entry> links = new ArrayList<>();

  /** What was found with no link on the way, by its real path. */
  private final Map<Path, Found> direct = new HashMap<>();

  /** The folders that were entered with no link on the way. */
  private final Set<Path> directFolders = new HashSet<>();

  /** The folders that we are in, by which a link that leads in a circle is noticed. */
  private final Set<Path> entered = new HashSet<>();

  private boolean followingLinks;
  private int entries;

  private FolderReader(Path root, boolean isCheckout) {
    this.root = root;
    this.isCheckout = isCheckout;
  }

  /**
   * Reads a folder.
   *
   * @throws LaunchException if it cannot be read, is empty or too large, or has a link that leaves
   *     it
   */
  public static Result read(Path folder) {
    return read(folder, false);
  }

  /** Reads a fresh checkout, in which no {@code .gitignore} counts, and modes are the commit's. */
  static Result readCheckout(Path folder) {
    return read(folder, true);
  }

  private static Result read(Path folder, boolean isCheckout) {
    if (!Files.isDirectory(folder)) {
      throw Failures.invalid(folder + " is not a folder");
    }
    try {
      return new FolderReader(folder.toRealPath(), isCheckout).read();
    } catch (IOException e) {
      throw new LaunchException(
          LaunchException.Reason.INVALID, "Cannot read the code in " + folder + ": " + e, e);
    }
  }

  private Result read() throws IOException {
    Path top = root;
    while (top != null && !Files.exists(top.resolve(".git"))) {
      top = top.getParent();
    }
    Exclusions rules = Exclusions.none(!isCheckout);
    List<String> path = List.of();
    for (Path above = top; above != null && !above.equals(root); ) {
      rules = rules.withGitRules(above, path, above + "/");
      above = above.resolve(root.getName(above.getNameCount()));
      path = child(path, above);
    }
    walk(new Entry(root, path, "", rules, null));
    followingLinks = true;
    for (Entry link : links) {
      add(link);
    }
    checkSize();
    return new Result(readFiles(), leftOut);
  }

  private void walk(Entry folder) throws IOException {
    Path real = folder.file().toRealPath();
    String prefix = folder.name().isEmpty() ? "" : folder.name() + "/";
    if (!entered.add(real)) {
      throw Failures.invalid("The link " + prefix + " leads to a folder that holds it");
    }
    directFolders.add(real);
    Exclusions rules = folder.rules().within(folder.file(), folder.path(), prefix);
    Reason inherited = folder.reason();
    if (inherited != null
        && inherited.strength() == Strength.UNLESS_TRACKED
        && Files.exists(folder.file().resolve(".git"))) {
      // The outer rules say nothing of a submodule. An ignored clone stays out, whatever it tracks.
      inherited =
          folder.rules().isTracked(folder.path())
              ? null
              : new Reason(inherited.rule(), Strength.UNLESS_INCLUDED);
    }
    try (DirectoryStream<Path> listing = Files.newDirectoryStream(folder.file())) {
      for (Path file : listing) {
        if (found.size() > MAX_FILES || ++entries > 10 * MAX_FILES) {
          throw tooLarge();
        }
        List<String> path = child(folder.path(), file);
        String name = prefix + path.get(path.size() - 1);
        boolean isFolder = Files.isDirectory(file);
        Reason reason = rules.reason(file, path, isFolder, inherited);
        if (reason != null && !(isFolder && rules.mustEnter(path, reason))) {
          leftOut.put(isFolder ? name + "/" : name, reason.rule());
        } else if (Files.isSymbolicLink(file)) {
          checkLink(file, name);
          boolean isWanted = reason == null || reason.strength() == Strength.UNLESS_TRACKED;
          Entry link = new Entry(file, path, name, rules.behindLink(), isWanted ? null : reason);
          if (followingLinks) {
            add(link);
          } else {
            links.add(link);
          }
        } else {
          add(new Entry(file, path, name, rules, reason));
        }
      }
    }
    entered.remove(real);
  }

  private void add(Entry entry) throws IOException {
    checkName(entry);
    Path file = entry.file();
    boolean isFolder = Files.isDirectory(file);
    if (followingLinks) {
      Path target = file.toRealPath();
      Found same = direct.get(target);
      if (same != null) {
        found.put(entry.name(), same);
      } else if (directFolders.contains(target)) {
        walk(entry);
      } else {
        leftOut.put(
            entry.name() + (isFolder ? "/" : ""),
            "a link to " + root.relativize(target) + ", which is left out");
      }
    } else if (isFolder) {
      walk(entry);
    } else if (Files.isRegularFile(file)) {
      Found one = new Found(file, Files.size(file), isExecutable(entry));
      found.put(entry.name(), one);
      direct.put(file, one);
    } else {
      leftOut.put(entry.name(), "not a regular file");
    }
  }

  /** Asks git where the file system has no modes, as on Windows, and for a commit. */
  private boolean isExecutable(Entry entry) throws IOException {
    PosixFileAttributeView posix =
        Files.getFileAttributeView(entry.file(), PosixFileAttributeView.class);
    return (isCheckout || posix == null)
        ? entry.rules().isTrackedAsExecutable(entry.path())
        : posix.readAttributes().permissions().contains(PosixFilePermission.OWNER_EXECUTE);
  }

  private void checkLink(Path link, String name) throws IOException {
    if (!(Files.exists(link) && link.toRealPath().startsWith(root))) {
      throw Failures.invalid(
          "The link "
              + name
              + (Files.exists(link) ? " leaves the folder" : " leads nowhere")
              + ", to "
              + Files.readSymbolicLink(link)
              + ". Copy its target in, or name the link in .launchignore");
    }
  }

  /** Refuses a name that would arrive as another, since its bytes are not UTF-8. */
  private void checkName(Entry entry) {
    if (entry.name().contains("\uFFFD")) {
      URI uri = root.toUri().relativize(entry.file().toUri());
      if (!uri.getRawPath().contains("%EF%BF%BD")) {
        throw Failures.invalid(
            "The name " + uri + " is not UTF-8. Rename it, or leave it out in .launchignore");
      }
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

  private void checkSize() {
    if (found.isEmpty()) {
      throw Failures.invalid(
          "There is no file to send in "
              + root
              + (leftOut.isEmpty()
                  ? ""
                  : ". Left out: " + leftOut.entrySet().stream().limit(5).toList()));
    }
    LongSummaryStatistics sizes =
        found.values().stream().mapToLong(Found::size).summaryStatistics();
    if (sizes.getSum() > MAX_BYTES || found.size() > MAX_FILES) {
      throw tooLarge();
    }
    // Sending the code copies one file at a time.
    long heap = Runtime.getRuntime().maxMemory();
    if (sizes.getSum() + sizes.getMax() > heap / 2) {
      throw tooLarge("too large for this JVM's heap of " + (heap >> 20) + " MiB");
    }
  }

  private SortedMap<String, CodeFile> readFiles() throws IOException {
    SortedMap<String, CodeFile> files = new TreeMap<>();
    for (Map.Entry<String, Found> file : found.entrySet()) {
      byte[] content = new byte[(int) file.getValue().size()];
      try (InputStream in = Files.newInputStream(file.getValue().source())) {
        if (in.readNBytes(content, 0, content.length) < content.length) {
          throw Failures.invalid(file.getKey() + " changed while it was read. Try again");
        }
      }
      files.put(file.getKey(), new CodeFile(content, file.getValue().executable()));
    }
    return files;
  }

  private LaunchException tooLarge() {
    return tooLarge(
        "larger than the limit of %d MiB or %d files".formatted(MAX_BYTES >> 20, MAX_FILES));
  }

  private LaunchException tooLarge(String problem) {
    Map<String, Long> sizes = new HashMap<>();
    found.forEach((name, file) -> sizes.put(name, file.size()));
    return Failures.invalid(
        "The code in %s is %s. %s. Name what is not needed in .launchignore"
            .formatted(root, problem, Sizes.largestParts(sizes)));
  }
}
