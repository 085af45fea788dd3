package dev.launch.examples.soak;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.examples.Invocation;
import dev.launch.k8s.testing.ApiRequest;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.k8s.testing.TestNamespace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a host through a faulty proxy, kills it and the API server, and checks every ending. */
public final class Soak {
  private static final Duration HUNG_AFTER = Duration.ofMinutes(4);

  private record Counts(
      int runs,
      long lost,
      long duplicated,
      long misjudged,
      long hung,
      Map<String, Integer> faults) {}

  private final Invocation call;
  private final long seed;
  private final List<Plan> plans;
  private final Random random;
  private final TestNamespace namespace;
  private final FaultProxy proxy;
  private final Path folder = Files.createTempDirectory("launch-soak");
  private final List<String> journal = new CopyOnWriteArrayList<>();
  private final Map<Integer, String> endings = new ConcurrentHashMap<>();
  private final Map<String, Integer> faults = new TreeMap<>();
  private volatile long lastEnding = System.nanoTime();
  private @Nullable Process host;

  private Soak(Invocation call, TestNamespace namespace, FaultProxy proxy) throws IOException {
    this.call = call;
    this.namespace = namespace;
    this.proxy = proxy;
    seed = Long.parseLong(call.option("seed").orElse("1"));
    plans = Plan.draw(seed, Integer.parseInt(call.option("runs").orElse("200")));
    random = new Random(seed);
  }

  public static boolean run(Invocation call) throws IOException, InterruptedException {
    if (call.option("context").isPresent() || call.option("namespace").isPresent()) {
      throw new IllegalArgumentException(
          "The soak makes its own namespace, and takes only --kubeconfig to name a cluster");
    }
    try (TestCluster cluster =
            call.option("kubeconfig")
                .map(Path::of)
                .map(TestCluster::connect)
                .orElseGet(call::throwaway);
        TestNamespace namespace = cluster.createNamespace("soak");
        FaultProxy proxy = FaultProxy.start(namespace.cluster().kubeconfig());
        Witness witness = new Witness(namespace)) {
      Soak soak = new Soak(call, namespace, proxy);
      try {
        soak.play(witness);
      } finally {
        soak.cleanUp();
      }
      return soak.report(witness);
    }
  }

  private void play(Witness witness) throws IOException, InterruptedException {
    Files.writeString(
        folder.resolve("kubeconfig"),
        "{current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}], users: [{name: c, user: {tokenFile: token}}], clusters: [{name: c, cluster: {server: '"
            + proxy.url()
            + "'}}]}");
    rotateToken();
    restartHost();
    Deque<Map.Entry<String, Action>> deck = new ArrayDeque<>();
    while (endings.size() < plans.size() && System.nanoTime() - lastEnding < HUNG_AFTER.toNanos()) {
      MILLISECONDS.sleep(1000 + random.nextInt(2000));
      witness.evictDuePods();
      if (deck.isEmpty()) {
        List<Map.Entry<String, Action>> all = new ArrayList<>(actions().entrySet());
        Collections.shuffle(all, random);
        deck.addAll(all);
      }
      if (deck.size() % 2 == 0) {
        proxy.heal(); // faults that no request has met would pile up into one endless outage
      }
      Map.Entry<String, Action> fault = deck.remove();
      faults.merge(fault.getKey(), 1, Integer::sum);
      call.say(endings.size() + " of " + plans.size() + " ended; now: " + fault.getKey());
      fault.getValue().apply();
    }
  }

  private interface Action {
    void apply() throws IOException, InterruptedException;
  }

