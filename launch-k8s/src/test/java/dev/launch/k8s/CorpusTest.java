package dev.launch.k8s;

import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.render.ManifestParser;
import dev.launch.k8s.status.WorkloadKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("swaps CRDs")
@Execution(ExecutionMode.SAME_THREAD)
class CorpusTest extends CustomKindFixture {
  private static final String ADDED =
      "wait-for-master|launch-shm|PYTHONUNBUFFERED|PYTHONFAULTHANDLER|TORCH_ELASTIC_SHUTDOWN_TIMEOUT|PET_NPROC_PER_NODE";

  private static final Map<String, String> CRDS =
      Map.of(
          "appwrapper",
          "appwrapper-appwrappers",
          "argo-workflow",
          "argo-workflows",
          "jobset",
          "jobset-jobsets",
          "mpijob-v1",
          "training-operator-mpijobs",
          "mpijob-v2beta1",
          "mpi-operator-mpijobs",
          "rayjob",
          "kuberay-rayjobs",
          "sparkapplication",
          "spark-operator-sparkapplications",
          "trainjob",
          "trainer-trainjobs",
          "volcano-job",
          "volcano-jobs");

  @Test
  void everyExampleIsAcceptedUnderItsRealCrd() throws Exception {
    Corpus.assumePresent();
    List<Path> examples;
    try (Stream<Path> files = Files.walk(Corpus.ROOT.resolve("manifests"))) {
      examples =
          files
              .filter(Files::isRegularFile)
              .filter(file -> !file.toString().matches(".*(kai-podgroup|host-maintenance).*"))
              .sorted()
              .toList();
    }
    // The two versions of MPIJob share a CRD's name, so the second has a round of its own.
    Map<Boolean, List<Path>> rounds =
        examples.stream()
            .collect(partitioningBy(example -> example.getParent().endsWith("mpijob-v2beta1")));

    assertThat(examples).hasSizeGreaterThan(35);
    assertThat(refusals(rounds.get(false))).isEmpty();
    assertThat(refusals(rounds.get(true))).isEmpty();
  }

  private static Stream<String> crdsOf(Path example) {
    String folder = example.getParent().getFileName().toString();
    return (folder.equals("kueue") ? Stream.of("jobset", "pytorchjob") : Stream.of(folder))
        .filter(kind -> !kind.equals("job"))
        .map(kind -> CRDS.getOrDefault(kind, "training-operator-" + kind + "s"));
  }

  private List<String> refusals(List<Path> examples) throws IOException {
    // All are installed first, as the API server delays each create by 2 s while its CRD is new.
    examples.stream().flatMap(CorpusTest::crdsOf).distinct().forEach(this::installReal);
    KubernetesRunner runner = runner();
    List<String> refused = new ArrayList<>();
    for (Path example : examples) {
      String manifest = Files.readString(example);
      try {
        RenderedRun rendered =
            runner.dryRun(RunSpec.builder().manifest(manifest).namespace(namespace.name()).build());
        JsonObject original =
            ManifestParser.parse(manifest).stream()
                .filter(one -> one.get("kind").equals(rendered.workload().get("kind")))
                .findAny()
                .orElseThrow();
        assertOnlyDocumentedChanges("", original.get("spec"), rendered.workload().get("spec"));
      } catch (LaunchException e) {
        refused.add(example.getFileName() + ": " + e.getMessage());
      }
    }
    return refused;
  }

  private static void assertOnlyDocumentedChanges(
      String path, JsonElement before, JsonElement after) {
    if (after instanceof JsonObject object
        && (before == null || before.isJsonNull() || before.isJsonObject())
        && !path.endsWith("podFailurePolicy")) {
      JsonObject old = Json.object(before, "");
      assertThat(object.keySet()).containsAll(old.keySet());
      object
          .asMap()
          .forEach(
              (key, value) -> assertOnlyDocumentedChanges(path + "." + key, old.get(key), value));
    } else if (after instanceof JsonArray array
        && (before instanceof JsonArray || path.matches(".*\\.(env|volumes|volumeMounts)"))) {
      JsonArray old = before instanceof JsonArray own ? own : new JsonArray();
      array
          .asList()
          .removeIf(added -> Json.text(added, "name").matches(ADDED) && !old.contains(added));
      assertThat(array.size()).isEqualTo(old.size());
      IntStream.range(0, old.size())
          .forEach(index -> assertOnlyDocumentedChanges(path, old.get(index), array.get(index)));
    } else if (before == null) {
      assertThat(path)
          .matches(
              ".*(launch.dev/.*|default-container|terminationMessagePolicy|backoffLimit|restartPolicy|ttlSecondsAfterFinished|podFailurePolicy|cleanPodPolicy|shutdownAfterJobFinishes|maxRetry|initContainers)");
    } else {
      assertThat(after).as(path).isEqualTo(before);
    }
  }

  /** Runs alone, since its CRD replaces the one of v2beta1, which {@link KindsTest} uses. */
  @Test
  void theOlderMpiJobRuns() throws Exception {
    KindsTest.playThroughMpiJob(this, WorkloadKind.MPI_JOB_V1);
  }
}
