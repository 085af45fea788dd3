package dev.launch.internal.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.internal.util.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is left out of one folder. A {@code .launchignore} outranks our defaults, and those outrank
 * git's rules.
 */
record Exclusions(List<IgnoreRule> git, List<IgnoreRule> launch, boolean readsGitignore) {
  private static final int MAX_FILE_BYTES = 1 << 20;

  private static final List<IgnoreRule> DEFAULTS =
      IgnoreRule.parse(
          """
          .git
          .hg/
          .svn/
          .venv/
          venv/
          __pycache__/
          *.pyc
          .cache/
          .*_cache/
          .ipynb_checkpoints/
          .tox/
          .nox/
          node_modules/
          .DS_Store
          .env
          .env.*
          !.env.example
          .envrc
          """,
          "the defaults",
          List.of());

  static Exclusions none(boolean readsGitignore) {
    return new Exclusions(List.of(), List.of(), readsGitignore);
  }

  /** Returns these with the rules of a folder's own files. */
  Exclusions within(Path folder, List<String> path, String shown) throws IOException {
    List<IgnoreRule> ofGit =
        readsGitignore
            ? with(
                with(git, folder, ".git/info/exclude", path, shown),
                folder,
                ".gitignore",
                path,
                shown)
            : git;
    return new Exclusions(
        ofGit, with(launch, folder, ".launchignore", path, shown), readsGitignore);
  }

  /** Returns these with the git rules of a folder above the code. */
  Exclusions above(Path folder, List<String> path) throws IOException {
    return new Exclusions(within(folder, path, folder + "/").git, launch, readsGitignore);
  }

  private static List<IgnoreRule> with(
      List<IgnoreRule> outer, Path folder, String name, List<String> path, String shown)
      throws IOException {
    Path file = folder.resolve(name);
    if (!Files.isRegularFile(file)) {
      return outer;
    }
    if (Files.size(file) > MAX_FILE_BYTES) {
      throw Failures.invalid(shown + name + " is larger than the limit of 1 MiB");
    }
    String text = new String(Files.readAllBytes(file), UTF_8);
    // Read as UTF-8, such a file would match nothing, and what it names would be sent.
    if (text.indexOf(0) >= 0) {
      throw Failures.invalid(shown + name + " is not UTF-8 text. Was it saved as UTF-16?");
    }
    return Stream.concat(outer.stream(), IgnoreRule.parse(text, shown + name, path).stream())
        .toList();
  }

  /**
   * Returns why the entry is left out, or null if it is sent.
   *
   * @param inherited why its folder is left out, or null
   */
  @Nullable String reason(
      Path entry, List<String> path, boolean isFolder, @Nullable String inherited) {
    IgnoreRule own = IgnoreRule.deciding(launch, path, isFolder);
    if (own != null) {
      return own.includes() ? null : own.source();
    }
    if (inherited != null) {
      return inherited;
    }
    IgnoreRule usual = IgnoreRule.deciding(DEFAULTS, path, isFolder);
    if (usual != null && !usual.includes()) {
      return usual.source();
    }
    if (isFolder
        && (Files.exists(entry.resolve("pyvenv.cfg"))
            || Files.exists(entry.resolve("conda-meta")))) {
      return "the defaults (a virtual environment)";
    }
    IgnoreRule ofGit = IgnoreRule.deciding(git, path, isFolder);
    return ofGit == null || ofGit.includes() ? null : ofGit.source();
  }

  /**
   * Returns whether a folder that is left out must be entered all the same, for something in it
   * that is wanted.
   */
  boolean mustEnter(List<String> folder) {
    return launch.stream().anyMatch(rule -> rule.includesWithin(folder));
  }
}
