package dev.launch.k8s.internal.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.internal.Backoff;
import dev.launch.internal.Failures;
import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.openapi.ApiException;
import io.kubernetes.client.openapi.Pair;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import okhttp3.Call;
import okhttp3.ConnectionPool;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import okio.AsyncTimeout;
import org.jspecify.annotations.Nullable;

/** Sends requests with the official client's credentials. No call can block for ever. */
public final class Api implements AutoCloseable {
  public static final Duration DEFAULT_REQUEST_TIMEOUT = Duration.ofSeconds(15);

  private static final Backoff BACKOFF = new Backoff(200, 5000);
  private static final String JSON = "application/json";

  private final ApiClient client;
  private final OkHttpClient http;
  private final long requestMillis;
  private final long deadlineMillis;
  private final Lifetime lifetime = new Lifetime();
  private volatile long clockSkew;
  private volatile long doubtRefusalsUntil = System.nanoTime();

  /** A call is retried for four times {@code requestTimeout}. */
  public Api(ApiClient client, Duration requestTimeout) {
    this.client = client;
    requestMillis = requestTimeout.toMillis();
    deadlineMillis = 4 * requestMillis;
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
            .readTimeout(Duration.ofMillis(deadlineMillis))
            .callTimeout(Duration.ZERO)
            .build();
  }

  public long requestMillis() {
    return requestMillis;
  }

  /** Returns how long a call is retried, and how long a stream may be silent. */
  public long deadlineMillis() {
    return deadlineMillis;
  }

  /** Returns the time by the server's clock, which its timestamps are compared with. */
  public long now() {
    return System.currentTimeMillis() + clockSkew;
  }

  public Reply get(String path) {
    return get(path, Map.of());
  }

  public Reply get(String path, Map<String, String> query) {
    return call("GET", path, query, null);
  }

  /** Safe to retry, since every object that we create has a name. */
  public Reply create(String path, JsonObject object, boolean dryRun) {
    Map<String, String> query =
        new HashMap<>(Map.of("fieldValidation", "Strict", "fieldManager", "launch"));
    if (dryRun) {
      query.put("dryRun", "All");
    }
    return call("POST", path, query, object);
  }

  public Reply patch(String path, JsonObject mergePatch) {
    return call("PATCH", path, Map.of("fieldManager", "launch"), mergePatch);
  }

  /** Deletes exactly this object, with its dependents. It is no error if it has gone already. */
  public Reply delete(String path, String uid, @Nullable Long graceSeconds) {
    JsonObject options =
        Json.of(
            "propagationPolicy",
            "Background",
            "preconditions",
            Json.of("uid", uid),
            "gracePeriodSeconds",
            graceSeconds);
    Reply reply = call("DELETE", path, Map.of(), options);
    return reply.code() == 404 || reply.code() == 409
        ? new Reply(204, new JsonObject(), List.of(), 0)
        : reply;
  }

  /** Lists in pages, passing each item through {@code shrink} so that big lists stay small. */
  public List<JsonObject> list(
      Resource resource,
      String namespace,
      Map<String, String> selectors,
      UnaryOperator<JsonObject> shrink) {
    List<JsonObject> items = new ArrayList<>();
    Map<String, String> query = new HashMap<>(selectors);
    query.put("limit", "500");
    while (true) {
      JsonObject page = get(resource.path(namespace), query).orThrow("list " + resource);
      Json.objects(page, "items").forEach(item -> items.add(shrink.apply(item)));
      String next = Json.text(page, "metadata.continue");
      if (next.isEmpty()) {
        return items;
      }
      query.put("continue", next);
    }
  }

  public List<JsonObject> list(Resource resource, String namespace, String labelSelector) {
    return list(resource, namespace, Map.of("labelSelector", labelSelector), item -> item);
  }

  /**
   * Sends a request until the answer is not a passing fault.
   *
   * @throws LaunchException if the deadline passes first, or this is closed
   */
  public Reply call(
      String method, String path, Map<String, String> query, @Nullable JsonObject body) {
    long deadline = System.nanoTime() + MILLISECONDS.toNanos(deadlineMillis);
    for (int failures = 1; ; failures++) {
      IOException failure;
      try {
        Reply reply = attempt(method, path, query, body);
        // A create conflicts when it loses a race for a quota's counter.
        boolean quotaRace = method.equals("POST") && reply.code() == 409 && !reply.alreadyExists();
        if (!reply.isTransient() && !quotaRace) {
          return reply;
        }
        failure = new Refusal(reply);
      } catch (IOException e) {
        failure = e;
      }
      long delay = Math.max(BACKOFF.millis(failures), Refusal.retryAfterMillis(failure));
      if (!lifetime.isOver() && System.nanoTime() + MILLISECONDS.toNanos(delay) - deadline > 0) {
        throw Refusal.explain(method + " " + path, failure);
      }
      pause(delay);
    }
  }

  /** Waits, unless this is closed or the thread is interrupted. */
  public void pause(long millis) {
    try {
      if (!lifetime.pause(millis)) {
        throw Failures.closed();
      }
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
  }

  private Reply attempt(
      String method, String path, Map<String, String> query, @Nullable JsonObject body)
      throws IOException {
    Call call = http.newCall(request(method, path, query, body));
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

  /**
   * Opens a response to be read as it arrives, with no retry.
   *
   * @param limitMillis the most that the whole response may take, or 0
   */
  public InputStream open(String path, Map<String, String> query, long limitMillis, Lifetime owner)
      throws IOException {
    Call call = http.newCall(request("GET", path, query, null));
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
      return new java.io.FilterInputStream(response.body().byteStream()) {
        @Override
        public void close() {
          response.close();
          release.run();
        }
      };
    } catch (IOException | RuntimeException e) {
      release.run();
      throw broken(headers.exit() ? new IOException("No answer in " + requestMillis + " ms") : e);
    } finally {
      headers.exit();
    }
  }

  /** Notes that the server may be restarting. */
  public void sawOutage() {
    doubtRefusalsUntil = System.nanoTime() + SECONDS.toNanos(20);
  }

  /** A server that has just started refuses everyone, until it has loaded the RBAC rules. */
  private Reply read(Response response) throws IOException {
    Reply reply = Reply.read(response);
    boolean doubtful =
        reply.code() == 403
            && reply.message().contains(" cannot ")
            && doubtRefusalsUntil - System.nanoTime() > 0;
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
      String method, String path, Map<String, String> query, @Nullable JsonObject body)
      throws IOException {
    List<Pair> parameters = new ArrayList<>();
    query.forEach((key, value) -> parameters.add(new Pair(key, value)));
    Map<String, String> headers = new HashMap<>(Map.of("Accept", JSON + ", */*"));
    if (body != null) {
      headers.put("Content-Type", method.equals("PATCH") ? "application/merge-patch+json" : JSON);
    }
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
    if (date != null
        && response.receivedResponseAtMillis() - response.sentRequestAtMillis() < 1000) {
      // The header has whole seconds, so a small difference says nothing.
      long skew = date.toEpochMilli() + 500 - response.receivedResponseAtMillis();
      clockSkew = Math.abs(skew) < 2000 ? 0 : skew;
    }
  }

  @Override
  public void close() {
    lifetime.close();
    http.connectionPool().evictAll();
  }
}
