package dev.launch.k8s.contract;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.local.ContainerRunner;
import dev.launch.support.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.SAME_THREAD)
class ContainerContractTest extends BuiltInRunnerContract {
  private static Path dir;
  private static List<String> podman;

  /** Where no Docker runs, Debian's podman gets a store of its own and the test cluster's image. */
  @BeforeAll
  static void prepareEngine() throws IOException {
    if (Programs.dockerRuns()) {
      return;
    }
    dir = Files.createTempDirectory("podman");
    Path root = Programs.fetch("podman");
    Files.writeString(
        dir.resolve("containers.conf"),
        """
        [containers]
        netns = "none"
        default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
        [engine]
        events_logger = "none"
        conmon_path = ["ROOT/usr/bin/conmon"]
        """
            .replace("ROOT", root.toString()));
    Path policy =
        Files.writeString(
            dir.resolve("policy.json"), "{\"default\": [{\"type\": \"insecureAcceptAnything\"}]}");
    podman =
        List.of(
            "CONTAINERS_CONF=" + dir + "/containers.conf",
            "LD_LIBRARY_PATH="
                + root
                + "/usr/lib/x86_64-linux-gnu:"
                + root
                + "/usr/lib/aarch64-linux-gnu",
            root + "/usr/bin/podman",
            "--root=" + dir + "/store",
            "--runroot=" + dir + "/run",
            "--tmpdir=" + dir + "/tmp",
            "--storage-driver=vfs",
            "--runtime=" + root + "/usr/sbin/runc",
            "--cgroup-manager=cgroupfs");
    String image =
        Programs.run(
            new ProcessBuilder(
                "env",
                "CLUSTER_DIR=" + dir,
                "bash",
                "src/main/resources/dev/launch/k8s/testing/local-cluster",
                "image"));
    Programs.run(
        new ProcessBuilder(
            Stream.of(
                    List.of("env"),
                    podman,
                    List.of("load", "--quiet", "--signature-policy=" + policy, "--input=" + image))
                .flatMap(List::stream)
                .toList()));
  }

  @AfterAll
  static void removeStore() {
    if (dir != null) {
      Programs.run(new ProcessBuilder("rm", "-rf", dir.toString()));
    }
  }

  @Override
  protected Runner newRunner() {
    return (podman == null
            ? ContainerRunner.docker()
            : ContainerRunner.podman().command("env", podman.toArray(String[]::new)))
        .build();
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

    assertThat(engine("inspect", "--format={{.State.Running}}", run.status().pods().get(0).name()))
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
    engine("kill", "--signal=USR1", name);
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

  private static String engine(String... arguments) {
    return Programs.run(
        new ProcessBuilder(
            Stream.of(
                    podman == null ? List.of("docker") : List.of("env"),
                    podman == null ? List.<String>of() : podman,
                    List.of(arguments))
                .flatMap(List::stream)
                .toList()));
  }
}
