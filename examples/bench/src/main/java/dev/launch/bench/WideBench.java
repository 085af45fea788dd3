package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One Job of very many pods, beside a small one, on the replay server. */
final class WideBench {
  private static final int SMALL_RUN = 9_000_000;

  private final Bench bench;
  private final Fleet.Templates real;
  private final ReplayBench replay;

  WideBench(Bench bench, Fleet.Templates real) {
    this.bench = bench;
    this.real = real;
    replay = new ReplayBench(bench, real);
  }

  /** Returns a maker of the nth pod of the first Job. */
  private IntFunction<String> podsOfOneJob(JsonObject pod) {
    String first = replay.copies(pod, false).apply(0);
    String uid =
        JsonParser.parseString(first)
            .getAsJsonObject()
            .getAsJsonObject("metadata")
            .get("uid")
            .getAsString();
    return index -> first.replace(uid, "pod-" + index).replace("-x7k2p", "-" + index + "-x7k2p");
  }

  void events() throws Exception {
    int burst = bench.runs * 3;
    int paced = Math.min(bench.runs / 5, 2000);
    IntFunction<String> jobs = replay.copies(real.job(), false);
    IntFunction<String> wide = podsOfOneJob(real.pod());
    String small = replay.copies(real.pod(), false).apply(SMALL_RUN);
    for (int width : new int[] {bench.runs / 20, bench.runs / 2, bench.runs * 2}) {
      try (ReplayServer server =
              new ReplayServer(
                  Map.of(
                      "jobs", new ReplayServer.Items(2, index -> jobs.apply(index * SMALL_RUN)),
                      "pods",
                          new ReplayServer.Items(
                              width + 1, index -> index == width ? small : wide.apply(index))));
          Remote remote = new Remote("1g")) {
        remote.ask("wide", server.kubeconfig);
        server.awaitWatches();
        AtomicInteger sent = new AtomicInteger();
        Supplier<String> next =
            () -> ReplayBench.restarted(wide.apply(sent.incrementAndGet() % width), sent.get());
        double cpu = 0;
        long lag = 0;
        for (int round = 0; round < 3; round++) {
          double before = remote.ask("cpu");
          for (int i = 0; i < burst; i++) {
            server.send("pods", next.get());
          }
          long lastSent = System.nanoTime();
          remote.ask("wideRestarts", sent.get());
          lag = System.nanoTime() - lastSent;
          cpu = remote.ask("cpu") - before;
        }
        bench.report("CPU per pod event in one run (us)", width + " pods", cpu * 1e6 / burst);
        bench.report("Its status lags the last event (s)", width + " pods", lag / 1e9);
        bench.report(
            "Another run's event to listener, p99 (ms)",
            width + " pods",
            ReplayBench.latency(
                server,
                remote,
                number -> next.get() + ReplayBench.restarted(small, number),
                1,
                paced));
      }
    }
  }

  /** Follows the logs of a run that has ended, each of whose pods has printed 20 lines. */
  void logs() throws Exception {
    int width = bench.runs / 2;
    JsonObject job = real.job().deepCopy();
    job.getAsJsonObject("spec").addProperty("completions", width);
    job.add(
        "status",
        JsonParser.parseString(
            "{succeeded: " + width + ", conditions: [{type: Complete, status: 'True'}]}"));
    JsonObject pod = real.pod().deepCopy();
    String began = "2026-01-01T00:00:00";
    pod.add(
        "status",
        JsonParser.parseString(
            "{phase: Succeeded, containerStatuses: [{name: main, state: {terminated: {exitCode: 0, startedAt: '"
                + began
                + "Z'}}}]}"));
    byte[] log =
        IntStream.range(10, 30)
            .mapToObj(line -> began + "." + line + "Z step " + line + "\n")
            .collect(Collectors.joining())
            .getBytes(UTF_8);
    try (ReplayServer server =
            new ReplayServer(
                Map.of(
                    "jobs",
                    new ReplayServer.Items(1, replay.copies(job, false)),
                    "pods",
                    new ReplayServer.Items(width, podsOfOneJob(pod))));
        Remote remote = new Remote("256m")) {
      server.on(
          "GET log",
          exchange -> {
            exchange.sendResponseHeaders(200, log.length);
            exchange.getResponseBody().write(log);
          });
      remote.ask("wide", server.kubeconfig);
      double[] result = remote.askAll("wideLogs");
      Subject.check((int) result[0] == 20 * width);
      bench.report("Threads to follow an ended run's logs", width + " pods", result[1]);
      bench.report("Its status as the queue stores it (kB)", width + " pods", result[2] / 1000);
    }
  }
}
