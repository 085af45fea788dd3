package dev.launch.support;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Makes folders of code, and git repositories. */
public final class Folders {
  private Folders() {}

  /**
   * Writes files, given as a path and a text in turn. One that starts with {@code #!} is
   * executable.
   */
  public static Path write(Path folder, String... pathsAndTexts) throws IOException {
    for (int index = 0; index < pathsAndTexts.length; index += 2) {
      Path file = folder.resolve(pathsAndTexts[index]);
      Files.createDirectories(requireNonNull(file.getParent()));
      Files.writeString(file, pathsAndTexts[index + 1])
          .toFile()
          .setExecutable(pathsAndTexts[index + 1].startsWith("#!"));
    }
    return folder;
  }

  /** Runs git in a folder, with no settings of this machine. */
  public static String git(Path folder, String... arguments) {
    ProcessBuilder git =
        new ProcessBuilder(
            Stream.concat(
                    Stream.of(
                        "git",
                        "-c",
                        "user.name=test",
                        "-c",
                        "user.email=test@example.com",
                        "-c",
                        "init.defaultBranch=main",
                        "-c",
                        "protocol.file.allow=always",
                        "-c",
                        "core.excludesFile="),
                    Stream.of(arguments))
                .toList());
    git.environment().put("GIT_CONFIG_GLOBAL", "/dev/null");
    return Programs.run(git.directory(folder.toFile()));
  }

  /** Commits all that the folder has, and returns the commit's name. */
  public static String commit(Path folder) {
    git(folder, "init", "--quiet");
    git(folder, "add", "--all");
    git(folder, "commit", "--quiet", "--message=work");
    return git(folder, "rev-parse", "HEAD");
  }
}
