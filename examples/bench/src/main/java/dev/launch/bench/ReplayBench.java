package dev.launch.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.bench.ReplayServer.Items;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What is measured on a loopback server that replays a real Job and its pod. */
final class ReplayBench {
  static final int MAX_EVENTS = 1 << 17;

  private final Bench bench;
  private final Fleet.Templates real;

  ReplayBench(Bench bench, Fleet.Templates real) {
    this.bench = bench;
    this.real = real;
  }

  /** Returns a maker of the object's nth copy, spread over 100 namespaces if asked. */
  IntFunction<String> copies(JsonObject object, boolean spread) {
    JsonObject job = real.job().getAsJsonObject("metadata");
    String text =
        object
            .toString()
            .replace("owner\":\"few\"", "owner\":\"" + Fleet.OWNER + "\"")
            .replace("train-0\"", "train-@N@\"")
            .replace("train-0-", "train-@N@-")
            .replace(job.get("namespace").getAsString(), spread ? "team-@S@" : "ml");
    for (JsonObject one : List.of(job, real.pod().getAsJsonObject("metadata"))) {
      String uid = one.get("uid").getAsString();
      text = text.replace(uid, uid.substring(0, 28) + "@N@");
    }
    String[] pieces = text.split("@N@", -1);
    return index -> {
      String copy = String.join(Integer.toString(10_000_000 + index), pieces);
      return spread ? copy.replace("@S@", Integer.toString(index % 100)) : copy;
    };
  }

  private ReplayServer serve(int runs, boolean spread, int strangersEvents) throws IOException {
    IntFunction<String> event =
        index ->
            "{\"metadata\":{\"uid\":\"e"
                + index
                + "\"},\"type\":\"Warning\",\"reason\":\"FailedScheduling\",\"message\":\"0/1000 nodes are available "
                + index
                + "\",\"involvedObject\":{\"kind\":\"Pod\",\"uid\":\"p"
                + index
                + "\"}}";
    return new ReplayServer(
        Map.of(
            "jobs",
            new Items(runs, copies(real.job(), spread)),
            "pods",
            new Items(runs, copies(real.pod(), spread)),
            "events",
            new Items(strangersEvents, event)));
  }

  void events() throws Exception {
    int runs = bench.runs / 10;
    int burst = Math.min(bench.runs * 3, MAX_EVENTS / 3);
    int paced = Math.min(bench.runs / 5, 2000);
    IntFunction<String> pods = copies(real.pod(), false);
    IntFunction<String> change = number -> restarted(pods.apply(number % runs), number);
    for (String name : Readers.ALL.stream().filter(reader -> !reader.equals("floor")).toList()) {
      try (ReplayServer server = serve(runs, false, 0);
          Remote remote = new Remote("1g")) {
        remote.ask("start", name, server.kubeconfig, "ml", Fleet.OWNER, runs);
        server.awaitWatches();
        double cpu = 0;
        for (int round = 0; round < 2; round++) {
          int first = 1 + round * burst;
          cpu =
              remote.cpuOf(
                  () -> {
                    for (int number = first; number < first + burst; number++) {
                      server.send("pods", change.apply(number));
                      if ((number - first + 1) % runs == 0 || number == first + burst - 1) {
                        remote.ask("events", (number - first) % runs + 1);
                      }
                    }
                  });
        }
        bench.report("CPU per watch event (us)", name, cpu * 1e6 / burst);
        bench.report(
            "From event to listener, p99 at 200 a second (ms)",
            name,
            latency(server, remote, change, 1 + 2 * burst, paced));
      }
    }
  }

  /** Returns the event of a pod's change, which is numbered by its restart count. */
  static String restarted(String pod, int number) {
    return ReplayServer.event(
        "MODIFIED",
        pod.replace("\"restartCount\":0", "\"restartCount\":" + number)
            .replace("\"resourceVersion\":\"", "\"resourceVersion\":\"" + number));
  }

  /** On Linux, {@code nanoTime} is one clock for all processes. */
  static double latency(
      ReplayServer server, Remote remote, IntFunction<String> change, int first, int count)
      throws IOException {
    long[] sentAt = new long[count];
    long began = System.nanoTime();
    for (int index = 0; index < count; index++) {
      String event = change.apply(first + index);
      LockSupport.parkNanos(began + index * 5_000_000L - System.nanoTime());
      sentAt[index] = System.nanoTime();
      server.send("pods", event);
    }
    remote.ask("events", count);
    double[] heardAt = remote.askAll("times", first, first + count);
    return IntStream.range(0, count)
        .mapToDouble(index -> (heardAt[index] - sentAt[index]) / 1e6)
        .sorted()
        .toArray()[count * 99 / 100];
  }

