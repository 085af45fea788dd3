package dev.launch.internal.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.os.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads one commit with the {@code git} program, so that the user's own keys and credential helpers
 * work.
 */
public final class GitCheckout {
  private static final Pattern LOGIN = Pattern.compile("(?<=://)[^/\\s]*@");
  private static final Pattern REFUSED =
      Pattern.compile(
          "(?i)authentication failed|could not read (username|password)|permission denied|host key verification|error: 40[13]|unable to get password");
  private static final Pattern UNREACHABLE =
      Pattern.compile(
          "(?i)could not resolve|connection (refused|reset|timed out)|failed to connect|couldn't connect|unreachable|error: 5\\d\\d|early EOF");

  private static final Pattern OTHER_HASH =
      Pattern.compile("mismatched algorithms: client \\w+; server (\\w+)");
  private static final String LFS_POINTER = "version https://git-lfs.github.com/spec/v1\n";

  /** Overrides this host's settings, so that a commit gives the same files on every host. */
  private static final List<String> GIT =
      List.of(
          "git",
          "-c",
          "core.autocrlf=false",
          "-c",
          "core.eol=lf",
          "-c",
          "core.symlinks=true",
          "-c",
          "core.attributesFile=",
          "-c",
          "core.hooksPath=/dev/null");

  /**
   * In a git hook, all but the last would lead to the caller's own repository. The last names a
   * program that opens a window to ask for a password.
   */
  private static final Set<String> UNWANTED_ENV =
      Set.of(
          "GIT_DIR",
          "GIT_WORK_TREE",
          "GIT_INDEX_FILE",
          "GIT_OBJECT_DIRECTORY",
          "GIT_COMMON_DIR",
          "SSH_ASKPASS");

  private final String url;
  private final Path folder;
  private final Duration timeout;
  private final long began = System.nanoTime();
  private final Map<String, String> env =
      new HashMap<>(
          Map.of(
              "GIT_TERMINAL_PROMPT",
              "0",
              "GIT_ATTR_NOSYSTEM",
              "1",
              "SSH_ASKPASS_REQUIRE",
              "never",
              "GCM_INTERACTIVE",
              "never",
              "LC_ALL",
              "C"));

  private GitCheckout(String url, Path folder, Duration timeout) {
    this.url = url;
    this.folder = folder;
    this.timeout = timeout;
  }

  public static FolderReader.Result read(
      String url, String ref, String subfolder, Duration timeout) {
    Require.that(
        !Require.text(url, "url").startsWith("-") && url.chars().noneMatch(Character::isISOControl),
        "A git URL must not start with a hyphen or have control characters");
    Require.that(
        Require.text(ref, "ref")
            .matches("[^-+^\\s:*?\\[\\\\\\p{Cntrl}][^\\s:*?~^\\[\\\\\\p{Cntrl}]*"),
        "'" + ref + "' is not a branch, a tag or a commit");
    boolean isPath = !url.matches("[^/]{2,}:.*");
    try (ScratchFolder scratch = ScratchFolder.create()) {
      GitCheckout checkout =
          new GitCheckout(
              isPath ? Path.of(url).toAbsolutePath().toString() : url, scratch.path(), timeout);
      checkout.checkOut(ref, isPath || url.startsWith("file:"));
      Path code = scratch.path().resolve(subfolder);
      if (!Files.isDirectory(code) || !code.toRealPath().startsWith(scratch.path().toRealPath())) {
        throw Failures.invalid(checkout.mask(url) + " has no folder '" + subfolder + "' at " + ref);
      }
      FolderReader.Result read = FolderReader.readCheckout(code);
      read.files().forEach(GitCheckout::refuseLfsPointer);
      return read;
    } catch (IOException e) {
      throw new LaunchException(
          LaunchException.Reason.INVALID, "Cannot run git. Is it installed? " + e.getMessage(), e);
    }
  }

