package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.stream.JsonReader;
import dev.launch.Cause;
import dev.launch.Code;
import dev.launch.Diagnosis;
import dev.launch.MetricPattern;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.logs.LogSettings;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.model.SecretRef;
import dev.launch.k8s.internal.model.Stall;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.render.FilesAccess;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What earlier releases left in a cluster. Never edit the fixtures. */
class StoredRunTest extends ClusterFixture {
  @Test
  void aRunOfTheFirstFormatOpensWhole() throws Exception {
    JsonObject job = create(Files.readString(Path.of("src/test/resources/run-format-1.yaml")));
    RunRef ref =
        RunRef.parse(
            "k8s:batch/v1:Job:%s:resnet-50-6c7e56d222c8:%s"
                .formatted(namespace.name(), Json.text(job, "metadata.uid")));
    RunSpec spec =
        RunSpec.builder()
            .id("Résnet/50")
            .image("i")
            .env("A", "b")
            .secretEnv("S", "any")
            .startTimeout(Duration.ofMinutes(1))
            .build();
    Runner runner = runner();

    SubmittedRun run = runner.attach(ref).orElseThrow();

    assertThat(runner.attach("Résnet/50")).containsSame(run);
    assertThat(runner.submit(spec)).isSameAs(run);
    assertThat(run.await(PATIENCE))
        .isEqualTo(
            RunStatus.builder(RunState.FAILED)
                .cause(Cause.OUT_OF_MEMORY)
                .exitCode(137)
                .message("boom")
                .logTail("tail")
                .warnings(List.of("careful"))
                .interruptions(2)
                .build());
  }

  @Test
  void aRunWithCodeNodesAndADiagnosisOpensWhole() throws Exception {
    JsonObject job = create(Files.readString(Path.of("src/test/resources/run-format-2.yaml")));
    RunSpec spec =
        RunSpec.builder()
            .id("two")
            .image("i")
            .nodes(2)
            .code(Code.fromJson("[{path: a, executable: true, base64: 'eA=='}]"))
            .stallTimeout(Duration.ofHours(1))
            .metricPattern(MetricPattern.of("(a) (b)"))
            .errorPattern(Cause.HARDWARE, "Xid")
            .build();

    assertThat(LogSettings.parse(Json.annotation(job, "launch.dev/log-settings")))
        .isEqualTo(LogSettings.of(spec));
    assertThat(runner().submit(spec).await(PATIENCE))
        .isEqualTo(
            RunStatus.builder(RunState.FAILED)
                .cause(Cause.STALLED)
                .diagnosis(
                    Diagnosis.builder(Cause.UNRESPONSIVE, "pod-1", "silent")
                        .node("node-7")
                        .rank(1)
                        .build())
                .build());
  }

  @Test
  void aRunWithFilesSharedCodeAndAStallOpensWhole() throws Exception {
    JsonObject job = create(Files.readString(Path.of("src/test/resources/run-format-3.yaml")));
    RunSpec spec =
        RunSpec.builder()
            .id("three")
            .image("i")
            .outputFolder("out")
            .envFromSecret("T", "hub", "token")
            .code(Code.fromJson("[{path: a, executable: true, base64: 'eA=='}]"))
            .build();
    JsonObject today = builder().filesClaim("files").render(spec).workload();
    Workload read =
        new KindCatalog(List.of())
            .reader(Kinds.DEFAULT)
            .read(new JsonReader(new StringReader(job.toString())));

    assertThat(List.of(LabelKeys.SPEC_HASH, LabelKeys.CODE))
        .allSatisfy(
            key -> assertThat(Json.annotation(today, key)).isEqualTo(Json.annotation(job, key)));
    assertThat(Json.label(today, LabelKeys.FILES)).isEqualTo(Json.label(job, LabelKeys.FILES));
    assertThat(FilesAccess.parse(read.files()))
        .isEqualTo(FilesAccess.parse(Json.annotation(today, LabelKeys.FILES)));
    assertThat(read.secrets()).containsExactly(new SecretRef("hub", "token", false));
    assertThat(read.stall()).isEqualTo(new Stall(1798613568945L, "No output for 1 h"));
    assertThat(
            runner()
                .attach("three")
                .orElseThrow()
                .await(PATIENCE)
                .diagnosis()
                .orElseThrow()
                .location())
        .contains("/app/a, line 27");
  }
}
