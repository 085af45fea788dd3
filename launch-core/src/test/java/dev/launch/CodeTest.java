package dev.launch;

import static dev.launch.support.Folders.commit;
import static dev.launch.support.Folders.git;
import static dev.launch.support.Folders.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.sun.net.httpserver.HttpServer;
import dev.launch.support.Jvms;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CodeTest {
  @TempDir Path dir;

  @Test
  void whatNobodyMeansToSendIsLeftOutAndSaysWhy() throws IOException {
    write(
        dir,
        "train.py",
        "",
        "env/cartpole.py",
        "",
        ".env",
        "KEY=1",
        ".env.example",
        "",
        "my-python/pyvenv.cfg",
        "",
        "a/__pycache__/x.pyc",
        "",
        "out/1.pt",
        "",
        ".gitignore",
        "\uFEFFout/  \r\n");

    Code code = Code.directory(dir);

    assertThat(code.files())
        .containsExactly(".env.example", ".gitignore", "env/cartpole.py", "train.py");
    assertThat(code.leftOut())
        .containsOnlyKeys(".env", "my-python/", "a/__pycache__/", "out/")
        .containsEntry("out/", ".gitignore (out/)");
  }

  @Test
  void aLaunchignoreOverridesGitAndTheDefaults() throws IOException {
    write(
        dir,
        ".gitignore",
        "data/",
        ".launchignore",
        ".*ignore\n!data/small.csv\n!.env\nnotes/",
        "data/small.csv",
        "",
        "data/large.csv",
        "",
        ".env",
        "",
        "notes/a",
        "");

    assertThat(Code.directory(dir).files()).containsExactly(".env", "data/small.csv");
  }

  @Test
  void anIgnoreFileInUtf16IsRefused() throws IOException {
    Files.writeString(dir.resolve(".gitignore"), "secret", StandardCharsets.UTF_16);

    assertThatThrownBy(() -> Code.directory(dir)).hasMessageContaining(".gitignore is not UTF-8");
  }

  @Test
  void randomRulesLeaveOutWhatGitDoes() throws IOException {
    Random random = new Random(1);
    List<String> names = List.of("a", "b", "ab", "a.x", "b x", "[a]");
    List<String> parts =
        List.of(
            "a",
            "b",
            "*",
            "**",
            "?",
            "a*",
            "*.x",
            "[ab]",
            "[!a]*",
            "[a-b]?",
            "\\[a]",
            "b\\ x",
            "[[:alpha:]]");
    git(dir, "init", "--quiet");
    write(dir, ".gitignore", "/*/ab/a.x\n", ".git/info/exclude", "b/b x\n");
    for (int round = 0; round < 150; round++) {
      for (int file = 0; file < 12; file++) {
        String folder =
            random
                .ints(random.nextInt(3), 0, 3)
                .mapToObj(index -> names.get(index) + "/")
                .collect(Collectors.joining());
        write(
            dir,
            round
                + "/"
                + folder
                + names.get(
                    random.nextInt(
                        folder.length() > 3 && folder.indexOf('/') < folder.length() - 1 ? 0 : 3,
                        6)),
            "");
      }
      for (String folder : List.of("", "a/")) {
        write(
            dir,
            round + "/" + folder + ".gitignore",
            Stream.generate(
                    () ->
                        List.of("", "", "!").get(random.nextInt(3))
                            + List.of("", "", "/").get(random.nextInt(3))
                            + random
                                .ints(random.nextInt(1, 4), 0, parts.size())
                                .mapToObj(parts::get)
                                .collect(Collectors.joining("/"))
                            + List.of("", "", "/").get(random.nextInt(3)))
                .limit(3)
                .collect(Collectors.joining("\n")));
      }
      write(dir, round + "/.launchignore", "!/.launchignore");
    }

    List<String> ofGit =
        Stream.of(git(dir, "ls-files", "--others", "--exclude-standard", "-z").split("\0"))
            .filter(path -> !path.endsWith(".launchignore"))
            .sorted()
            .toList();

    assertThat(Code.directory(dir).files())
        .filteredOn(path -> !path.endsWith(".launchignore"))
        .hasSizeBetween(500, 1600)
        .isEqualTo(ofGit);
    for (int round = 0; round < 150; round += 10) {
      String prefix = round + "/";
      assertThat(Code.directory(dir.resolve(prefix)).files())
          .filteredOn(path -> !path.endsWith(".launchignore"))
          .isEqualTo(
              ofGit.stream()
                  .filter(path -> path.startsWith(prefix))
                  .map(path -> path.substring(prefix.length()))
                  .toList());
    }
  }

  @Test
  void theHashCoversPathsContentsAndModesAndNothingElse() throws IOException {
    Code first = Code.directory(write(dir.resolve("1"), "a", "x", "empty", ""));

    assertThat(Code.directory(write(dir.resolve("2"), "empty", "", "a", "x", ".env", "")))
        .isEqualTo(first)
        .isEqualTo(Code.fromJson(first.toJson()));
    assertThat(Code.directory(write(dir.resolve("3"), "b", "x", "empty", ""))).isNotEqualTo(first);
    assertThat(Code.directory(write(dir.resolve("1"), "a", "y"))).isNotEqualTo(first);
    dir.resolve("2/a").toFile().setExecutable(true);
    assertThat(Code.directory(dir.resolve("2"))).isNotEqualTo(first);
    assertThat(first.content("a")).asString().isEqualTo("x");
    assertThatThrownBy(() -> Code.fromJson(first.toJson().replace("empty", "../up")))
        .hasMessageContaining("../up");
  }

  @Test
  void aLinkIsCopiedUnlessItLeavesTheFolderOrLeadsInACircle() throws IOException {
    Path code = write(dir.resolve("code"), "lib/a", "x");
    Files.createSymbolicLink(code.resolve("alias"), Path.of("lib"));
    assertThat(Code.directory(code).files()).containsExactly("alias/a", "lib/a");

    write(dir, "secret", "");
    for (Map.Entry<String, String> link :
        Map.of(
                "../secret",
                "leaves the folder",
                "absent",
                "leads nowhere",
                ".",
                "leads to a folder that holds it")
            .entrySet()) {
      Files.createSymbolicLink(code.resolve("bad"), Path.of(link.getKey()));
      assertThatThrownBy(() -> Code.directory(code))
          .hasMessageContaining("bad")
          .hasMessageContaining(link.getValue());
      Files.delete(code.resolve("bad"));
    }
  }

  static final class Capped {
    public static void main(String[] args) {
      try {
        System.out.println(Code.directory(Path.of(args[0])));
      } catch (LaunchException e) {
        System.out.println(e.getMessage());
      }
    }
  }

  @Test
  void tooLargeAFolderIsRefusedBeforeItIsRead() throws IOException {
    write(
        dir,
        "train.py",
        "",
        "runs/a/model.pt",
        "",
        ".gitignore",
        "*a".repeat(200) + "b\n" + "**/".repeat(200) + "b",
        "a".repeat(200),
        "");
    try (RandomAccessFile sparse =
        new RandomAccessFile(dir.resolve("runs/a/model.pt").toFile(), "rw")) {
      sparse.setLength(20L << 30);
    }

    assertThat(Jvms.runCapped(Capped.class, 32, 10, dir.toString()))
        .contains("limit of 256 MiB", "runs/ (20480 MiB in 1 files)", "runs/a/model.pt");
  }

  @Test
  void aBranchTagOrCommitIsReadWithItsSubmodules() throws IOException {
    Path library = write(dir.resolve("library"), "util.py", "1");
    commit(library);
    Path repository =
        write(dir.resolve("repository"), "app/run.sh", "#!/bin/sh", "app/kept.log", "");
    git(repository, "init", "--quiet");
    git(repository, "submodule", "--quiet", "add", library.toString(), "app/library");
    String first = commit(repository);
    git(repository, "tag", "--annotate", "--message=first", "v1");
    commit(write(repository, "app/later", "", "app/.gitignore", "*.log"));
    String url = repository.toUri().toString();

    for (String ref : List.of("v1", first, first.substring(0, 8))) {
      assertThat(Code.git(url, ref, "app").files())
          .containsExactly("kept.log", "library/util.py", "run.sh");
    }
    Code latest = Code.git(repository.toString(), "main");
    assertThat(latest.files()).contains("app/later", "app/kept.log");
    assertThat(latest.isExecutable("app/run.sh")).isTrue();
    assertThatThrownBy(() -> Code.git(url, "absent")).hasMessageContaining("absent");
    assertThatThrownBy(() -> Code.git(url, "main", "..")).hasMessageContaining("no folder '..'");
  }

  @Test
  void aUrlOrRefIsNeverAnOption() {
    assertThatThrownBy(() -> Code.git("--upload-pack=touch x", "main"))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> Code.git(dir.toString(), "--upload-pack=x"))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> Code.git(dir.toString(), "a:b"))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void gitNeitherPromptsNorWaitsForEverAndShowsNoLogin() throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/locked",
        exchange -> {
          exchange.getResponseHeaders().add("WWW-Authenticate", "Basic realm=\"x\"");
          exchange.sendResponseHeaders(401, -1);
          exchange.close();
        });
    server.createContext("/silent", exchange -> {});
    server.start();
    String host = "127.0.0.1:" + server.getAddress().getPort();
    try {
      for (String login : List.of("", "hunter2@", "me:hunter2@")) {
        LaunchException refused =
            catchThrowableOfType(
                LaunchException.class,
                () -> Code.git("http://" + login + host + "/locked", "main"));
        assertThat(refused.reason())
            .as(refused.getMessage())
            .isEqualTo(LaunchException.Reason.FORBIDDEN);
        assertThat(refused).hasMessageContaining(host).hasMessageNotContaining("hunter2");
      }
      assertThatThrownBy(
              () ->
                  Code.git(
                      "http://me:hunter2@" + host + "/silent", "main", "", Duration.ofSeconds(1)))
          .hasMessageContaining("within PT1S")
          .hasMessageNotContaining("hunter2");
    } finally {
      server.stop(0);
    }
  }
}
