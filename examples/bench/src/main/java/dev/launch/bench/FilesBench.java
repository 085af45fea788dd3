package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.launch.RunFiles;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.support.Jvms;
import dev.launch.support.Programs;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Downloads in a JVM with 64 MB of heap, beside {@code kubectl cp} from a pod that runs already.
 */
final class FilesBench {
  private static final int ROUNDS = 5;
  private static final String SCRIPT =
      """
      mkdir large small; dd if=/dev/urandom of=large/model bs=1000000 count=1000 2>/dev/null
      for n in $(seq 10000); do printf %2000s $n >small/$n; done
      echo ready; sleep 3600
      """;
  private static final RunSpec SPEC =
      RunSpec.builder()
          .id("files")
          .image("busybox:1.36")
          .command("sh", "-c", "cd /out; " + SCRIPT)
          .outputFolder("/out")
          .build();

  private FilesBench() {}

  static void measure(Bench bench) throws IOException {
    try (TestCluster cluster = TestCluster.start();
        TestNamespace namespace = cluster.createNamespace("files");
        Runner runner = namespace.runner().filesClaim("files").build()) {
      namespace.createClaim("files");
      SubmittedRun run = runner.submit(SPEC);
      try (Stream<?> lines = run.followLogs()) {
        var unused = lines.findFirst().orElseThrow();
      }
      String pod = namespace.name() + "/" + run.status().pods().get(0).name();
      compare(bench, "1 GB", namespace, pod, "large", 1_000_000_000);
      compare(bench, "10,000 files", namespace, pod, "small", 20_000_000);
      run.cancel();
      run.files().delete();
    }
  }

  /** Launch and kubectl take turns. The first of Launch's downloads is also its JVM's first. */
  private static void compare(
      Bench bench, String what, TestNamespace namespace, String pod, String folder, long bytes)
      throws IOException {
    Path target = Files.createTempDirectory("bench-files");
    Process jvm =
        Jvms.of(
                FilesBench.class,
                List.of("-Xmx64m"),
                namespace.cluster().kubeconfig().toString(),
                namespace.name(),
                folder,
                target.toString())
            .start();
    double[] ours = new double[ROUNDS + 1];
    double[] transfers = new double[ROUNDS + 1];
    double[] kubectls = new double[ROUNDS + 1];
    try (PrintStream requests = new PrintStream(jvm.getOutputStream(), true, UTF_8)) {
      for (int round = 0; round <= ROUNDS; round++) {
        requests.println();
        String[] seconds = requireNonNull(jvm.inputReader(UTF_8).readLine()).split(" ", -1);
        ours[round] = Double.parseDouble(seconds[0]);
        transfers[round] = Double.parseDouble(seconds[1]);
        checkAndRemove(target, bytes);
        long began = System.nanoTime();
        namespace
            .cluster()
            .kubectl(
                "cp",
                "--container=main",
                "--retries=3",
                pod + ":/out/" + folder,
                target.toString());
        kubectls[round] = (System.nanoTime() - began) / 1e9;
        checkAndRemove(target, bytes);
      }
    }
    Map.of(
            what + ", a JVM's first call (s)",
            ours[0],
            what + ", a later call (s)",
            median(ours),
            what + ", once its pod runs (s)",
            median(transfers))
        .forEach(
            (measure, seconds) -> {
              bench.report(measure, "launch", seconds);
              bench.report(measure, "kubectl cp", median(kubectls));
            });
  }

  private static void checkAndRemove(Path target, long bytes) throws IOException {
    try (Stream<Path> files = Files.walk(target)) {
      long found =
          files.filter(Files::isRegularFile).mapToLong(file -> file.toFile().length()).sum();
      if (found != bytes) {
        throw new IllegalStateException(found + " bytes came, not " + bytes);
      }
    }
    Programs.run(new ProcessBuilder("rm", "-rf", target.toString()));
  }

  private static double median(double[] times) {
    return Arrays.stream(times).skip(1).sorted().toArray()[ROUNDS / 2];
  }

  /** For each line of input, prints the seconds of a call, and those from its first progress. */
  public static void main(String[] args) throws IOException {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (Runner runner =
        KubernetesRunner.builder()
            .kubeconfig(Path.of(args[0]))
            .namespace(args[1])
            .filesClaim("files")
            .build()) {
      RunFiles files = runner.files(SPEC);
      while (requests.readLine() != null) {
        AtomicLong firstReport = new AtomicLong();
        long began = System.nanoTime();
        files.download(
            args[2],
            Path.of(args[3]),
            (done, total) -> firstReport.compareAndSet(0, System.nanoTime()));
        long ended = System.nanoTime();
        System.out.println((ended - began) / 1e9 + " " + (ended - firstReport.get()) / 1e9);
      }
    }
  }
}
