package dev.launch.k8s.watch;

import static dev.launch.support.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.sun.net.httpserver.HttpServer;
import dev.launch.LaunchException;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.watch.CompactReader;
import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.util.ClientBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The watch against a scripted server, for what a real one cannot be made to say. */
class WatchLoopTest {
  private final BlockingQueue<String> replies = new LinkedBlockingQueue<>();
  private final List<String> queries = new CopyOnWriteArrayList<>();
  private final List<Long> times = new CopyOnWriteArrayList<>();
  private final List<String> heard = new CopyOnWriteArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicInteger connections = new AtomicInteger();
  private final List<String> problems = new CopyOnWriteArrayList<>();
  private Duration requestTimeout = Duration.ofSeconds(15);
  private volatile Thread watching;
  private String everyList;
  private HttpServer server;
  private ResumingWatch watch;

  private static String object(String uid, int version) {
    return "{'metadata': {'uid': '" + uid + "', 'resourceVersion': '" + version + "'}}";
  }

  private static String list(int version, String next, String... items) {
    return "{'kind': 'List', 'items': ["
        + String.join(",", items)
        + "], 'metadata': {'resourceVersion': '"
        + version
        + "', 'continue': '"
        + next
        + "'}}";
  }

  private static String event(String type, String object) {
    return "{'type': '" + type + "', 'object': " + object + "}\n";
  }

