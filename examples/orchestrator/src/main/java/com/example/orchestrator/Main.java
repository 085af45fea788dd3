package com.example.orchestrator;

import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.KubernetesRunner;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Runs one Job to its end, and exits with 0 only if it finished. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("Usage: Main KUBECONFIG");
      System.exit(2);
    }
    ExecutorService executor = newExecutor();
    RunStatus status;
    try {
      status = executor.submit(() -> runJob(Path.of(args[0]))).get();
    } finally {
      executor.shutdown();
    }
    System.out.println(status);
    System.exit(status.state() == RunState.FINISHED ? 0 : 1);
  }

  private static RunStatus runJob(Path kubeconfig) throws IOException, InterruptedException {
    try (Runner runner = KubernetesRunner.builder().kubeconfig(kubeconfig).build()) {
      // A service would keep one folder, and call recover() when it starts.
      Path stateFolder = Files.createTempDirectory("orchestrator");
      Orchestrator orchestrator = new Orchestrator(runner, stateFolder, new SimpleMeterRegistry());
      SubmittedRun run =
          orchestrator.submitJob("hello/" + UUID.randomUUID(), "busybox:1.36", "echo", "hello");
      RunStatus status = orchestrator.follow(run, line -> System.out.println(line.text()));
      orchestrator.delete(run);
      Files.delete(stateFolder);
      return status;
    }
  }

  // By reflection, since this compiles for Java 17.
  private static ExecutorService newExecutor() {
    try {
      Object virtual = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
      System.out.println("Running on a virtual thread");
      return (ExecutorService) virtual;
    } catch (ReflectiveOperationException unavailable) {
      System.out.println("Running on a platform thread");
      return Executors.newSingleThreadExecutor();
    }
  }
}