  void scale() throws Exception {
    for (int runs : new int[] {bench.runs, bench.runs * 10}) {
      try (ReplayServer server = serve(runs, true, 0);
          Remote remote = new Remote("256m")) {
        double idle = remote.ask("threads");
        double attach = 0;
        for (int round = 0; round < (runs == bench.runs ? 3 : 2); round++) {
          remote.ask("stop");
          remote.ask("heap");
          attach =
              remote.cpuOf(
                  () -> remote.ask("start", "launch", server.kubeconfig, "all", Fleet.OWNER, runs));
        }
        bench.report("CPU to attach in -Xmx256m (s)", runs + " runs", attach);
        bench.report(
            "CPU to recover in -Xmx256m (s)",
            runs + " runs",
            remote.cpuOf(() -> server.endWatches(true)));
        bench.report("Heap in use (MB)", runs + " runs", remote.ask("heap") / 1e6);
        bench.report("Threads for 100 namespaces", runs + " runs", remote.ask("threads") - idle);
      }
    }
    for (int events : new int[] {bench.runs / 2, bench.runs * 5}) {
      try (ReplayServer server = serve(10, false, events);
          Remote remote = new Remote("256m")) {
        remote.ask("start", "launch", server.kubeconfig, "ml", Fleet.OWNER, 10);
        bench.report(
            "Heap beside strangers' Events (MB)", events + " Events", remote.ask("heap") / 1e6);
      }
    }
    passThrough();
  }

  private void passThrough() throws Exception {
    int batch = bench.runs / 10;
    int batches = Math.min(1000, bench.runs / 10);
    JsonObject job = real.job().deepCopy();
    JsonObject pod = real.pod().deepCopy();
    Stream.of(job, pod)
        .forEach(object -> object.getAsJsonObject("metadata").remove("managedFields"));
    IntFunction<String> runningJob = copies(job, false);
    IntFunction<String> runningPod = copies(pod, false);
    job.add(
        "status",
        JsonParser.parseString("{succeeded: 1, conditions: [{type: Complete, status: 'True'}]}"));
    pod.add(
        "status",
        JsonParser.parseString(
            "{phase: Succeeded, containerStatuses: [{name: main, state: {terminated: {exitCode: 0}}}]}"));
    IntFunction<String> endedJob = copies(job, false);
    IntFunction<String> endedPod = copies(pod, false);
    try (ReplayServer server = serve(0, false, 0);
        Remote remote = new Remote("256m")) {
      remote.ask("start", "launch", server.kubeconfig, "ml", Fleet.OWNER, 0);
      long renewed = System.nanoTime();
      for (int done = 1; done <= batches; done++) {
        int first = done * batch;
        BiFunction<String, IntFunction<String>, String> all =
            (type, maker) ->
                IntStream.range(first, first + batch)
                    .mapToObj(index -> ReplayServer.event(type, maker.apply(index)))
                    .collect(Collectors.joining());
        server.send("jobs", all.apply("ADDED", runningJob));
        server.send("pods", all.apply("ADDED", runningPod));
        server.send("pods", all.apply("DELETED", endedPod));
        server.send("jobs", all.apply("DELETED", endedJob));
        remote.ask("ends", batch);
        if (done == Math.max(1, batches / 10) || done == batches) {
          bench.report(
              "Heap as runs pass through (MB)", done * batch + " runs", remote.ask("heap") / 1e6);
        }
        if (System.nanoTime() - renewed > SECONDS.toNanos(30)) {
          server.endWatches(false);
          renewed = System.nanoTime();
        }
      }
    }
  }

  void capacity() throws Exception {
    int nodes = bench.runs / 10;
    IntFunction<String> node =
        index ->
            JsonParser.parseString(
                    ("{metadata: {uid: n#, name: node-#, labels: {'kubernetes.io/hostname': node-#, 'kubernetes.io/os': linux, zone: a, pool: gpu}},"
                            + " status: {allocatable: {cpu: '96', memory: 1Ti, pods: '110', 'nvidia.com/gpu': '8'}}}")
                        .replace("#", "" + index))
                .toString();
    IntFunction<String> pods = copies(real.pod(), true);
    // No two pods ask for the same, which is the dearest case.
    IntFunction<String> pod =
        index ->
            pods.apply(index)
                .replace("node-0", "node-" + index % nodes)
                .replace("64Gi", 1000 + index + "Mi");
    try (ReplayServer server =
            new ReplayServer(
                Map.of("nodes", new Items(nodes, node), "pods", new Items(nodes * 30, pod)));
        Remote remote = new Remote("256m")) {
      double before = remote.ask("heap");
      Subject.check((int) remote.ask("capacity", server.kubeconfig) == nodes * 30);
      bench.report(
          "Heap of the capacity view (MB)",
          nodes + " nodes, 30 pods each",
          (remote.ask("heap") - before) / 1e6);
    }
  }
}
