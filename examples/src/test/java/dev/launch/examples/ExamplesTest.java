package dev.launch.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.k8s.insight.Sampler;
import dev.launch.k8s.testing.KubernetesExtension;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.support.Jvms;
import dev.launch.support.TestPostgres;
import io.kubernetes.client.openapi.apis.BatchV1Api;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(KubernetesExtension.class)
class ExamplesTest {
  @TempDir Path dir;

  static String run(int exitCode, String... args) throws Exception {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    assertThat(Main.run(args, new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8)))
        .as(err.toString(UTF_8))
        .isEqualTo(exitCode);
    return (exitCode == 2 ? err : out).toString(UTF_8);
  }

  private static String run(TestNamespace namespace, int exitCode, String... args)
      throws Exception {
    return run(
        exitCode,
        Stream.concat(
                Stream.of(args),
                Stream.of(
                    "--kubeconfig=" + namespace.cluster().kubeconfig(),
                    "--namespace",
                    namespace.name()))
            .toArray(String[]::new));
  }

  @Test
  void theQuickStartEndsFinishedAndCanBeSampled(TestCluster cluster) throws Exception {
    try (TestNamespace namespace = cluster.createNamespace("quick");
        TestPostgres postgres = new TestPostgres()) {
      assertThat(run(namespace, 0, "--out", dir + "/model"))
          .contains("RUNNING", "epoch 3 of 3")
          .endsWith("FINISHED\n");
      assertThat(dir.resolve("model/weights.bin")).hasSize(12 << 20);
      String name =
          Sampler.builder()
              .kubeconfig(cluster.kubeconfig())
              .build()
              .sample(namespace.name())
              .runs()
              .stream()
              .filter(sampled -> sampled.name().startsWith("quick-start"))
              .findAny()
              .orElseThrow()
              .name();
      String url = postgres.newSchema();
      TestPostgres.execute(
          url,
          "CREATE TABLE workloads AS SELECT '"
              + namespace.name()
              + "' AS namespace, '"
              + name
              + "' AS name, timestamptz '2026-01-01 02:00+02' AS created_at");
      run(namespace, 0, "sample", "--out", dir.toString(), "--jdbc", url);

      assertThat(dir.resolve("sampled.json"))
          .content()
          .contains("\"backendJobCreatedTimestamp\": \"2026-01-01T00:00:00Z\"");
      assertThat(dir.resolve("report.html")).content(UTF_8).contains(name);
    }
  }

  @Test
  void submitExitsZeroOnlyOnFinished(TestNamespace namespace) throws Exception {
    Path failing =
        Files.writeString(
            dir.resolve("job.yaml"),
            Files.readString(Path.of("job.yaml")).replace("; done", "; done; exit 3"));

    assertThat(run(namespace, 0, "submit", "job.yaml")).contains("epoch 3");
    assertThat(
            JsonParser.parseString(run(namespace, 1, "submit", failing.toString(), "--json"))
                .getAsJsonObject()
                .get("exitCode")
                .getAsInt())
        .isEqualTo(3);
  }

  @Test
  void theSweepResumesAnEvictedTrialAndFindsTheBest(TestNamespace namespace) throws Exception {
    assertThat(run(namespace, 0, "sweep"))
        .contains("12 of 12 ended", "2 (resumed)", "Best: trial 8 {lr=0.03, layers=8}");
  }

  @Test
  void capacityListsTheNode(TestNamespace namespace) throws Exception {
    JsonObject node =
        JsonParser.parseString(run(namespace, 0, "capacity", "--json"))
            .getAsJsonArray()
            .get(0)
            .getAsJsonObject();
    assertThat(node.keySet()).containsExactly("name", "allocatable", "requested", "limits");
    assertThat(node.getAsJsonObject("allocatable").get("cpu").getAsDouble()).isPositive();
  }

  @Test
  void renderNeedsNoClusterAndMistakesAreNamed() throws Exception {
    assertThat(
            JsonParser.parseString(run(0, "render", "job.yaml"))
                .getAsJsonObject()
                .get("kind")
                .getAsString())
        .isEqualTo("Job");
    assertThat(run(2, "render", "absent.yaml")).contains("absent.yaml");
    assertThat(run(2, "render", "job.yaml", "--jsno")).contains("--jsno");
  }

  @Test
  void withNoClusterTheQuickStartSaysWhyAndRunsAsAProcess() throws Exception {
    ByteArrayOutputStream said = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(said, true, UTF_8);
    Supplier<TestCluster> none =
        () -> {
          throw new IllegalStateException("Install Docker");
        };

    assertThat(Main.run(new String[] {"--out", dir.toString()}, out, out, none)).isZero();
    assertThat(said.toString(UTF_8))
        .containsSubsequence(
            "Install Docker", "process runner", "epoch 3 of 3", "] 100% of 12.6 MB", "FINISHED");
    assertThat(Main.run(new String[] {"submit", "job.yaml"}, out, out, none)).isEqualTo(2);
  }

  @Test
  void submitRunsAFolder(TestNamespace namespace) throws Exception {
    Files.writeString(dir.resolve("train.sh"), "echo trained with $1 | tee output/model");

    assertThat(
            run(
                0,
                "submit",
                dir.toString(),
                "--kubeconfig=" + namespace.cluster().kubeconfig(),
                "--namespace=" + namespace.name(),
                "--output",
                "output",
                "--out",
                dir + "/model",
                "--",
                "sh",
                "train.sh",
                "--help"))
        .contains("trained with --help");
    assertThat(dir.resolve("model/model")).hasContent("trained with --help");
    assertThat(run(2, "submit", dir.toString())).contains("needs a command");
  }

  @Test
  void aSweepFileSurvivesARestartOfItsJvmAndWritesThePage(TestCluster cluster) throws Exception {
    try (TestNamespace namespace = cluster.createNamespace("sweep");
        TestPostgres postgres = new TestPostgres()) {
      String[] args = {
        "sweep",
        "sweep/sweep.yaml",
        "--jdbc",
        postgres.newSchema(),
        "--out",
        dir.toString(),
        "--kubeconfig=" + cluster.kubeconfig(),
        "--namespace",
        namespace.name()
      };
      Process first = Jvms.start(Main.class, args);
      try (BufferedReader said = first.inputReader(UTF_8)) {
        assertThat(said.lines().filter(line -> line.startsWith("Trial ")).limit(3)).hasSize(3);
        first.destroyForcibly().waitFor();
      } finally {
        first.destroyForcibly();
      }

      assertThat(run(0, args))
          .containsPattern("with [1-9]\\d* trials so far")
          .contains("PRUNED", "Best: trial");
      assertThat(Files.readAllLines(dir.resolve("sweep.csv")))
          .hasSize(17)
          .noneMatch(row -> row.contains("FAILED"));
      assertThat(dir.resolve("sweep.html"))
          .content(UTF_8)
          .contains("It has 16 trials", "class='line pruned'", "class='line best'");
      assertThat(
              new BatchV1Api(cluster.client())
                  .listNamespacedJob(namespace.name())
                  .labelSelector("sweep.launch.dev/id=sweep-sweep.yaml")
                  .execute()
                  .getItems())
          .hasSize(16);
    }
  }
}