  /** Without git-lfs, git writes the short text that stands for a large file, and says nothing. */
  private static void refuseLfsPointer(String path, CodeFile file) {
    if (file.content().length < 1024 && new String(file.content(), UTF_8).startsWith(LFS_POINTER)) {
      throw Failures.invalid(
          path
              + " is kept in Git LFS, and git gave only its pointer. Install git-lfs and run"
              + " 'git lfs install', or name the file in .launchignore");
    }
  }

  private void checkOut(String ref, boolean isLocal) throws IOException {
    String ssh =
        System.getenv()
            .getOrDefault("GIT_SSH_COMMAND", git("config", "core.sshCommand").output().strip());
    if (!ssh.isEmpty() || System.getenv("GIT_SSH") == null) {
      env.put("GIT_SSH_COMMAND", (ssh.isEmpty() ? "ssh" : ssh) + " -o BatchMode=yes");
    }
    Fetched fetched = initAndFetch(ref);
    Matcher otherHash = OTHER_HASH.matcher(fetched.result().output());
    if (otherHash.find()) {
      // A repository cannot change its hash function, so the fetch needs a new one.
      new ScratchFolder(folder.resolve(".git")).close();
      env.put("GIT_DEFAULT_HASH", otherHash.group(1));
      fetched = initAndFetch(ref);
    }
    require(fetched.result());
    require(git("checkout", "--quiet", "--detach", fetched.name() + "^{commit}", "--"));
    // Only a repository of this machine may have submodules of this machine.
    require(
        git(
            "-c",
            "protocol.file.allow=" + (isLocal ? "always" : "never"),
            "submodule",
            "--quiet",
            "update",
            "--init",
            "--recursive"));
  }

  /** How a fetch ended, and the name by which its commit is then known. */
  private record Fetched(Command.Result result, String name) {}

  private Fetched initAndFetch(String ref) throws IOException {
    require(git("init", "--quiet", "--template="));
    // A submodule's relative URL starts from this remote's.
    require(git("remote", "add", "--", "origin", url));
    Command.Result alone = git("fetch", "--quiet", "--depth=1", "--no-tags", "--", "origin", ref);
    // A server gives no commit by a short name, and may give none that is not a branch's last.
    return alone.exitCode() != 0 && ref.matches("\\p{XDigit}{4,64}")
        ? new Fetched(git("fetch", "--quiet", "--tags", "origin"), ref)
        : new Fetched(alone, "FETCH_HEAD");
  }

  private Command.Result git(String... arguments) throws IOException {
    ProcessBuilder command =
        new ProcessBuilder(Stream.concat(GIT.stream(), Stream.of(arguments)).toList())
            .directory(folder.toFile())
            .redirectErrorStream(true);
    command.environment().keySet().removeAll(UNWANTED_ENV);
    command.environment().putAll(env);
    try {
      return Command.run(command, timeout.minusNanos(System.nanoTime() - began), text -> {});
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    } catch (TimeoutException e) {
      throw new LaunchException(
          LaunchException.Reason.UNAVAILABLE,
          "git did not get " + mask(url) + " within " + timeout);
    }
  }

  private void require(Command.Result result) {
    if (result.exitCode() != 0) {
      LaunchException.Reason reason =
          REFUSED.matcher(result.output()).find()
              ? LaunchException.Reason.FORBIDDEN
              : UNREACHABLE.matcher(result.output()).find()
                  ? LaunchException.Reason.UNAVAILABLE
                  : LaunchException.Reason.INVALID;
      throw new LaunchException(
          reason, "Cannot get " + mask(url) + ": " + LogTails.cut(mask(result.output())));
    }
  }

  /** Takes logins out of URLs, and our URL's password or token out of all else. */
  private String mask(String text) {
    Matcher login = Pattern.compile("://(?:[^:/@]*:)?(.+)@").matcher(url);
    String masked =
        login.find() && login.group(1).length() > 3 ? text.replace(login.group(1), "") : text;
    return LOGIN.matcher(masked).replaceAll("");
  }
}
