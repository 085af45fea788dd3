package dev.launch;

import static dev.launch.support.Folders.commit;
import static dev.launch.support.Folders.git;
import static dev.launch.support.Folders.write;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.support.Jvms;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A folder's code is what git would call the project, and never a credential. */
class CodeContentsTest {
  @TempDir Path dir;

  @Test
  void aTrackedFileIsNeverIgnored() throws IOException {
    commit(write(dir, "pkg/logger.py", "", "pkg/data/loader.py", "", "pkg/venv/make.py", ""));
    write(dir, ".gitignore", "log*\ndata/", "pkg/log.txt", "", "pkg/data/big.bin", "");

    Code code = Code.directory(dir);

    assertThat(code.files())
        .containsExactly(".gitignore", "pkg/data/loader.py", "pkg/logger.py", "pkg/venv/make.py");
    assertThat(code.leftOut()).containsEntry("pkg/data/big.bin", ".gitignore (data/)");
    assertThat(Code.directory(dir.resolve("pkg")).files())
        .containsExactly("data/loader.py", "logger.py", "venv/make.py");
  }

  @ParameterizedTest
  @CsvSource({
    "sha1, --index-version=2",
    "sha1, --index-version=4",
    "sha256, --index-version=3",
    "sha256, --split-index",
    "sha1, --split-index"
  })
  void everyFormOfTheIndexGivesWhatGitLists(String hash, String form) throws IOException {
    Random random = new Random(1);
    git(dir, "init", "--quiet", "--object-format=" + hash);
    git(dir, "config", "splitIndex.maxPercentChange", "100");
    for (int file = 0; file < 400; file++) {
      write(dir, "d" + file / 100 + "/" + "é".repeat(random.nextInt(100)) + file + ".log", "");
    }
    commit(dir);
    git(dir, "update-index", form);
    write(dir, ".gitignore", "*.log", "new.log", "", "planned.log", "", "untracked.log", "");
    git(dir, "add", "--force", "new.log");
    git(dir, "add", "--force", "--intent-to-add", "planned.log");
    git(dir, "rm", "--quiet", "--cached", "-r", "d1", "d2", "d3/*7.log");

    assertThat(Code.directory(dir).files())
        .hasSize(193)
        .containsExactlyInAnyOrder(
            git(dir, "ls-files", "--cached", "--others", "--exclude-standard", "-z").split("\0"));
  }

  @Test
  void outerRulesStopAtANestedRepository() throws IOException {
    Path library = write(dir.resolve("library"), "lib/ops.py", "", ".gitignore", "*.o");
    commit(library);
    Path project = write(dir.resolve("project"), "lib/built", "", "cloned/lib/new.py", "");
    git(project, "init", "--quiet");
    git(project, "submodule", "--quiet", "add", library.toString(), "vendor/library");
    git(project.resolve("cloned"), "init", "--quiet");
    write(project, ".gitignore", "lib/\nvendor/\n.git*", "vendor/library/a.o", "", "vendor/x", "");

    assertThat(Code.directory(project).files())
        .containsExactly(
            ".gitmodules",
            "cloned/lib/new.py",
            "vendor/library/.gitignore",
            "vendor/library/lib/ops.py");
  }

  @Test
  void aRuleThatIncludesPartOfACloneSendsNeitherTheRestNorItsRemotes() throws IOException {
    commit(write(dir, "train.py", "", ".gitignore", "models/\n.*ignore"));
    commit(write(dir.resolve("models/bert"), "config.json", "", "weights.bin", ""));
    commit(write(dir.resolve("vendor/lib"), "ops.py", ""));
    write(dir, ".launchignore", ".*ignore\n!models/bert/config.json\n!vendor/**");

    assertThat(Code.directory(dir).files())
        .containsExactly("models/bert/config.json", "train.py", "vendor/lib/ops.py");
  }

  @Test
  void aWorktreeHeedsItsRepositorysExcludes() throws IOException {
    Path main = write(dir.resolve("main"), "train.py", "");
    commit(main);
    write(main, ".git/info/exclude", "keys.json\ntrain.py");
    git(main, "worktree", "add", "--quiet", "../other");

    assertThat(Code.directory(write(dir.resolve("other"), "keys.json", "")).files())
        .containsExactly("train.py");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "id_rsa",
        "id_ed25519",
        ".ssh/key",
        ".netrc",
        ".git-credentials",
        ".aws/credentials",
        ".kube/config",
        ".docker/config.json",
        ".pypirc",
        ".huggingface/token",
        ".cache/huggingface/token",
        ".config/gcloud/credentials.db",
        "prod.env",
        ".env.local"
      })
  void aCredentialIsLeftOutUnlessItsOwnNameAsksForIt(String secret) throws IOException {
    commit(write(dir, "train.py", "", secret, "", "src/" + secret, ""));
    write(dir, ".launchignore", ".launchignore\n!src/**");

    Code code = Code.directory(dir);

    assertThat(code.files()).containsExactly("train.py");
    assertThat(code.leftOut())
        .anySatisfy(
            (path, rule) -> {
              assertThat(secret).startsWith(path);
              assertThat(rule).startsWith("the defaults (");
            });
    assertThat(Code.git(dir.toString(), "main").files()).containsExactly("train.py");
    assertThat(Code.directory(write(dir, ".launchignore", "!/" + secret)).files()).contains(secret);
  }

  @Test
  void aLinkToWhatIsLeftOutIsLeftOut() throws IOException {
    write(dir, ".env", "", ".gitignore", "data/\n/lib/b", "data/a", "", "lib/a", "", "lib/b", "");
    for (String link : new String[] {"settings=.env", "sample=data/a", "all=data", "alias=lib"}) {
      Files.createSymbolicLink(
          dir.resolve(link.split("=", -1)[0]), Path.of(link.split("=", -1)[1]));
    }

    Code code = Code.directory(dir);

    assertThat(code.files()).containsExactly(".gitignore", "alias/a", "lib/a");
    assertThat(code.leftOut())
        .containsEntry("settings", "a link to .env, which is left out")
        .containsKeys("sample", "all/", "alias/b");
  }

  @ParameterizedTest
  @ValueSource(strings = {".gitignore", ".launchignore"})
  void anIgnoreFileThatIsNotUtf8IsRefused(String name) throws IOException {
    Files.writeString(write(dir, "clés", "").resolve(name), "clés", ISO_8859_1);

    assertThatThrownBy(() -> Code.directory(dir)).hasMessageContaining(name + " is not UTF-8");
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Other systems refuse such a name")
  void aNameThatIsNotUtf8IsRefusedUnlessItIsLeftOut() throws IOException {
    for (String name : List.of("caf%E9.txt", "caf%E8.txt")) {
      Files.createFile(Path.of(URI.create(dir.toUri() + name)));
    }

    assertThatThrownBy(() -> Code.directory(dir))
        .hasMessageMatching(".*caf%E.\\.txt is not UTF-8.*");
    assertThat(Code.directory(write(dir, ".gitignore", "*.txt")).files()).hasSize(1);
  }

  @Test
  void aCheckpointThatTheHeapCannotHoldIsRefusedByName() throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(dir.resolve("last.ckpt").toFile(), "rw")) {
      file.setLength(100_000_000);
    }

    assertThat(Jvms.runCapped(CodeTest.Capped.class, 128, 20, dir.toString()))
        .contains("this JVM's heap", "last.ckpt");
    assertThat(Jvms.runCapped(CodeTest.Capped.class, 512, 20, dir.toString()))
        .contains("100000000 bytes");
  }
}
