package dev.launch.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;

/** Paths within a run, which have slashes, and their files on this machine. */
public final class FilePaths {
  private FilePaths() {}

  /** Returns the absolute path, with no dots, that a path means in an absolute folder. */
  public static String absolute(String folder, String path) {
    Deque<String> names = new ArrayDeque<>();
    for (String name : (path.startsWith("/") ? path : folder + "/" + path).split("/", -1)) {
      if (name.equals("..")) {
        names.pollLast();
      } else if (!name.isEmpty() && !name.equals(".")) {
        names.add(name);
      }
    }
    return "/" + String.join("/", names);
  }

  /** Returns whether a path is the folder, or lies within it. */
  public static boolean isWithin(String path, String folder) {
    return folder.equals("/") || (path + "/").startsWith(folder + "/");
  }

  /**
   * Returns a file within a folder. It goes by way of a URI, which carries the name's bytes also
   * where the JVM has no locale.
   */
  public static Path resolve(Path folder, String path) {
    String encoded = URLEncoder.encode(path, UTF_8).replace("+", "%20").replace("%2F", "/");
    return Path.of(URI.create(folder.toUri().toString().replaceFirst("/?$", "/") + encoded));
  }

  /** The reverse of {@link #resolve}. */
  public static String relative(Path folder, Path file) {
    return folder.toUri().relativize(file.toUri()).getPath().replaceFirst("/$", "");
  }

  /** Deletes a file, or a folder with all that it holds. It follows no link. */
  public static void deleteTree(Path path) throws IOException {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      deleteContents(path);
    }
    Files.deleteIfExists(path);
  }

  /** Empties a folder, also one that was made read-only. */
  public static void deleteContents(Path folder) throws IOException {
    folder.toFile().setWritable(true);
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        deleteTree(entry);
      }
    }
  }
}
