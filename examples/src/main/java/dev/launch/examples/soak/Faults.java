package dev.launch.examples.soak;

import dev.launch.Runner;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.testing.ApiRequest;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.support.TcpProxy;
import dev.launch.support.TestPostgres;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * What stands between the agents and their clusters and database, and all that can go wrong there.
 */
final class Faults implements AutoCloseable {
  private static final String ROLE = "soak_agent";

  /** The pause after each round. Its start is for the agents to take over and reconnect. */
  private static final Duration PAUSE = Duration.ofSeconds(40);

  private static final Duration RECOVERY = Duration.ofSeconds(15);

  private interface Action {
    void apply() throws Exception;
  }

  /** The end of a fault that lasts. */
  private record Mending(long at, AutoCloseable mend) {}

  final Map<String, Integer> counts = new TreeMap<>();

  /** The times in which every agent was alive and connected, from their starts to their ends. */
  final NavigableMap<Instant, Instant> calms = new TreeMap<>();

  private Instant calmEnds = Instant.MIN;
  private final TestCluster cluster;
  private final TestPostgres postgres;
  private final String url;
  private final Path folder;
  private final Random random;
  private final FaultProxy first;
  private final FaultProxy second;
  private final TcpProxy link;
  private final Deque<Map.Entry<String, Action>> deck = new ArrayDeque<>();
  private final List<Mending> lasting = new ArrayList<>();

  /**
   * Writes the agents' kubeconfigs. The second cluster is another namespace, behind a proxy of its
   * own.
   */
  Faults(
      List<TestNamespace> namespaces, TestPostgres postgres, String url, Path folder, Random random)
      throws IOException, SQLException {
    this.postgres = postgres;
    this.url = url;
    this.folder = folder;
    this.random = random;
    cluster = namespaces.get(0).cluster();
    first = FaultProxy.start(cluster.kubeconfig());
    second = FaultProxy.start(cluster.kubeconfig());
    link = new TcpProxy(URI.create(url.substring("jdbc:".length())).getPort());
    second.acceptTokens(token -> true); // the faults of tokens are the first cluster's
    rotateToken();
    writeKubeconfig("first", first, namespaces.get(0));
    writeKubeconfig("second", second, namespaces.get(1));
    TestPostgres.execute(url, "CREATE ROLE " + ROLE + " SUPERUSER LOGIN PASSWORD 'soak'");
  }

  private void writeKubeconfig(String name, FaultProxy proxy, TestNamespace namespace)
      throws IOException {
    Files.writeString(
        folder.resolve(name),
        """
        {current-context: c, contexts: [{name: c, context: {cluster: c, user: c, namespace: %s}}],
         users: [{name: c, user: {tokenFile: token}}], clusters: [{name: c, cluster: {server: '%s'}}]}
        """
            .formatted(namespace.name(), proxy.url()));
    // Agents pass over a cluster that never answers, so no count would show that.
    try (Runner runner = KubernetesRunner.builder().kubeconfig(folder.resolve(name)).build()) {
      runner.attach("none");
    }
  }

  String urlForAgents() {
    return url.replaceFirst("//[^/]*", "//127.0.0.1:" + link.port())
            .replaceAll("(user|password)=[^&]*&", "")
        + "&password=soak&user="
        + ROLE;
  }

  /**
   * Ends the faults whose time is up, and causes the next. Each comes once in a round, and a calm
   * follows each round. Returns its name.
   */
  String next(Hosts hosts) throws Exception {
    for (Mending mending : List.copyOf(lasting)) {
      if (System.nanoTime() - mending.at() >= 0) {
        lasting.remove(mending);
        mending.mend().close();
      }
    }
    if (deck.isEmpty() && !counts.isEmpty() && calmEnds.equals(Instant.MIN)) {
      mendAll();
      first.cutConnections();
      calmEnds = Instant.now().plus(PAUSE);
      calms.put(Instant.now().plus(RECOVERY), calmEnds);
    }
    if (Instant.now().isBefore(calmEnds)) {
      return "calm";
    }
    if (deck.isEmpty()) {
      calmEnds = Instant.MIN;
      List<Map.Entry<String, Action>> all = new ArrayList<>(actions(hosts).entrySet());
      Collections.shuffle(all, random);
      deck.addAll(all);
    }
    if (deck.size() % 2 == 0) {
      first.heal(); // faults that no request has met would pile up into one endless outage
    }
    Map.Entry<String, Action> fault = deck.remove();
    counts.merge(fault.getKey(), 1, Integer::sum);
    fault.getValue().apply();
    return fault.getKey();
  }

