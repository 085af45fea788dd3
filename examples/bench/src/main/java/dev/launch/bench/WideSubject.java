package dev.launch.bench;

import dev.launch.LogLine;
import dev.launch.PodSummary;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.status.StatusJson;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.support.Eventually;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** The measured end of {@link WideBench}. */
final class WideSubject implements AutoCloseable {
  private final Runner runner;
  private final SubmittedRun wide;
  private volatile int mostRestarts;

  WideSubject(Path kubeconfig, Readers.Heard heard) throws InterruptedException, TimeoutException {
    runner =
        KubernetesRunner.builder()
            .kubeconfig(kubeconfig)
            .owner(Fleet.OWNER)
            .namespace("ml")
            .build();
    runner.monitor().awaitSynced(Eventually.PATIENCE);
    wide =
        runner.monitor().runs().stream()
            .min(Comparator.comparing(run -> run.ref().toString()))
            .orElseThrow();
    runner
        .monitor()
        .subscribe(
            (run, status) -> {
              int restarts = status.pods().stream().mapToInt(PodSummary::restarts).max().orElse(0);
              if (run.equals(wide)) {
                mostRestarts = restarts;
              } else {
                heard.pod(restarts);
              }
            });
  }

  void awaitRestarts(int count) {
    Eventually.eventually(() -> Subject.check(mostRestarts == count));
  }

  /**
   * Returns the lines, the most threads that following them added, and the size of the stored
   * status.
   */
  String followLogs() throws InterruptedException {
    RunStatus status = wide.await();
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    threads.resetPeakThreadCount();
    int before = threads.getThreadCount();
    try (Stream<LogLine> lines = wide.followLogs()) {
      return lines.count()
          + " "
          + (threads.getPeakThreadCount() - before)
          + " "
          + StatusJson.writeBrief(status).toString().length();
    }
  }

  @Override
  public void close() {
    runner.close();
  }
}