  private Map<String, Action> actions() {
    Predicate<ApiRequest> write = request -> !request.method().equals("GET");
    Predicate<ApiRequest> any = request -> true;
    Map<String, Action> actions = new TreeMap<>();
    actions.put("lost reply", () -> proxy.inject(write, Fault.loseReply(), 2));
    actions.put("500 after a write", () -> proxy.inject(write, Fault.errorAfterEffect(), 2));
    actions.put("409", () -> proxy.inject(write, Fault.status(409, "Conflict"), 2));
    actions.put("429", () -> proxy.inject(any, Fault.retryAfter(429, Duration.ofSeconds(1)), 3));
    actions.put("503", () -> proxy.inject(any, Fault.retryAfter(503, Duration.ofSeconds(1)), 3));
    actions.put("502", () -> proxy.inject(any, Fault.badGateway(), 3));
    actions.put("silence", () -> proxy.inject(any, Fault.silence(), 1));
    actions.put("silent sockets", proxy::freezeConnections);
    actions.put("410", () -> breakWatches(Fault.status(410, "Expired")));
    actions.put("410 in the stream", () -> breakWatches(Fault.expiredInStream()));
    actions.put("empty streams", () -> breakWatches(Fault.emptyStream()));
    actions.put("cut in mid-event", () -> breakWatches(Fault.cutAfterBytes(1000)));
    actions.put("token rotation", this::rotateToken);
    actions.put("host kill", this::restartHost);
    // More often, and the controllers would spend the soak backing off.
    if (namespace.cluster().canRestartApiServer() && faults.getOrDefault("host kill", 0) % 4 == 0) {
      actions.put("API server restart", namespace.cluster()::restartApiServer);
    }
    return actions;
  }

  private void breakWatches(Fault fault) {
    proxy.inject(ApiRequest::isWatch, fault, 3);
    proxy.cutConnections();
  }

  private void rotateToken() throws IOException {
    String token = UUID.randomUUID().toString();
    proxy.acceptTokens(other -> true); // for the moment in which the file is being replaced
    Files.move(
        Files.writeString(folder.resolve("next"), token),
        folder.resolve("token"),
        StandardCopyOption.ATOMIC_MOVE);
    proxy.acceptTokens(token::equals);
  }

  private void restartHost() throws IOException, InterruptedException {
    if (host != null) {
      host.destroyForcibly().waitFor();
    }
    Path stored = Files.write(folder.resolve("journal"), journal);
    Process started =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                "-cp",
                System.getProperty("java.class.path"),
                Host.class.getName(),
                folder.resolve("kubeconfig").toString(),
                namespace.name(),
                "" + seed,
                "" + plans.size(),
                stored.toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    host = started;
    Thread reader = new Thread(() -> started.inputReader(UTF_8).lines().forEach(this::note));
    reader.setUncaughtExceptionHandler((thread, closedByTheKill) -> {});
    reader.start();
  }

  private void note(String line) {
    journal.add(line);
    String[] words = line.split(" ", 3);
    if (words[0].equals("end")) {
      endings.merge(
          Integer.valueOf(words[1]),
          words[2],
          (first, again) -> first.equals(again) ? first : "CHANGED from " + first + " to " + again);
      lastEnding = System.nanoTime();
    }
  }

  private void cleanUp() {
    if (host != null) {
      host.destroyForcibly();
    }
    Stream.of("kubeconfig", "token", "journal", "")
        .forEach(name -> folder.resolve(name).toFile().delete());
  }

  private boolean report(Witness witness) {
    Map<Integer, String> wrong = new TreeMap<>(endings);
    wrong
        .entrySet()
        .removeIf(ending -> ending.getValue().startsWith(plans.get(ending.getKey()).ending));
    wrong.forEach(
        (index, ending) ->
            call.say(
                "Run " + index + " should be " + plans.get(index).ending + ", but is " + ending));
    long lost = wrong.values().stream().filter(ending -> ending.startsWith("LOST")).count();
    Counts counts =
        new Counts(
            plans.size(),
            lost,
            witness.duplicated(),
            wrong.size() - lost,
            plans.size() - endings.size(),
            faults);
    call.say("Faults: " + faults);
    call.say(
        String.format(
            "%d runs: %d lost, %d duplicated, %d misjudged, %d hung",
            counts.runs(), counts.lost(), counts.duplicated(), counts.misjudged(), counts.hung()));
    call.result(counts);
    return counts.lost() + counts.duplicated() + counts.misjudged() + counts.hung() == 0;
  }
}