  /** Makes the whole soak one calm, in which every pod's lines are counted. */
  void turnOff() {
    calmEnds = Instant.MAX;
    calms.put(Instant.now(), calmEnds);
  }

  /** Ends every fault, so that the agents can finish their work. */
  void mendAll() throws Exception {
    while (!lasting.isEmpty()) {
      lasting.remove(0).mend().close();
    }
    first.heal();
  }

  private Map<String, Action> actions(Hosts hosts) {
    Predicate<ApiRequest> write = request -> !request.method().equals("GET");
    Predicate<ApiRequest> any = request -> true;
    Map<String, Action> actions = new TreeMap<>();
    actions.put("lost reply", () -> first.inject(write, Fault.loseReply(), 2));
    actions.put("500 after a write", () -> first.inject(write, Fault.errorAfterEffect(), 2));
    actions.put("409", () -> first.inject(write, Fault.status(409, "Conflict"), 2));
    actions.put("429", () -> first.inject(any, Fault.retryAfter(429, Duration.ofSeconds(1)), 3));
    actions.put("503", () -> first.inject(any, Fault.retryAfter(503, Duration.ofSeconds(1)), 3));
    actions.put("502", () -> first.inject(any, Fault.badGateway(), 3));
    actions.put("silence", () -> first.inject(any, Fault.silence(), 1));
    actions.put("silent sockets", first::freezeConnections);
    actions.put("410", () -> breakWatches(Fault.status(410, "Expired")));
    actions.put("410 in the stream", () -> breakWatches(Fault.expiredInStream()));
    actions.put("empty streams", () -> breakWatches(Fault.emptyStream()));
    actions.put("cut in mid-event", () -> breakWatches(Fault.cutAfterBytes(1000)));
    actions.put("token rotation", this::rotateToken);
    actions.put(
        "token lapse",
        () -> {
          first.acceptTokens(token -> false);
          endAfter(3, this::rotateToken);
        });
    actions.put(
        "second cluster down",
        () -> {
          second.inject(any, Fault.disconnect());
          second.cutConnections();
          endAfter(15, second::heal);
        });
    actions.put(
        "database login lapse",
        () -> {
          TestPostgres.execute(url, "ALTER ROLE " + ROLE + " NOLOGIN");
          TestPostgres.execute(
              url,
              "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '"
                  + ROLE
                  + "'");
          endAfter(3, () -> TestPostgres.execute(url, "ALTER ROLE " + ROLE + " LOGIN"));
        });
    actions.put("database restart", postgres::restart);
    actions.put(
        "silent database link",
        () -> {
          link.goSilent();
          endAfter(1, link::heal);
        });
    actions.put("agent kill", () -> hosts.killAndRestart(random.nextInt(Hosts.COUNT)));
    actions.put(
        "agent freeze",
        () -> endAfter(Host.LEASE.toSeconds() + 4, hosts.freeze(random.nextInt(Hosts.COUNT))));
    // More often, and the controllers would spend the soak backing off.
    if (cluster.canRestartApiServer() && counts.getOrDefault("agent kill", 0) % 4 == 0) {
      actions.put("API server restart", cluster::restartApiServer);
    }
    return actions;
  }

  private void endAfter(long seconds, AutoCloseable mend) {
    lasting.add(new Mending(System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds), mend));
  }

  private void breakWatches(Fault fault) {
    first.inject(ApiRequest::isWatch, fault, 3);
    first.cutConnections();
  }

  private void rotateToken() throws IOException {
    String token = UUID.randomUUID().toString();
    first.acceptTokens(other -> true); // for the moment in which the file is being replaced
    Files.move(
        Files.writeString(folder.resolve("next"), token),
        folder.resolve("token"),
        StandardCopyOption.ATOMIC_MOVE);
    first.acceptTokens(token::equals);
  }

  @Override
  public void close() throws IOException {
    first.close();
    second.close();
    link.close();
  }
}
