package dev.launch.k8s.testing;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.auth.ClusterAccess;
import dev.launch.k8s.internal.json.Json;
import io.kubernetes.client.openapi.ApiClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.RequestBody;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A proxy on loopback between a program and the real API server, which injects faults. Point the
 * program at {@link #kubeconfig()}. Thread-safe, and no method blocks.
 */
public final class FaultProxy implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(FaultProxy.class);
  private static final int REQUESTS_KEPT = 100_000;

  private record Rule(Predicate<ApiRequest> match, Fault fault, AtomicInteger left) {}

  private final ApiClient upstream;
  private final OkHttpClient http;
  private final ServerSocket server;
  private final Path kubeconfig;
  private final String token = Hashes.random(32);
  private final List<Rule> rules = new CopyOnWriteArrayList<>();
  private final Set<Exchange> connections = ConcurrentHashMap.newKeySet();
  private final Deque<ApiRequest> requests = new ArrayDeque<>();
  private final AtomicInteger injected = new AtomicInteger();
  private volatile Predicate<String> acceptedTokens = other -> false;

  private FaultProxy(Path upstreamConfig) throws IOException {
    ClusterAccess access = ClusterAccess.of(null, upstreamConfig, null);
    upstream = access.client();
    http = upstream.getHttpClient().newBuilder().protocols(List.of(Protocol.HTTP_1_1)).build();
    server = new ServerSocket(0, 200, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    JsonObject config =
        Json.of(
            "apiVersion",
            "v1",
            "kind",
            "Config",
            "current-context",
            "proxy",
            "clusters",
            List.of(Json.of("name", "proxy", "cluster", Json.of("server", url()))),
            "users",
            List.of(Json.of("name", "proxy", "user", Json.of("token", token))),
            "contexts",
            List.of(
                Json.of(
                    "name",
                    "proxy",
                    "context",
                    Json.of(
                        "cluster", "proxy", "user", "proxy", "namespace", access.namespace()))));
    kubeconfig =
        Files.writeString(Files.createTempFile("launch-proxy", ".json"), Json.pretty(config));
  }

  /**
   * Starts a proxy that reaches the cluster of this kubeconfig, with its rights.
   *
   * @throws LaunchException if the kubeconfig cannot be used
   */
  public static FaultProxy start(Path kubeconfig) {
    try {
      FaultProxy proxy = new FaultProxy(kubeconfig);
      Threads.start("proxy", proxy::accept);
      return proxy;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns a kubeconfig that leads through this proxy. */
  public Path kubeconfig() {
    return kubeconfig;
  }

  /** Returns its address, for a client that you set up yourself. See {@link #acceptTokens}. */
  public String url() {
    return "http://127.0.0.1:" + server.getLocalPort();
  }

  /** Applies a fault to every matching request, until {@link #heal()}. The earliest rule wins. */
  public void inject(Predicate<ApiRequest> match, Fault fault) {
    inject(match, fault, Integer.MAX_VALUE);
  }

  /** Applies a fault to the next {@code times} matching requests. */
  public void inject(Predicate<ApiRequest> match, Fault fault, int times) {
    rules.add(new Rule(requireNonNull(match), requireNonNull(fault), new AtomicInteger(times)));
  }

  /** Drops every rule. */
  public void heal() {
    rules.clear();
  }

  /** Closes the open connections. */
  public void cutConnections() {
    connections.forEach(Exchange::cut);
  }

  /** Leaves the open connections open, and sends nothing on them ever again. */
  public void freezeConnections() {
    connections.forEach(Exchange::freeze);
  }

  /** Sets which bearer tokens are good, beside that of {@link #kubeconfig()}. Others get 401. */
  public void acceptTokens(Predicate<String> good) {
    acceptedTokens = requireNonNull(good);
  }

  /** Returns the latest 100,000 requests, in order. */
  public List<ApiRequest> requests() {
    synchronized (requests) {
      return List.copyOf(requests);
    }
  }

  /** Returns how many requests have met a fault. */
  public int faultsInjected() {
    return injected.get();
  }

  private void accept() {
    try {
      while (true) {
        Exchange connection = new Exchange(server.accept());
        connections.add(connection);
        Threads.start("proxy-connection", () -> serve(connection));
      }
    } catch (IOException e) {
      log.debug("The proxy has stopped", e);
    }
  }

  private void serve(Exchange exchange) {
    try {
      while (!server.isClosed()) {
        handle(exchange, exchange.readRequest());
      }
    } catch (IOException | InterruptedException e) {
      log.trace("A connection has ended", e);
    } finally {
      connections.remove(exchange);
      exchange.cut();
    }
  }

  private void handle(Exchange exchange, ApiRequest request)
      throws IOException, InterruptedException {
    synchronized (requests) {
      requests.add(request);
      if (requests.size() > REQUESTS_KEPT) {
        requests.remove();
      }
    }
    String sent = exchange.headers.getOrDefault("Authorization", "").replaceFirst("^Bearer ", "");
    if (!sent.equals(token) && !acceptedTokens.test(sent)) {
      Fault.status(401, "Unauthorized").action.apply(exchange);
      return;
    }
    boolean hasBody =
        exchange.body.length > 0 || Set.of("POST", "PUT", "PATCH").contains(request.method());
    RequestBody body =
        hasBody
            ? RequestBody.create(
                exchange.body,
                MediaType.parse(exchange.headers.getOrDefault("Content-Type", "application/json")))
            : null;
    Request.Builder passedOn =
        new Request.Builder()
            .url(upstream.getBasePath() + request.target())
            .header("Accept", exchange.headers.getOrDefault("Accept", "*/*"))
            .method(request.method(), body);
    if (exchange.headers.containsKey("Upgrade")) {
      exchange.headers.forEach(
          (name, value) -> {
            if (name.matches("(?i)Connection|Upgrade|Sec-WebSocket-.*")) {
              passedOn.header(name, value);
            }
          });
    }
    exchange.prepare(http.newCall(passedOn.build()));
    for (Rule rule : rules) {
      if (rule.match().test(request)
          && rule.left().getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
        injected.incrementAndGet();
        rule.fault().action.apply(exchange);
        return;
      }
    }
    exchange.relay(Long.MAX_VALUE);
  }

  @Override
  public void close() {
    try {
      server.close();
      cutConnections();
      http.connectionPool().evictAll();
      Files.deleteIfExists(kubeconfig);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
