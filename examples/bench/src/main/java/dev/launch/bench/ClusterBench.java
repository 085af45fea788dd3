package dev.launch.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.k8s.testing.ApiRequest;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.support.Eventually;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What is measured on the real API server. */
final class ClusterBench {
  private ClusterBench() {}

  static void attach(Bench bench, Fleet fleet) throws Exception {
    Path direct = fleet.cluster.kubeconfig();
    for (String name : Readers.ALL) {
      try (Remote remote = new Remote("3g")) {
        double[] idle = remote.askAll("threads");
        remote.ask("start", name, direct, fleet.namespace, "few", 10);
        double[] few = remote.askAll("threads");
        remote.ask("stop");
        double cpu = 0;
        double heap = 0;
        for (int round = 1; round <= 3; round++) {
          remote.ask("stop");
          double before = remote.ask("heap");
          cpu =
              remote.cpuOf(
                  () ->
                      remote.ask("start", name, direct, fleet.namespace, Fleet.OWNER, bench.runs));
          // Only in the first round is nothing left over from an earlier one.
          heap = round == 1 ? remote.ask("heap") - before : heap;
        }
        bench.report("CPU to attach, third round (s)", name, cpu);

        if (name.equals("launch")) {
          double[] many = remote.askAll("threads");
          bench.report("Threads", "10 runs", few[0] - idle[0]);
          bench.report("Threads", bench.runs + " runs", many[0] - idle[0]);
          bench.report("Sockets", "10 runs", few[1] - idle[1]);
          bench.report("Sockets", bench.runs + " runs", many[1] - idle[1]);
        }
        remote.ask("stop");
        if (!name.equals("floor")) {
          bench.report("Heap kept per run (kB)", name, heap / 1000 / bench.runs);
          recover(bench, fleet, remote, name);
        }
      }
    }
  }

  private static void recover(Bench bench, Fleet fleet, Remote remote, String name)
      throws Exception {
    try (FaultProxy proxy = FaultProxy.start(fleet.cluster.kubeconfig())) {
      remote.ask("start", name, proxy.kubeconfig(), fleet.namespace, Fleet.OWNER, bench.runs);
      Eventually.eventually(() -> Subject.check(count(proxy, 0, ApiRequest::isWatch) >= 2));
      if (name.equals("launch")) {
        int before = proxy.requests().size();
        MILLISECONDS.sleep(bench.runs * 2L);
        bench.report(
            "Requests while idle, other than watch renewals",
            name,
            (double) count(proxy, before, request -> !request.isWatch()));
      }
      int from = proxy.requests().size();
      double cpu =
          remote.cpuOf(
              () -> {
                Stream.of("jobs", "pods")
                    .forEach(
                        resource ->
                            proxy.inject(
                                request -> request.isWatch() && request.concerns(resource),
                                Fault.expiredInStream(),
                                1));
                proxy.cutConnections();
                Eventually.eventually(
                    () -> Subject.check(count(proxy, from, ApiRequest::isWatch) >= 4));
              });
      // The official informer lists once for the cut and again for the 410.
      long lists =
          count(
              proxy,
              from,
              request -> !request.isWatch() && !request.target().contains("continue="));
      bench.report("CPU to recover from a 410 (s)", name, cpu * 2 / lists);
      remote.ask("stop");
    }
  }

  private static long count(FaultProxy proxy, int from, Predicate<ApiRequest> match) {
    return proxy.requests().stream()
        .skip(from)
        .filter(request -> !request.concerns("events"))
        .filter(match)
        .count();
  }

  /** After some rounds to warm up, they take turns, since the server slows as it fills. */
  static void submit(Bench bench, Fleet fleet) throws IOException {
    Map<String, Double> rates = new LinkedHashMap<>();
    Map<String, Double> costs = new LinkedHashMap<>();
    try (Remote remote = new Remote("1g");
        TestNamespace namespace = fleet.cluster.createNamespace("submit")) {
      // The compiler takes half of the client's CPU for the first several thousand submits.
      for (int round = 0; round < 5; round++) {
        submitTurn(bench, fleet, remote, namespace, "launch", "warm-launch-" + round);
        submitTurn(bench, fleet, remote, namespace, "bare", "warm-bare-" + round);
      }
      List<String> turns =
          List.of("launch", "bare", "bare, watched", "bare, watched", "bare", "launch");
      for (int turn = 0; turn < turns.size(); turn++) {
        String way = turns.get(turn);
        double[] rateAndCost = submitTurn(bench, fleet, remote, namespace, way, "turn-" + turn);
        rates.merge(way, rateAndCost[0] / 2, Double::sum);
        costs.merge(way, rateAndCost[1] / 2, Double::sum);
      }
    }
    rates.forEach(
        (name, rate) ->
            bench.report("Submits a second, " + bench.runs / 5 + " on 8 threads", name, rate));
    costs.forEach((name, cost) -> bench.report("The client's CPU per submit (ms)", name, cost));
  }

  /** Returns the rate and the CPU per submit. With a new owner, the watch starts empty. */
  private static double[] submitTurn(
      Bench bench, Fleet fleet, Remote remote, TestNamespace namespace, String way, String owner)
      throws IOException {
    return remote.askAll(
        "submit", way, fleet.cluster.kubeconfig(), namespace.name(), owner, bench.runs / 5);
  }
}
