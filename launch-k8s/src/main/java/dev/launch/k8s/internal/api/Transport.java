package dev.launch.k8s.internal.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import dev.launch.internal.concurrent.Threads;
import dev.launch.k8s.internal.json.Json;
import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.openapi.ApiException;
import io.kubernetes.client.openapi.Pair;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import okhttp3.Call;
import okhttp3.ConnectionPool;
import okhttp3.Dispatcher;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import okio.AsyncTimeout;
import org.jspecify.annotations.Nullable;

/** Sends one request at a time with the official client's credentials, each within a deadline. */
final class Transport implements AutoCloseable {
  private static final String JSON = "application/json";

  final Lifetime lifetime = new Lifetime();
  private final ApiClient client;
  private final OkHttpClient http;
  private final Set<Channels> openSockets = ConcurrentHashMap.newKeySet();
  private final long requestMillis;
  final ServerClock clock;
  private volatile long doubtRefusalsUntil = System.nanoTime();

  /** {@code silence} is how long a stream may send nothing. */
  Transport(ApiClient client, Duration requestTimeout, Duration silence, ServerClock clock) {
    this.clock = clock;
    this.client = client;
    requestMillis = requestTimeout.toMillis();
    // HTTP/1.1, since an HTTP/2 stream that is read slowly buffers 16 MiB, and one dead connection
    // takes all streams along. Fast fallback would start a thread for each connection attempt.
    http =
        client
            .getHttpClient()
            .newBuilder()
            .protocols(List.of(Protocol.HTTP_1_1))
            .connectionPool(new ConnectionPool(32, 30, SECONDS))
            .fastFallback(false)
            .followRedirects(false)
            .connectTimeout(requestTimeout)
            .writeTimeout(requestTimeout)
            .readTimeout(silence)
            .callTimeout(Duration.ZERO)
            .build();
  }

  /** {@code headers} replace the usual ones. */
  Reply send(
      String method,
      String path,
      Map<String, String> query,
      @Nullable JsonObject body,
      Map<String, String> headers)
      throws IOException {
    Call call = http.newCall(request(method, path, query, body, headers));
    call.timeout().timeout(requestMillis, MILLISECONDS);
    lifetime.add(call);
    try (Response response = call.execute()) {
      readClock(response);
      return read(response);
    } catch (IOException | RuntimeException e) {
      throw broken(e);
    } finally {
      lifetime.remove(call);
    }
  }

  InputStream open(String path, Map<String, String> query, long limitMillis, Lifetime owner)
      throws IOException {
    Call call = http.newCall(request("GET", path, query, null, Map.of()));
    call.timeout().timeout(limitMillis, MILLISECONDS);
    AsyncTimeout headers =
        new AsyncTimeout() {
          @Override
          protected void timedOut() {
            call.cancel();
          }
        };
    Runnable release =
        () -> {
          owner.remove(call);
          lifetime.remove(call);
        };
    owner.add(call);
    lifetime.add(call);
    headers.timeout(requestMillis, MILLISECONDS);
    headers.enter();
    try {
      Response response = call.execute();
      readClock(response);
      if (!response.isSuccessful()) {
        try (response) {
          throw new Refusal(read(response));
        }
      }
      return new FilterInputStream(response.body().byteStream()) {
        @Override
        public void close() {
          response.close();
          release.run();
        }
      };
    } catch (IOException | RuntimeException e) {
      release.run();
      if (owner.isOver() && e instanceof IOException cancelled) {
        throw cancelled; // which says nothing of the server
      }
      throw broken(headers.exit() ? new IOException("No answer in " + requestMillis + " ms") : e);
    } finally {
      headers.exit();
    }
  }

  Channels connect(
      String path, Map<String, String> query, List<String> command, Channels.Receiver receiver)
      throws IOException {
    Request request = request("GET", path, query, null, Map.of());
    HttpUrl.Builder url = request.url().newBuilder();
    command.forEach(word -> url.addQueryParameter("command", word));
    // The client's own dispatcher would keep the JVM alive. Pings keep a load balancer from cutting
    // a quiet stream, and show a dead one.
    OkHttpClient sockets =
        http.newBuilder()
            .dispatcher(new Dispatcher(Threads.unboundedPool("exec")))
            .pingInterval(2 * requestMillis, MILLISECONDS)
            .build();
    Channels channels =
        new Channels(sockets, request.newBuilder().url(url.build()).build(), receiver);
    openSockets.add(channels);
    CompletableFuture<?> unused =
        channels
            .end()
            .thenRun(
                () -> {
                  openSockets.remove(channels);
                  channels.close();
                });
    if (lifetime.isOver()) {
      channels.close();
    }
    return channels.awaitOpen(requestMillis);
  }

  void sawOutage() {
    doubtRefusalsUntil = System.nanoTime() + SECONDS.toNanos(20);
  }

  /**
   * Reads a reply, and takes an RBAC refusal just after an outage for a 503. A server that has just
   * started refuses everyone, until it has loaded the rules.
   */
  private Reply read(Response response) throws IOException {
    Reply reply = Reply.read(response);
    boolean doubtful =
        reply.code() == 403 && reply.isByRbac() && doubtRefusalsUntil - System.nanoTime() > 0;
    return doubtful ? new Reply(503, reply.body(), reply.warnings(), 0) : reply;
  }

  private IOException broken(Exception failure) {
    if (!(failure instanceof Refusal)) {
      sawOutage();
      // The idle connections are probably as dead as this one, and each would cost a timeout.
      http.connectionPool().evictAll();
    }
    return failure instanceof IOException io ? io : new IOException(failure);
  }

  private Request request(
      String method,
      String path,
      Map<String, String> query,
      @Nullable JsonObject body,
      Map<String, String> ownHeaders)
      throws IOException {
    List<Pair> parameters = new ArrayList<>();
    query.forEach((key, value) -> parameters.add(new Pair(key, value)));
    Map<String, String> headers = new HashMap<>(Map.of("Accept", JSON + ", */*"));
    if (body != null) {
      headers.put("Content-Type", method.equals("PATCH") ? "application/merge-patch+json" : JSON);
    }
    headers.putAll(ownHeaders);
    byte[] bytes = body == null ? null : Json.write(body).getBytes(UTF_8);
    try {
      return client.buildRequest(
          client.getBasePath(),
          path,
          method,
          parameters,
          List.of(),
          bytes,
          headers,
          new HashMap<>(),
          Map.of(),
          new String[] {"BearerToken"},
          null);
    } catch (ApiException e) {
      throw new IOException(e);
    }
  }

  private void readClock(Response response) {
    Instant date = response.headers().getInstant("Date");
    if (date != null) {
      clock.observe(date, Math.max(0, System.currentTimeMillis() - response.sentRequestAtMillis()));
    }
  }

  @Override
  public void close() {
    lifetime.close();
    openSockets.forEach(Channels::close);
    http.connectionPool().evictAll();
  }
}