  private void serve(int port) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    server.setExecutor(threads);
    server.createContext(
        "/api/v1/namespaces/n/pods",
        exchange -> {
          times.add(System.nanoTime());
          queries.add(
              exchange
                  .getRequestURI()
                  .getQuery()
                  .replaceAll("allowWatchBookmarks=true&|&timeoutSeconds=(3\\d|4[0-4])", ""));
          String reply =
              everyList != null && !exchange.getRequestURI().getQuery().contains("watch")
                  ? everyList
                  : replies.poll();
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().flush();
          if (reply != null) {
            exchange.getResponseBody().write(reply.replace('\'', '"').getBytes(UTF_8));
            exchange.close();
          }
        });
    server.start();
  }

  private void play(String... script) throws IOException {
    replies.addAll(List.of(script));
    start();
    eventually(() -> assertThat(queries).hasSize(script.length + 1));
    eventually(() -> assertThat(watch.health().isFresh()).isTrue());
  }

  private void start() throws IOException {
    serve(0);
    ApiClient client =
        new ClientBuilder()
            .setBasePath("http://127.0.0.1:" + server.getAddress().getPort())
            .build();
    watch =
        ResumingWatch.builder(client, "v1", "pods")
            .namespace("n")
            .requestTimeout(requestTimeout)
            .start(
                CompactReader.of(ObjectReader.trees())
                    .keeping(object -> !Json.text(object, "metadata.uid").equals("stranger")),
                new Recorder());
  }

  private final class Recorder implements WatchHandler<JsonObject> {
    @Override
    public void updated(JsonObject object) {
      heard.add("+" + Json.text(object, "metadata.uid"));
      if (Json.text(object, "metadata.uid").equals("bad")) {
        throw new IllegalStateException("a handler's own bug");
      }
      if (Json.text(object, "metadata.uid").equals("huge") && !heard.contains("failed")) {
        throw new OutOfMemoryError();
      }
    }

    @Override
    public void deleted(JsonObject object) {
      heard.add("-" + Json.text(object, "metadata.uid"));
    }

    @Override
    public void vanished(JsonObject object) {
      heard.add("?" + Json.text(object, "metadata.uid"));
    }

    @Override
    public void listed() {
      heard.add("listed");
      watching = Thread.currentThread();
    }

    @Override
    public void connected() {
      connections.incrementAndGet();
    }

    @Override
    public void failed(LaunchException problem) {
      problems.add(problem.getMessage().replaceFirst(":.*", ""));
      heard.add(watch == null || !watch.health().isFresh() ? "failed" : "failed but fresh");
    }
  }

  @AfterEach
  void stop() {
    watch.close();
    server.stop(0);
    threads.shutdownNow();
  }

  @Test
  void pagesThenResumesFromTheLastEventOrBookmark() throws IOException {
    play(
        list(5, "a&b", object("a", 1)),
        list(5, "", object("bad", 2)),
        "{'object': " + object("b", 6) + ", 'novel': 1, 'type': 'ADDED'}" + event("NOVEL", "{}"),
        event("DELETED", object("a", 7))
            + event(
                "BOOKMARK",
                "{'metadata': {'resourceVersion': '9'}, 'spec': {'containers': null}}"));

    assertThat(queries)
        .containsExactly(
            "limit=500",
            "continue=a&b&limit=500",
            "resourceVersion=5&watch=true",
            "resourceVersion=6&watch=true",
            "resourceVersion=9&watch=true");
    assertThat(heard).containsExactly("+a", "+bad", "listed", "+b", "-a");
    eventually(
        () ->
            assertThat(watch.health().counters())
                .isEqualTo(Map.of("events", 2L, "lists", 1L, "connections", 3L, "failures", 0L)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"{'code': 410}", "{'code': 504, 'message': 'Too large resource version'}"})
  void aFreshListTellsOnlyWhatChanged(String error) throws IOException {
    play(
        list(
            5,
            "",
            object("same", 1),
            object("changed", 2),
            object("gone", 3),
            object("stranger", 4),
            object("deleted", 5)),
        event("DELETED", object("deleted", 6)) + event("ERROR", error),
        list(9, "", object("same", 1), object("changed", 8)));

    assertThat(heard).endsWith("listed", "-deleted", "failed", "+changed", "?gone", "listed");
    assertThat(queries).endsWith("limit=500", "resourceVersion=9&watch=true");
  }

  @Test
  void emptyStreamsAndEndlessExpiryBackOff() throws IOException {
    play(list(5, ""), "", "", "", list(6, ""), event("ERROR", "{'code': 410}"), list(7, ""));

    assertThat(queries.get(4)).isEqualTo("limit=500");
    assertThat(NANOSECONDS.toMillis(times.get(4) - times.get(3))).isGreaterThanOrEqualTo(400);
    assertThat(NANOSECONDS.toMillis(times.get(6) - times.get(5))).isGreaterThanOrEqualTo(800);
  }

  @Test
  void aDelayAskedForInTheStreamIsHonouredAndWhatIsNoListIsRefused() throws IOException {
    play("{}", list(5, ""), event("ERROR", "{'code': 429, 'details': {'retryAfterSeconds': 1}}"));

    assertThat(heard).containsExactly("failed", "listed", "failed");
    assertThat(problems)
        .containsExactly("Cannot list pods in namespace n", "Cannot watch pods in namespace n");
    eventually(() -> assertThat(connections).hasValue(2));
    assertThat(NANOSECONDS.toMillis(times.get(3) - times.get(2))).isGreaterThanOrEqualTo(1000);
    assertThat(watch.health().counters()).containsEntry("failures", 2L);
  }

  @Test
  void reconnectingOnPurposeIsNoFailure() throws IOException {
    play(list(5, ""));
    watch.reconnect();
    eventually(() -> assertThat(watch.health().counters()).containsEntry("connections", 2L));
    replies.add(list(8, "", object("a", 7)));
    watch.relist();

    eventually(() -> assertThat(queries).endsWith("limit=500", "resourceVersion=8&watch=true"));
    assertThat(heard).containsExactly("listed", "+a", "listed");
  }

  @Test
  void anErrorFailsTheWatchWhichThenTellsTheChangeAgain() throws IOException {
    play(list(5, ""), event("ADDED", object("huge", 6)), event("ADDED", object("huge", 6)));

    assertThat(heard).containsExactly("listed", "+huge", "failed", "+huge");
    assertThat(queries).endsWith("resourceVersion=5&watch=true", "resourceVersion=6&watch=true");
  }

  @Test
  void aServerThatCameBackIsAskedWhetherItStillHasTheVersion() throws IOException {
    play(list(5, ""));
    int port = server.getAddress().getPort();
    server.stop(0);
    eventually(() -> assertThat(problems).hasSizeGreaterThan(1));
    queries.clear();
    replies.add(list(5, ""));
    serve(port);

    eventually(
        () ->
            assertThat(queries)
                .containsExactly(
                    "limit=1&resourceVersion=5&resourceVersionMatch=NotOlderThan",
                    "resourceVersion=5&watch=true"));
  }

  @Test
  void aStreamThatOutlivesItsOwnTimeoutIsReplaced() throws IOException {
    requestTimeout = Duration.ofSeconds(1);
    everyList = list(5, "");
    start();

    eventually(
        () ->
            assertThat(queries)
                .filteredOn(query -> query.startsWith("resourceVersion=5&timeoutSeconds=2"))
                .hasSizeGreaterThan(1));
  }

  @Test
  void closingEndsTheThreadThoughItsStreamIsSilent() throws Exception {
    requestTimeout = Duration.ofHours(1);
    play(list(5, ""));

    watch.close();

    eventually(() -> assertThat(watching.isAlive()).isFalse());
    assertThat(problems).isEmpty();
  }
}
