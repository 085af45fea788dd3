package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import com.sun.management.OperatingSystemMXBean;
import dev.launch.Runner;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.insight.Capacity;
import dev.launch.support.Eventually;
import io.kubernetes.client.openapi.ApiClient;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The JVM that is measured. It answers each command on standard input with one line of numbers. */
final class Subject implements Readers.Heard {
  private final AtomicInteger jobs = new AtomicInteger();
  private final AtomicInteger pods = new AtomicInteger();
  private final Semaphore ends = new Semaphore(0);
  private final Semaphore events = new Semaphore(0);
  private final long[] heardAt = new long[ReplayBench.MAX_EVENTS];
  private AutoCloseable reader = () -> {};

  private Subject() {}

  public static void main(String[] args) throws Exception {
    Subject subject = new Subject();
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try {
      for (String line = commands.readLine(); line != null; line = commands.readLine()) {
        System.out.println(subject.answer(line.split("\t", -1)));
      }
    } catch (Exception | Error e) {
      e.printStackTrace(System.err);
    }
    System.exit(0);
  }

  private String answer(String[] words) throws Exception {
    switch (words[0]) {
      case "start" ->
          start(
              words[1],
              new Readers(Path.of(words[2]), words[3], words[4], this),
              Integer.parseInt(words[5]));
      case "capacity" -> {
        Capacity capacity = Capacity.builder().kubeconfig(Path.of(words[1])).start();
        reader = capacity;
        capacity.awaitSynced(Eventually.PATIENCE);
        return "" + capacity.total().requested().get("pods");
      }
      case "stop" -> {
        reader.close();
        reader = () -> {};
      }
      case "ends" -> check(ends.tryAcquire(Integer.parseInt(words[1]), 3, MINUTES));
      case "events" -> check(events.tryAcquire(Integer.parseInt(words[1]), 3, MINUTES));
      case "times" -> {
        return Arrays.stream(heardAt, Integer.parseInt(words[1]), Integer.parseInt(words[2]))
            .mapToObj(Long::toString)
            .collect(Collectors.joining(" "));
      }
      case "submit" -> {
        return submit(
            new Readers(Path.of(words[2]), words[3], words[4], this),
            words[1],
            Integer.parseInt(words[5]));
      }
      case "heap" -> {
        return "" + heap();
      }
      case "wide" -> reader = new WideSubject(Path.of(words[1]), this);
      case "wideRestarts" -> ((WideSubject) reader).awaitRestarts(Integer.parseInt(words[1]));
      case "wideLogs" -> {
        return ((WideSubject) reader).followLogs();
      }
      case "keepLogs" -> {
        return KeptLogsSubject.measure(
            Path.of(words[1]), words[2], Integer.parseInt(words[3]), Integer.parseInt(words[4]));
      }
      case "threads" -> {
        return ManagementFactory.getThreadMXBean().getThreadCount() + " " + sockets();
      }
      case "cpu" -> {
        return "" + cpuOnceIdle();
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "0";
  }

  private void start(String name, Readers readers, int expected) throws Exception {
    jobs.set(0);
    pods.set(0);
    reader = readers.start(name);
    Eventually.eventually(
        () -> check(name.equals("floor") || (jobs.get() >= expected && pods.get() >= expected)));
  }

  static long heap() {
    System.gc();
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  static void check(boolean holds) {
    if (!holds) {
      throw new IllegalStateException("The reader has not delivered everything");
    }
  }

  /** Returns the seconds that the whole process has used, its collector and compiler included. */
  private static double cpuOnceIdle() throws InterruptedException {
    for (long before = processNanos(); ; before = processNanos()) {
      MILLISECONDS.sleep(150);
      if (processNanos() - before <= 10_000_000) {
        return processNanos() / 1e9;
      }
    }
  }

  private static long processNanos() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
  }

  /** Returns NaN where there is no {@code /proc}, as on macOS. */
  private static double sockets() throws IOException {
    if (!Files.isDirectory(Path.of("/proc/self/fd"))) {
      return Double.NaN;
    }
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return (double)
          descriptors
              .filter(
                  descriptor -> {
                    try {
                      return Files.readSymbolicLink(descriptor).toString().startsWith("socket:");
                    } catch (IOException e) {
                      return false;
                    }
                  })
              .count();
    }
  }

  /**
   * Returns the submits a second, and this process's milliseconds of CPU for each. The third way,
   * "bare, watched", has the server serve a watch of the Jobs, whose bytes it drops.
   */
  private static String submit(Readers at, String way, int count) throws Exception {
    boolean launch = way.equals("launch");
    KubernetesRunner.Builder builder =
        KubernetesRunner.builder()
            .kubeconfig(at.kubeconfig())
            .namespace(at.namespace())
            .owner(at.owner());
    List<String> bodies =
        IntStream.range(0, count)
            .mapToObj(index -> builder.render(Fleet.spec("train-" + index)).workload().toString())
            .toList();
    ApiClient client = at.officialClient();
    try (Runner runner = builder.build();
        AutoCloseable watch = way.endsWith("watched") ? at.dropWatchOfJobs() : () -> {}) {
      if (launch) {
        runner.monitor().awaitSynced(Eventually.PATIENCE);
      }
      double cpuBefore = cpuOnceIdle();
      long began = System.nanoTime();
      Fleet.inParallel(
          count,
          launch
              ? index -> runner.submit(Fleet.spec("train-" + index))
              : index ->
                  Fleet.send(
                      client,
                      "POST",
                      "/apis/batch/v1/namespaces/" + at.namespace() + "/jobs",
                      bodies.get(index)));
      double rate = count * 1e9 / (System.nanoTime() - began);
      return rate + " " + (processNanos() / 1e9 - cpuBefore) * 1000 / count;
    }
  }

  @Override
  public void job() {
    jobs.incrementAndGet();
  }

  /** Replayed events are numbered by their restart count. */
  @Override
  public void pod(int restarts) {
    pods.incrementAndGet();
    if (restarts > 0) {
      heardAt[restarts] = System.nanoTime();
      events.release();
    }
  }

  @Override
  public void end() {
    ends.release();
  }
}
