package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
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
}
