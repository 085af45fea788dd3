package dev.launch.k8s.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import dev.launch.LogLine;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.ClusterFixture;
import dev.launch.k8s.internal.json.Json;
import dev.launch.support.TrainingFault;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Causes each fault in real PyTorch, and rewrites the logs that {@link ReplayedFaultsTest} replays.
 */
@EnabledIfSystemProperty(named = "launch.pytorchImage", matches = ".+")
@Execution(ExecutionMode.SAME_THREAD)
class RealPyTorchTest extends ClusterFixture {
  private static RunSpec.Builder torchrun(TrainingFault fault) throws IOException {
    return RunSpec.builder()
        .image(System.getProperty("launch.pytorchImage"))
        .nodes(fault.nodes())
        .processesPerNode(fault.processes())
        .file("/app/train.py", Files.readString(TrainingFault.FOLDER.resolve("train.py")))
        .command("torchrun", "/app/train.py", fault.name(), "" + fault.rank())
        .memory(fault.processes() * 900 + "Mi");
  }

  @ParameterizedTest
  @MethodSource("dev.launch.support.TrainingFault#all")
  void theGuiltyRankIsNamed(TrainingFault fault) throws Exception {
    SubmittedRun run = runner().submit(torchrun(fault).build());
    List<LogLine> lines = run.followLogs().toList();
    for (int node = 0; node < fault.nodes(); node++) {
      String pod = nameOf(run) + "-" + node + "-";
      JsonObject exit =
          pods().stream()
              .filter(
                  one ->
                      Json.text(one, "metadata.name").startsWith(pod)
                          && !Json.has(one, "metadata.deletionTimestamp"))
              .map(
                  one ->
                      Json.object(
                          Json.objects(one, "status.containerStatuses").get(0), "state.terminated"))
              .findAny()
              .orElse(null);
      String ending =
          exit == null
              ? "wait"
              : (Json.text(exit, "reason").equals("OOMKilled") ? "tail /dev/zero; " : "")
                  + "exit "
                  + Json.number(exit, "exitCode", 0);
      Files.write(
          fault.log(node),
          Stream.concat(
                  lines.stream().filter(line -> line.pod().startsWith(pod)).map(LogLine::text),
                  Stream.of(ending))
              .toList());
    }
    assertThat(run.await()).matches(ended -> fault.isNamedIn(ended, nameOf(run)));
  }

  @Test
  void theOthersWaitForARankZeroThatIsMinutesLate() throws Exception {
    Runner runner = runner();
    SubmittedRun run =
        runner.submit(
            torchrun(new TrainingFault("none", 2, 1, -1, null, ""))
                .command(
                    "sh",
                    "-c",
                    "[ $NODE_RANK = 1 ] || python -c 'import time; time.sleep(150)'; exec torchrun /app/train.py none -1")
                .build());
    // Without its Service, rank 0 has no name either, as when it has no node yet.
    JsonObject service = list("v1", "Service").get(0);
    delete(path("v1", "Service", nameOf(run)));
    assertThatThrownBy(() -> run.await(Duration.ofMinutes(2))).isInstanceOf(TimeoutException.class);
    service.addProperty("apiVersion", "v1");
    service.addProperty("kind", "Service");
    create(Json.set(service, "metadata", Json.of("name", nameOf(run))));

    assertThat(run.await().state()).as(run.status().toString()).isEqualTo(RunState.FINISHED);
  }
}
