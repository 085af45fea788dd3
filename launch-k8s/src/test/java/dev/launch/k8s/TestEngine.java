package dev.launch.k8s;

import dev.launch.image.ImageBuilder;
import dev.launch.local.ContainerRunner;
import dev.launch.support.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A container engine that has busybox:1.36. */
public final class TestEngine implements AutoCloseable {
  private Path dir;
  private List<String> podman;

  /** Where no Docker runs, Debian's podman gets a store of its own and the test cluster's image. */
  public TestEngine() throws IOException {
    if (Programs.dockerRuns()) {
      if (run("images", "--quiet", "busybox:1.36").isEmpty()) {
        run("pull", "busybox:1.36");
      }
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
    // Podman reads its policy only from the user's home or from /etc.
    Path policy =
        Files.writeString(
            Files.createDirectories(dir.resolve(".config/containers")).resolve("policy.json"),
            "{\"default\": [{\"type\": \"insecureAcceptAnything\"}]}");
    podman =
        List.of(
            "HOME=" + dir,
            "BUILDAH_ISOLATION=oci",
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

  public String run(String... arguments) {
    return Programs.run(
        new ProcessBuilder(
            Stream.of(
                    podman == null ? List.of("docker") : List.of("env"),
                    podman == null ? List.<String>of() : podman,
                    List.of(arguments))
                .flatMap(List::stream)
                .toList()));
  }

  public ContainerRunner runner(Path filesFolder) {
    return (podman == null
            ? ContainerRunner.docker()
            : ContainerRunner.podman().command("env", podman.toArray(String[]::new)))
        .filesFolder(filesFolder)
        .build();
  }

  ImageBuilder.Builder images() {
    // This podman has no network plugins, and a build does not heed netns in containers.conf.
    String script =
        "case \"$*\" in *' build '*) exec env \"$@\" --network=none;; esac; exec env \"$@\"";
    return podman == null
        ? ImageBuilder.builder().docker("docker")
        : ImageBuilder.builder()
            .podman(
                "sh",
                Stream.concat(Stream.of("-c", script, "sh"), podman.stream())
                    .toArray(String[]::new));
  }

  @Override
  public void close() {
    if (dir != null) {
      Programs.run(new ProcessBuilder("rm", "-rf", dir.toString()));
    }
  }
}
