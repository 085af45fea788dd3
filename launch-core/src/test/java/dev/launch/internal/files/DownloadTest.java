package dev.launch.internal.files;

import static dev.launch.support.Folders.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.LaunchException;
import dev.launch.RunFiles;
import dev.launch.internal.os.FilePaths;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DownloadTest {
  @TempDir Path dir;
  private Path kept;
  private Path target;
  private StoredFiles files;
  private final List<Long> offsets = new ArrayList<>();

  @BeforeEach
  void makeFolder() throws IOException {
    LocalFolders folders = new LocalFolders(dir.resolve("kept"));
    kept = Files.createDirectories(folders.folderOf("run"));
    target = dir.resolve("home/model");
    files = (StoredFiles) folders.files("run", "/app/output");
  }

  private interface Wire {
    void carry(byte[] bytes, OutputStream out) throws IOException;
  }

  /** Returns the folder behind a connection that may change its listing and its bytes. */
  private RunFiles behind(UnaryOperator<FileSource.Listing> listings, Wire wire) {
    FileSource real = files.sources().get();
    return new StoredFiles(
        "run",
        "/app/output",
        () ->
            new FileSource() {
              @Override
              public Listing list() throws IOException {
                return listings.apply(real.list());
              }

              @Override
              public String copy(List<File> batch, long offset, OutputStream out)
                  throws IOException {
                offsets.add(offset);
                ByteArrayOutputStream all = new ByteArrayOutputStream();
                String checksum = real.copy(batch, offset, all);
                wire.carry(all.toByteArray(), out);
                return checksum;
              }

              @Override
              public void deleteAll() {}

              @Override
              public void close() {}
            });
  }

  private byte[] writeRandom(String name, int size) throws IOException {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    Files.write(kept.resolve(name), bytes);
    return bytes;
  }

  @Test
  void allOrAFileOrASubfolderComesWithItsModes() throws IOException {
    write(kept, "run.sh", "#!/bin/sh", "a/b/模型 1", "x", "a/empty", "", "a-b", "y");
    write(target, "mine", "", "a-b", "old");

    files.download(target);
    files.download("./a/", dir.resolve("sub"));
    files.download("a/b/模型 1", dir.resolve("one"));

    assertThat(files.list())
        .map(RunFiles.Entry::path)
        .containsExactly("a-b", "a/b/模型 1", "a/empty", "run.sh");
    assertThat(target.toFile().list()).containsOnly("mine", "a", "a-b", "run.sh");
    assertThat(target.resolve("a-b")).hasContent("y");
    assertThat(target.resolve("run.sh")).isExecutable();
    assertThat(dir.resolve("sub").toFile().list()).containsOnly("b", "empty");
    assertThat(dir.resolve("one/模型 1")).hasContent("x");
    assertThatThrownBy(() -> files.download("absent", dir.resolve("none")))
        .hasFieldOrPropertyWithValue("reason", LaunchException.Reason.NOT_FOUND);
    assertThat(dir.resolve("none")).doesNotExist();
  }

  @Test
  void aConnectionThatKeepsBreakingLosesNoByteAndSendsNoneTwice() throws IOException {
    byte[] model = writeRandom("model", 9_000_000);
    byte[] small = writeRandom("small", 700_000);
    write(kept, "config", "{}");
    AtomicInteger sent = new AtomicInteger();
    List<Long> progress = new ArrayList<>();

    behind(
            same -> same,
            (bytes, out) -> {
              int count = Math.min(bytes.length, 400_000);
              out.write(bytes, 0, count);
              sent.addAndGet(count);
              if (count < bytes.length) {
                assertThat(target.toFile().list()).containsExactly(".launch-download");
                throw new IOException("cut");
              }
            })
        .download(target, (done, total) -> progress.add(total - done));

    assertThat(sent).hasValue(9_700_002);
    assertThat(target.resolve("model")).hasBinaryContent(model);
    assertThat(target.resolve("small")).hasBinaryContent(small);
    assertThat(progress)
        .isSortedAccordingTo(Comparator.reverseOrder())
        .startsWith(9_700_002L)
        .endsWith(0L);
  }

  @Test
  void aLaterCallGoesOnWhereOneWasStopped() throws IOException {
    byte[] model = writeRandom("model", 1_000_000);
    assertThatThrownBy(
            () ->
                files.download(
                    target,
                    (done, total) -> {
                      if (done > 0) {
                        throw new CancellationException();
                      }
                    }))
        .isInstanceOf(CancellationException.class);
    assertThat(target.resolve("model")).doesNotExist();

    behind(same -> same, (bytes, out) -> out.write(bytes)).download(target);

    assertThat(offsets).containsExactly(65_536L);
    assertThat(target.resolve("model")).hasBinaryContent(model);
  }

  @Test
  void wrongOrMissingBytesAreFetchedAgainAndNeverLookWhole() throws IOException {
    write(kept, "model", "weights");
    behind(
            same -> same,
            (bytes, out) ->
                out.write(
                    switch (offsets.size()) {
                      case 1 -> "weighty".getBytes(UTF_8);
                      case 2 -> "wei".getBytes(UTF_8);
                      default -> bytes;
                    }))
        .download(target);
    assertThat(target.resolve("model")).hasContent("weights");

    assertThatThrownBy(
            () -> behind(same -> same, (bytes, out) -> out.write(new byte[7])).download(target))
        .hasMessageContainingAll("model", "checksum");
    assertThat(target.resolve("model")).hasContent("weights");
  }

  @Test
  void aCheckpointThatIsReplacedMeanwhileComesWholeAndOfOneAge() throws IOException {
    String large = "1".repeat(9_000_000);
    write(kept, "a/shard-1", large, "old/model", large, "old/optimizer", large, "z/shard-2", large);

    behind(
            same -> same,
            (bytes, out) -> {
              out.write(bytes);
              if (offsets.size() == 2) {
                FilePaths.deleteTree(kept.resolve("old"));
                write(kept, "a/shard-1", "2", "z/shard-2", "2", "new/model", "2");
              }
            })
        .download(target);

    assertThat(target.toFile().list()).containsOnly("a", "new", "z");
    assertThat(List.of("a/shard-1", "z/shard-2", "new/model"))
        .allSatisfy(path -> assertThat(target.resolve(path)).hasContent("2"));
  }

  @Test
  void aFileThatIsStillWrittenSaysSoAndReplacesNoWholeOne() throws IOException {
    write(kept, "config", "{}", "model", "");
    write(target, "model", "whole");

    behind(
            same -> same,
            (bytes, out) -> {
              out.write(bytes);
              int count = offsets.size();
              write(kept, "model", "x".repeat(count), "sample-" + count, "");
            })
        .download(target);

    assertThat(target.resolve("config")).hasContent("{}");
    assertThat(target.resolve("model")).hasContent("whole");
    assertThat(target.resolve("model.partial")).content().startsWith("x");
  }

  @Test
  void aLinkBecomesWhatItLeadsToUnlessItLeavesTheFolder() throws IOException {
    write(kept, "step-5/model", "five");
    write(dir, "secret", "");
    for (Map.Entry<String, String> link :
        Map.of(
                "latest", "step-5",
                "best", "/app/output/latest/model",
                "step-5/same", "../best",
                "loop", "loop",
                "out", "../../secret",
                "etc", "/etc")
            .entrySet()) {
      Files.createSymbolicLink(kept.resolve(link.getKey()), Path.of(link.getValue()));
    }

    files.download(target);

    assertThat(files.list())
        .map(RunFiles.Entry::path)
        .containsExactly("best", "latest/model", "latest/same", "step-5/model", "step-5/same")
        .allSatisfy(path -> assertThat(target.resolve(path)).hasContent("five"));
    files.delete();
    assertThat(kept).isEmptyDirectory();
    assertThat(dir.resolve("secret")).exists();
  }

  @ParameterizedTest
  @ValueSource(strings = {"../escaped", "a/../../escaped", "link/escaped", ".launch-download/x"})
  void nothingIsWrittenOutsideTheTarget(String name) throws IOException {
    Files.createSymbolicLink(Files.createDirectories(target).resolve("link"), dir.resolve("home"));
    FileSource.Listing listing =
        new FileSource.Listing(List.of(new FileSource.File(name, 0, 0, false)), Map.of());

    assertThatThrownBy(() -> behind(real -> listing, (bytes, out) -> {}).download(target))
        .isInstanceOf(LaunchException.class)
        .hasMessageContaining(name);
    assertThat(dir.resolve("home").toFile().list()).containsExactly("model");
    assertThat(offsets).isEmpty();
  }

  @Test
  void twoDownloadsNeverShareATarget() throws IOException {
    write(kept, "model", "weights");

    files.download(
        target,
        (done, total) ->
            assertThatThrownBy(() -> files.download(target)).hasMessageContaining("under way"));

    assertThat(target.resolve("model")).hasContent("weights");
  }

  /** Files that a release left on a claim are found again by exactly these names. */
  @Test
  void anIdIsOnePlainNameThatNeverChanges() {
    assertThat(RunFolders.name("default", "Bert/2026-12-25"))
        .isEqualTo("bert-2026-12-25-798aa68b8a879c11def8701c");
    assertThat(
            List.of(
                "..", "../a", "/", "a", "A", "a/", "a\0", "日本語", "-".repeat(99), "x".repeat(4096)))
        .map(id -> RunFolders.name("default", id))
        .doesNotHaveDuplicates()
        .allMatch(name -> name.matches("[a-z0-9][-a-z0-9]{23,90}"));
    assertThat(RunFolders.name("other", "a")).isNotEqualTo(RunFolders.name("default", "a"));
  }
}
