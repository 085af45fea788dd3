package dev.launch.k8s.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.Runner;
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
          .contains("--env=KEY --gpus=2", " with hunter2");
    } finally {
      Files.delete(calls);
    }
  }
}
