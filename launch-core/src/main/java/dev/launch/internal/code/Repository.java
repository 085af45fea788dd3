package dev.launch.internal.code;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The git repository whose working tree a folder is: https://git-scm.com/docs/gitrepository-layout
 *
 * @param depth how many names of a path lead to the working tree
 * @param excludeFile its {@code info/exclude}
 * @param tracked whether each tracked file is executable, by path
 */
record Repository(int depth, Path excludeFile, NavigableMap<String, Boolean> tracked) {
  private static final Pattern SHA_256 = Pattern.compile("(?im)^\\s*objectformat\\s*=\\s*sha256");

  /** Returns null unless the folder is the top of a working tree. */
  static @Nullable Repository at(Path folder, int depth) throws IOException {
    Path own = folder.resolve(".git");
    if (!Files.exists(own)) {
      return null;
    }
    // In a submodule or a further worktree, .git is a file that names the folder.
    if (Files.isRegularFile(own)) {
      own = folder.resolve(Files.readString(own).strip().replaceFirst("^gitdir: ", ""));
    }
    Path pointer = own.resolve("commondir");
    Path common = Files.exists(pointer) ? own.resolve(Files.readString(pointer).strip()) : own;
    Path config = common.resolve("config");
    boolean sha256 =
        Files.exists(config) && SHA_256.matcher(Files.readString(config, ISO_8859_1)).find();
    NavigableMap<String, Boolean> tracked = new TreeMap<>();
    GitIndex.read(own.resolve("index"), sha256 ? 32 : 20)
        .forEach(entry -> tracked.put(composed(entry.path()), entry.executable()));
    return new Repository(depth, common.resolve("info/exclude"), tracked);
  }

  /** Returns whether git tracks the entry, or anything within it. */
  boolean tracks(List<String> path) {
    String name = nameOf(path);
    String next = tracked.ceilingKey(name + "/");
    return tracked.containsKey(name) || (next != null && next.startsWith(name + "/"));
  }

  boolean isExecutable(List<String> path) {
    return tracked.getOrDefault(nameOf(path), false);
  }

  private String nameOf(List<String> path) {
    return composed(String.join("/", path.subList(depth, path.size())));
  }

  /** On macOS git stores an accented letter as one character, and the folder may have two. */
  private static String composed(String path) {
    return Normalizer.normalize(path, Normalizer.Form.NFC);
  }
}
