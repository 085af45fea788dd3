package dev.launch.bench;

import static java.util.Objects.requireNonNullElse;

import com.sun.management.OperatingSystemMXBean;
import com.zaxxer.hikari.HikariDataSource;
import dev.launch.LogLine;
import dev.launch.Runner;
import dev.launch.agent.Agent;
import dev.launch.agent.LogStore;
import dev.launch.agent.RunQueue;
import dev.launch.internal.code.ScratchFolder;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.support.Eventually;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The measured end of {@link KeptLogsBench}. It is the agent's store of logs, so that it sees when
 * each line is stored.
 */
final class KeptLogsSubject implements LogStore {
  private final LogStore folder;
  private final Map<String, Integer> lastNumbers = new ConcurrentHashMap<>();
  private final Map<String, Instant> lastStored = new ConcurrentHashMap<>();
  private final AtomicLong latestMillis = new AtomicLong();
  private final AtomicLong charsOfFirstRun = new AtomicLong();
  private final AtomicLong misplacedLines = new AtomicLong();

  private KeptLogsSubject(Path folder) {
    this.folder = LogStore.directory(folder);
  }

  /**
   * Returns the most threads that the agent added, the heap, the latest that a line was stored, the
   * cores used, the loudest run's bytes a minute, and the lines out of place. The delay, the cores
   * and the rate count once all runs have gone for as long as is then measured.
   */
  static String measure(Path kubeconfig, String url, int runs, int seconds) throws Exception {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    OperatingSystemMXBean system =
        (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    int idle = threads.getThreadCount();
    try (ScratchFolder scratch = ScratchFolder.create();
        HikariDataSource pool = new HikariDataSource();
        Runner runner =
            KubernetesRunner.builder()
                .kubeconfig(kubeconfig)
                .owner(Fleet.OWNER)
                .namespace("ml")
                .build()) {
      pool.setJdbcUrl(url);
      RunQueue queue = RunQueue.postgres(pool);
      IntStream.range(0, runs).forEach(index -> queue.enqueue(Fleet.spec("item-" + index)));
      KeptLogsSubject logs = new KeptLogsSubject(scratch.path());
      try (Agent agent = Agent.builder(queue).runner(runner).maxRuns(runs).keepLogs(logs).start()) {
        Eventually.eventually(() -> Subject.check(logs.lastStored.size() == runs));
        TimeUnit.SECONDS.sleep(seconds);
        long cpu = system.getProcessCpuTime();
        long whileStarting = logs.latestMillis.getAndSet(0);
        logs.charsOfFirstRun.set(0);
        TimeUnit.SECONDS.sleep(seconds);
        double cores = (system.getProcessCpuTime() - cpu) / 1e9 / seconds;
        logs.lastStored.values().forEach(logs::noteDelay);
        Subject.check(
            logs.lastStored.keySet().stream()
                .limit(10)
                .allMatch(id -> queue.metrics(id).last("loss").isPresent()));
        return (threads.getPeakThreadCount() - idle)
            + " "
            + Subject.heap()
            + " "
            + logs.latestMillis
            + " "
            + cores
            + " "
            + logs.charsOfFirstRun.get() * 60 / seconds
            + " "
            + logs.misplacedLines
            + " "
            + whileStarting;
      }
    }
  }

  private void noteDelay(Instant printed) {
    latestMillis.accumulateAndGet(Duration.between(printed, Instant.now()).toMillis(), Math::max);
  }

  @Override
  public boolean append(
      String itemId, int attempt, String expectedCursor, List<LogLine> lines, String cursor) {
    boolean appended = folder.append(itemId, attempt, expectedCursor, lines, cursor);
    if (appended && !lines.isEmpty()) {
      noteDelay(lines.get(0).time());
      for (LogLine line : lines) {
        int number = line.isAfterGap() ? -1 : Integer.parseInt(line.text().split(" ", 3)[1]);
        misplacedLines.addAndGet(
            Math.abs(number - requireNonNullElse(lastNumbers.put(itemId, number), -1) - 1));
        charsOfFirstRun.addAndGet(itemId.equals("item-0") ? line.text().length() + 1 : 0);
        lastStored.put(itemId, line.time());
      }
    }
    return appended;
  }

  @Override
  public Stream<LogLine> read(String itemId, int attempt) {
    return folder.read(itemId, attempt);
  }

  @Override
  public String cursor(String itemId, int attempt) {
    return folder.cursor(itemId, attempt);
  }

  @Override
  public void delete(String itemId) {
    folder.delete(itemId);
  }
}
