package com.example.orchestrator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.launch.LogLine;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.status.WorkloadKind;
import dev.launch.k8s.testing.KubernetesExtension;
import dev.launch.k8s.testing.TestNamespace;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(KubernetesExtension.class)
@Timeout(180)
class OrchestratorTest {
  private static final String IMAGE = "busybox:1.36";
  private static final String SUCCEEDED =
      """
      {"conditions": [{"type": "Succeeded", "status": "True"}]}
      """;

  @TempDir Path stateFolder;

  @Test
  void logsCarryOnAfterARestart(TestNamespace namespace) throws Exception {
    List<String> seen = new ArrayList<>();
    Consumer<LogLine> crashOnSecondLine =
        line -> {
          if (!seen.isEmpty()) {
            throw new Crash();
          }
          seen.add(line.text());
        };
    try (Runner runner = namespace.runner().build()) {
      Orchestrator first = orchestrator(runner);
      SubmittedRun run =
          first.submitJob("train/1", IMAGE, "sh", "-c", "echo one; echo two; sleep 5; echo three");
      assertThrows(Crash.class, () -> first.follow(run, crashOnSecondLine));
    }

    try (Runner runner = namespace.runner().build()) {
      Orchestrator second = orchestrator(runner);
      List<SubmittedRun> recovered = second.recover();
      assertEquals(List.of("train/1"), recovered.stream().map(SubmittedRun::id).toList());
      RunStatus status = second.follow(recovered.get(0), line -> seen.add(line.text()));
      assertEquals(RunState.FINISHED, status.state(), status::toString);
    }
    assertEquals(List.of("one", "two", "three"), seen);
  }

  @Test
  void exportsRunCountsAndWatchHealth(TestNamespace namespace) throws Exception {
    MeterRegistry registry = new SimpleMeterRegistry();
    // The tests share a namespace, and an owner sees only its own runs.
    try (Runner runner = namespace.runner().owner("metrics").build()) {
      Orchestrator orchestrator = new Orchestrator(runner, stateFolder, registry);
      SubmittedRun good = orchestrator.submitJob("good", IMAGE, "true");
      SubmittedRun bad = orchestrator.submitJob("bad", IMAGE, "false");
      good.await();
      bad.await();
      runner.monitor().awaitSynced(Duration.ofMinutes(1));

      assertEquals(1, runs(registry, RunState.FINISHED));
      assertEquals(1, runs(registry, RunState.FAILED));
      assertEquals(0, runs(registry, RunState.RUNNING));
      assertEquals(1, registry.get("launch.watch.fresh").gauge().value());
      assertFalse(registry.find("launch.watch.counters").functionCounters().isEmpty());
    }
  }

  @Test
  void recoversAPyTorchJobAndSeesItFinish(TestNamespace namespace) throws Exception {
    namespace.installKind(WorkloadKind.PYTORCH_JOB);
    try (Runner runner = namespace.runner().build()) {
      orchestrator(runner).submitPyTorchJob("finetune", 2, IMAGE, "true");
    }

    try (Runner runner = namespace.runner().build()) {
      SubmittedRun run = orchestrator(runner).recover().get(0);
      assertFalse(run.status().state().isFinal());
      // No operator runs, so the test writes the status that one would.
      namespace.writeStatus(run, SUCCEEDED);
      RunStatus status = run.await();
      assertEquals(RunState.FINISHED, status.state(), status::toString);
    }
  }

  private Orchestrator orchestrator(Runner runner) throws IOException {
    return new Orchestrator(runner, stateFolder, new SimpleMeterRegistry());
  }

  private static double runs(MeterRegistry registry, RunState state) {
    return registry.get("launch.runs").tag("state", state.name()).gauge().value();
  }

  private static final class Crash extends RuntimeException {
    private static final long serialVersionUID = 1;
  }
}
