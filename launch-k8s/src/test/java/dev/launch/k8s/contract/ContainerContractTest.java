package dev.launch.k8s.contract;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.TestEngine;
import dev.launch.local.ContainerRunner;
import dev.launch.support.BuiltInRunnerContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.SAME_THREAD)
class ContainerContractTest extends BuiltInRunnerContract {

  private static TestEngine engine;

  @BeforeAll
  static void prepareEngine() throws IOException {
    engine = new TestEngine();
  }

  @AfterAll
  static void removeEngine() {
    engine.close();
  }

  @Override
  protected Runner newRunner() {
    return engine.runner(kept);
  }

  @Test
  void theMemoryLimitHoldsAndAMissingImageIsNamed() throws Exception {
    assertEnds(
        runner().submit(script("x=a; while :; do x=$x$x; done").memory("32Mi").cpu("500m").build()),
        RunState.FAILED,
        Cause.OUT_OF_MEMORY);
    assertEnds(
        runner()
            .submit(
                script("(x=a; while :; do x=$x$x; done) | cat; sleep 2").memory("32Mi").build()),
        RunState.FAILED,
        Cause.OUT_OF_MEMORY);
    assertEnds(
        runner().submit(script("true").image("localhost:1/team/train:v1").build()),
        RunState.FAILED,
        Cause.IMAGE_PULL);
  }

  @Test
  void secretsStayOffTheCommandLineAndGpusAreAskedFor() throws Exception {
    Path calls = Files.createTempFile("engine", ".txt");
    try (Runner recording =
        ContainerRunner.docker()
            .command("sh", "-c", "echo \"$* with $KEY\" >>" + calls, "docker")
            .build()) {
      assertEnds(
          recording.submit(script("true").secretEnv("KEY", "hunter2").gpus(2).build()),
          RunState.FINISHED,
          null);
      assertThat(Files.readString(calls))
          .containsOnlyOnce("hunter2")
          .contains("--env=KEY --gpus=2", " with hunter2", "rm --force --volumes");
    } finally {
      Files.delete(calls);
    }
  }

  @Test
  void aRunIsRunningOnlyOnceItsContainerCanTakeASignal() throws Exception {
    SubmittedRun run = running(script("sleep 600"));

    assertThat(
            engine.run("inspect", "--format={{.State.Running}}", run.status().pods().get(0).name()))
        .isEqualTo("true");
  }

  @Test
  void aBrokenAttachIsNotTakenForTheContainersEnd() throws Exception {
    SubmittedRun run =
        running(script("trap 'exit 7' USR1; echo ready; while :; do sleep 1 & wait; done"));
    String name = run.status().pods().get(0).name();
    eventually(() -> assertThat(run.logs()).hasSize(1));

    commandsWith("start --attach " + name).forEach(ProcessHandle::destroyForcibly);

    eventually(() -> assertThat(commandsWith("--sig-proxy=false " + name)).isNotEmpty());
    engine.run("kill", "--signal=USR1", name);
    RunStatus status = assertEnds(run, RunState.FAILED, Cause.EXIT_CODE);
    assertThat(status.exitCode()).hasValue(7);
    assertThat(status.warnings()).singleElement().asString().contains("may be missing");
  }

  private static List<ProcessHandle> commandsWith(String words) {
    return ProcessHandle.current()
        .children()
        .filter(child -> child.info().commandLine().orElse("").endsWith(words))
        .toList();
  }

  @Test
  void aSingleFileHidesNothingBesideIt() {
    assertThat(
            runner()
                .submit(script("cat /bin/a,b").file("/bin/a,b", "text").build())
                .followLogs()
                .map(LogLine::text))
        .containsExactly("text");
  }
}
