package dev.launch;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.internal.code.CodeFile;
import dev.launch.internal.code.FolderReader;
import dev.launch.internal.code.GitCheckout;
import dev.launch.internal.errors.Require;
import dev.launch.internal.text.Hashes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of files to run, read once and kept in memory: 256 MiB, half the heap and 50,000 files
 * at most. Give it to {@link RunSpec.Builder#code}, or to {@link dev.launch.image.ImageBuilder}.
 * Two with the same paths, contents and executable bits are equal. Immutable.
 */
public final class Code {
  /** Where code is in a container. */
  public static final String PATH = "/app";

  private static final Duration GIT_TIMEOUT = Duration.ofMinutes(5);

  private final SortedMap<String, CodeFile> files;
  private final Map<String, String> leftOut;
  private final String hash;

  private Code(FolderReader.Result read) {
    files = read.files();
    leftOut = Collections.unmodifiableMap(read.leftOut());
    // A stored format, in the queue and in specs' fingerprints.
    StringBuilder listing = new StringBuilder();
    files.forEach(
        (path, file) ->
            listing
                .append(Hashes.of(file.content()))
                .append(file.executable() ? 'x' : '-')
                .append(path)
                .append('\0'));
    hash = Hashes.of(listing.toString(), 64);
  }

  /**
   * Reads a folder. It leaves out what git ignores, also outside a repository, and {@code .git},
   * virtual environments, caches and well-known credential files such as {@code .env} and {@code
   * id_rsa}. A {@code .launchignore}, written as a {@code .gitignore} is, overrides both. A link
   * within the folder becomes a copy of its target, unless that is left out.
   *
   * @throws LaunchException if it cannot be read, is empty or too large, or has a link that leaves
   *     it or a name that is not UTF-8
   */
  public static Code directory(Path path) {
    return new Code(FolderReader.read(path));
  }

  /** Reads a whole commit. See {@link #git(String, String, String, Duration)}. */
  public static Code git(String url, String ref) {
    return git(url, ref, "");
  }

  /**
   * Reads one folder of a commit, within 5 minutes. See {@link #git(String, String, String,
   * Duration)}.
   */
  public static Code git(String url, String ref, String subfolder) {
    return git(url, ref, subfolder, GIT_TIMEOUT);
  }

  /**
   * Reads a commit with its submodules, by running {@code git} with your own credentials. It never
   * prompts. Every committed file is taken, except what the defaults and {@code .launchignore}
   * leave out of a {@linkplain #directory directory}. Files in Git LFS need git-lfs.
   *
   * @param url a repository's URL or path
   * @param ref a branch, a tag or a commit
   * @param subfolder the folder to read, or empty for all
   * @throws LaunchException if git fails or takes too long, or as for a directory
   */
  public static Code git(String url, String ref, String subfolder, Duration timeout) {
    return new Code(
        GitCheckout.read(
            url, ref, requireNonNull(subfolder), Require.positive(timeout, "timeout")));
  }

  /** Returns the paths of its files, relative and sorted. */
  public List<String> files() {
    return List.copyOf(files.keySet());
  }

  /**
   * Returns each file or folder that was left out when it was read, with the rule that named it. A
   * folder ends with a slash.
   */
  public Map<String, String> leftOut() {
    return leftOut;
  }

  /** Returns a copy of one of its {@link #files}. */
  public byte[] content(String path) {
    return file(path).content().clone();
  }

  public boolean isExecutable(String path) {
    return file(path).executable();
  }

  private CodeFile file(String path) {
    CodeFile file = files.get(path);
    if (file == null) {
      throw new IllegalArgumentException("The code has no file " + path);
    }
    return file;
  }

  /** Returns the bytes of all its files together. */
  public long size() {
    return files.values().stream().mapToLong(file -> file.content().length).sum();
  }

  /** Returns the SHA-256 of its paths, contents and executable bits, in hexadecimal. */
  public String hash() {
    return hash;
  }

  /** Returns its files as JSON, for {@link #fromJson}. Every later release reads it. */
  public String toJson() {
    JsonArray all = new JsonArray();
    files.forEach(
        (path, file) -> {
          JsonObject one = new JsonObject();
          one.addProperty("path", path);
          one.addProperty("executable", file.executable());
          one.addProperty("base64", Base64.getEncoder().encodeToString(file.content()));
          all.add(one);
        });
    return all.toString();
  }

  /**
   * Reads the text that {@link #toJson} gave.
   *
   * @throws IllegalArgumentException if it is any other text, or a path leaves the folder
   */
  public static Code fromJson(String json) {
    SortedMap<String, CodeFile> files = new TreeMap<>();
    try {
      for (JsonElement element : JsonParser.parseString(json).getAsJsonArray()) {
        JsonObject one = element.getAsJsonObject();
        files.put(
            Require.relativePath(one.get("path").getAsString()),
            new CodeFile(
                Base64.getDecoder().decode(one.get("base64").getAsString()),
                one.get("executable").getAsBoolean()));
      }
    } catch (RuntimeException e) {
      if (e.getCause() instanceof OutOfMemoryError full) {
        throw full; // Gson reports it as a fault of the text
      }
      throw new IllegalArgumentException("Not the JSON of code: " + e.getMessage(), e);
    }
    Require.that(!files.isEmpty(), "Not the JSON of code: it has no file");
    return new Code(new FolderReader.Result(files, new TreeMap<>()));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Code that && hash.equals(that.hash);
  }

  @Override
  public int hashCode() {
    return hash.hashCode();
  }

  @Override
  public String toString() {
    return "Code{" + files.size() + " files, " + size() + " bytes, " + hash.substring(0, 12) + "}";
  }
}
