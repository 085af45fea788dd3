package dev.launch.bench;

import dev.launch.Code;
import dev.launch.image.ImageBuilder;
import dev.launch.support.Folders;
import dev.launch.support.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * The time from an edit to a pushed image, beside Docker's. It needs Docker, and the registry in
 * {@code BENCH_REGISTRY}, which must take plain HTTP with no login.
 */
final class ImageBench {
  private static final int ROUNDS = 7;

  private ImageBench() {}

  static void measure(Bench bench) throws IOException {
    String registry = System.getenv("BENCH_REGISTRY");
    if (registry == null) {
      throw new IllegalStateException(
          "Set BENCH_REGISTRY to a registry's host:port, such as localhost:5000");
    }
    Path folder = Files.createTempDirectory("bench-code");
    String base = pushBase(registry, folder.resolve("base"));
    Path code =
        Folders.write(
            folder.resolve("code"), "Dockerfile", "FROM " + base + "\nWORKDIR /app\nCOPY . /app");
    Random random = new Random(1);
    for (int file = 0; file < 200; file++) {
      Folders.write(
          code,
          "lib/" + file + ".py",
          random.ints(1000).mapToObj(Integer::toString).collect(Collectors.joining("\n")));
    }
    ImageBuilder images =
        ImageBuilder.builder()
            .repository(registry + "/launch")
            .allowPlainHttp()
            .cacheDirectory(folder.resolve("cache"))
            .build();
    double[] ours = new double[ROUNDS + 1];
    double[] dockers = new double[ROUNDS + 1];
    for (int round = 0; round <= ROUNDS; round++) {
      Folders.write(code, "train.py", "print(" + System.nanoTime() + ")");
      ours[round] = seconds(() -> images.addCode(base, Code.directory(code)));
      dockers[round] = seconds(() -> buildAndPush(registry + "/docker:edit", code));
    }
    Map.of("First push of 2 MB of code (s)", 0, "From an edit to a pushed image (s)", 1)
        .forEach(
            (measure, from) -> {
              bench.report(measure, "launch", from == 0 ? ours[0] : medianAfterFirst(ours));
              bench.report(
                  measure,
                  "docker build and push",
                  from == 0 ? dockers[0] : medianAfterFirst(dockers));
            });
    Programs.run(new ProcessBuilder("rm", "-rf", folder.toString()));
  }

  /** Pushes a base of 100 MB that do not compress. */
  private static String pushBase(String registry, Path folder) throws IOException {
    byte[] bytes = new byte[100 << 20];
    new Random(1).nextBytes(bytes);
    Files.write(
        Folders.write(folder, "Dockerfile", "FROM scratch\nCOPY weights /").resolve("weights"),
        bytes);
    buildAndPush(registry + "/base:1", folder);
    return registry + "/base:1";
  }

  private static void buildAndPush(String name, Path folder) {
    Programs.run(
        new ProcessBuilder("docker", "build", "--quiet", "--tag=" + name, folder.toString()));
    Programs.run(new ProcessBuilder("docker", "push", "--quiet", name));
  }

  private static double seconds(Runnable work) {
    long began = System.nanoTime();
    work.run();
    return (System.nanoTime() - began) / 1e9;
  }

  private static double medianAfterFirst(double[] times) {
    return Arrays.stream(times).skip(1).sorted().toArray()[ROUNDS / 2];
  }
}
