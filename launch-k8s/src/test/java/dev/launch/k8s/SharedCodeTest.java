package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static dev.launch.support.Folders.write;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Code is stored once in a namespace, for as long as any run has it. */
class SharedCodeTest extends ClusterFixture {
  @TempDir Path dir;

  private List<JsonObject> stored() {
    return list("v1", "ConfigMap").stream()
        .filter(map -> Json.text(map, "metadata.name").startsWith("launch-code-"))
        .toList();
  }

  private long parts() {
    return stored().stream().filter(map -> map.has("binaryData")).count();
  }

  private byte[] writeRandom(String name, int size) throws IOException {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    Files.write(dir.resolve(name), bytes);
    return bytes;
  }

  @Test
  void codeUpToTheLimitStartsWithNoJvmAndMoreIsRefusedByItsLargestParts() throws Exception {
    for (int index = 0; index < 9999; index++) {
      write(dir, "data/" + index, "%2000d".formatted(index));
    }
    byte[] weights = writeRandom("weights", 16_400_000);
    RunSpec spec =
        gated("cat data/* | wc -c; sha256sum weights")
            .id("large")
            .code(Code.directory(dir))
            .build();
    try (Runner first = runner()) {
      first.submit(spec);
    }
    release();

    SubmittedRun run = runner().attach("large").orElseThrow();
    assertEnds(run, RunState.FINISHED, null);
    assertThat(texts(run.logs())).containsExactly("19998000", Hashes.of(weights) + "  weights");
    run.delete();
    assertRefused(write(dir, "data/one-more", ""), "data/");
    Files.delete(dir.resolve("data/one-more"));
    writeRandom("weights", 17_000_000);
    assertRefused(dir, "largest file is weights");
  }

  private void assertRefused(Path folder, String part) {
    RunSpec spec = script("true").code(Code.directory(folder)).build();
    assertThat(refusal(LaunchException.Reason.INVALID, () -> runner().submit(spec)))
        .hasMessageContainingAll("16 MiB compressed", part, "ImageBuilder");
  }

  @Test
  void manyRunsShareOneCopyWhichGoesWithTheLast() throws Exception {
    Code code = Code.directory(write(dir, "a", "shared"));
    Runner runner = runner();
    List<SubmittedRun> runs =
        IntStream.range(0, 80)
            .parallel()
            .mapToObj(
                n ->
                    runner.submit(
                        suspended().command("cat", "a", "n").code(code).file("n", " " + n).build()))
            .toList();

    assertThat(parts()).isOne();
    assertThat(stored())
        .allSatisfy(
            map ->
                assertThat(Json.objects(map, "metadata.ownerReferences"))
                    .filteredOn(owner -> Json.text(owner, "kind").equals("Job"))
                    .hasSizeLessThan(80));
    runs.subList(0, 79).forEach(SubmittedRun::delete);
    eventually(() -> assertThat(stored()).hasSizeLessThanOrEqualTo(3));
    SubmittedRun last = runs.get(79);
    last.resume();
    assertEnds(last, RunState.FINISHED, null);
    assertThat(texts(last.logs())).containsExactly("shared 79");
    last.delete();
    eventually(() -> assertThat(stored()).isEmpty());
  }

  @Test
  void aRunThatFollowsTheLastOneAtOnceKeepsItsCode() throws Exception {
    RunSpec spec =
        suspended().command("cat", "a").code(Code.directory(write(dir, "a", "here"))).build();
    Runner runner = runner();
    SubmittedRun run = runner.submit(spec);
    for (int round = 0; round < 10; round++) {
      run.delete();
      run = runner.submit(spec);
    }

    run.resume();
    assertEnds(run, RunState.FINISHED, null);
  }

  @Test
  void aSubmitThatBrokeOffIsCompletedByTheNext() throws Exception {
    writeRandom("weights", 1_500_000);
    RunSpec spec = script("test -s weights").id("broken").code(Code.directory(dir)).build();
    FaultProxy proxy = proxy();
    proxy.inject(request -> request.target().contains("part-01"), Fault.status(503, "down"));
    refusal(LaunchException.Reason.UNAVAILABLE, () -> runner(proxy).submit(spec));
    assertThat(parts()).isOne();

    assertEnds(runner().submit(spec), RunState.FINISHED, null);
  }

  @Test
  void withoutTheRightToPatchEachRunHasItsOwnCopy() throws Exception {
    JsonObject role = documentedRole();
    Json.ensureArray(role, "rules")
        .asList()
        .removeIf(rule -> Json.texts(rule, "resources").equals(List.of("configmaps")));
    Runner runner = closing(KubernetesRunner.builder().kubeconfig(kubeconfigWith(role)).build());
    RunSpec spec =
        suspended().command("cat", "a").code(Code.directory(write(dir, "a", ""))).build();
    SubmittedRun first = runner.submit(spec);
    SubmittedRun second = runner.submit(spec);

    assertThat(parts()).isEqualTo(2);
    first.delete();
    eventually(() -> assertThat(parts()).isOne());
    second.resume();
    assertEnds(second, RunState.FINISHED, null);
  }
}
