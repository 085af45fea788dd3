package dev.launch.k8s.internal.api;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.json.Json;
import io.kubernetes.client.openapi.ApiClient;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The calls that we make of the API server, retried while a fault may pass. No call can block for
 * ever.
 */
public final class Api implements AutoCloseable {
  public static final Duration DEFAULT_REQUEST_TIMEOUT = Duration.ofSeconds(15);

  private static final Backoff BACKOFF = new Backoff(200, 5000);
  private static final int TIMEOUTS_PER_CALL = 4;

  /** OkHttp takes no timeout above 24 days, and we give it four times this. */
  private static final Duration LONGEST_REQUEST_TIMEOUT = Duration.ofDays(6);

  private final ApiClient client;
  private final Transport transport;
  private final long requestMillis;
  private final boolean retriesInternalErrors;

  public Api(ApiClient client, Duration requestTimeout) {
    this(
        client,
        Durations.max(Duration.ofMillis(1), Durations.min(requestTimeout, LONGEST_REQUEST_TIMEOUT)),
        new ServerClock());
  }

  private Api(ApiClient client, Duration requestTimeout, ServerClock clock) {
    this(
        client,
        new Transport(
            client, requestTimeout, requestTimeout.multipliedBy(TIMEOUTS_PER_CALL), clock),
        requestTimeout.toMillis(),
        true);
  }

  private Api(
      ApiClient client, Transport transport, long requestMillis, boolean retriesInternalErrors) {
    this.client = client;
    this.transport = transport;
    this.requestMillis = requestMillis;
    this.retriesInternalErrors = retriesInternalErrors;
  }

  /**
   * Returns the same connection for shared workers. A broken webhook answers 500 for some objects
   * only, and retrying those here would keep the workers from all others.
   */
  public Api inBackground() {
    return new Api(client, transport, requestMillis, false);
  }

  /**
   * Returns one that has connections of its own and is closed by itself, and whose responses also
   * set {@link #now}.
   */
  public Api withOwnConnections() {
    return new Api(client, Duration.ofMillis(requestMillis), transport.clock);
  }

  public long requestMillis() {
    return requestMillis;
  }

  /** Returns how long a call is retried, and how long a stream may be silent. */
  public long deadlineMillis() {
    return TIMEOUTS_PER_CALL * requestMillis;
  }

  /** Returns the time by the server's clock, which its timestamps are compared with. */
  public long now() {
    return transport.clock.now();
  }

  public Reply get(String path) {
    return get(path, Map.of());
  }

  public Reply get(String path, Map<String, String> query) {
    return call("GET", path, query, null);
  }

  /** Reads only an object's metadata, which spares the transfer of a large one. */
  public Reply getMetadata(String path) {
    String accept =
        "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json";
    return call("GET", path, Map.of(), null, Map.of("Accept", accept));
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

  /**
   * As {@link #patch}, but adds to the lists of a built-in kind, so that no other write is undone.
   */
  public Reply patchLists(String path, JsonObject patch) {
    Map<String, String> type = Map.of("Content-Type", "application/strategic-merge-patch+json");
    return call("PATCH", path, Map.of("fieldManager", "launch"), patch, type);
  }

  /** Deletes exactly this object, with its dependents. It is no error if it has gone already. */
  public Reply delete(String path, String uid, @Nullable Long graceSeconds) {
    return deleteIf(path, Json.of("uid", uid), graceSeconds);
  }

  /** As {@link #delete}, but does nothing if the object has changed since it was read. */
  public Reply deleteUnchanged(String path, JsonObject object) {
    JsonObject version = Json.object(object, "metadata").deepCopy();
    version.keySet().retainAll(List.of("uid", "resourceVersion"));
    return deleteIf(path, version, null);
  }

  private Reply deleteIf(String path, JsonObject preconditions, @Nullable Long graceSeconds) {
    JsonObject options =
        Json.of(
            "propagationPolicy",
            "Background",
            "preconditions",
            preconditions,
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
   * @throws LaunchException if the deadline passes first, the credentials are turned down, or this
   *     is closed
   */
  public Reply call(
      String method, String path, Map<String, String> query, @Nullable JsonObject body) {
    return call(method, path, query, body, Map.of());
  }

  private Reply call(
      String method,
      String path,
      Map<String, String> query,
      @Nullable JsonObject body,
      Map<String, String> headers) {
    long deadline = System.nanoTime() + MILLISECONDS.toNanos(deadlineMillis());
    for (int failures = 1; ; failures++) {
      IOException failure;
      try {
        Reply reply = transport.send(method, path, query, body, headers);
        if (reply.code() == 401) {
          // Thrown here, so that no caller takes it for an answer about its object.
          throw reply.failure(method + " " + path);
        }
        if (!reply.isTransient() && !lostARace(method, body, reply)) {
          return reply;
        }
        if (reply.code() == 500 && !retriesInternalErrors) {
          throw reply.failure(method + " " + path);
        }
        failure = new Refusal(reply);
      } catch (IOException e) {
        failure = e;
      }
      long delay = Math.max(BACKOFF.millis(failures), Refusal.retryAfterMillis(failure));
      if (!transport.lifetime.isOver()
          && System.nanoTime() + MILLISECONDS.toNanos(delay) - deadline > 0) {
        throw Refusal.explain(method + " " + path, failure);
      }
      pause(delay);
    }
  }

  /**
   * Returns whether a conflict only means that another write came between, as when creates race for
   * a quota's counter or a patch with a busy controller. One about a UID or a resourceVersion that
   * we named is an answer.
   */
  private static boolean lostARace(String method, @Nullable JsonObject body, Reply reply) {
    return reply.code() == 409
        && !reply.alreadyExists()
        && (method.equals("POST")
            || !(Json.has(body, "metadata.resourceVersion")
                || Json.has(body, "preconditions.resourceVersion")
                || reply.message().contains("UID")));
  }

  /**
   * Checks a condition at once and then after each pause. Returns false if the limit came first.
   */
  public boolean poll(long pauseMillis, long limitMillis, BooleanSupplier condition) {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (NANOSECONDS.toMillis(System.nanoTime() - began) >= limitMillis) {
        return false;
      }
      pause(pauseMillis);
    }
    return true;
  }

  /** Waits, unless this is closed or the thread is interrupted. */
  public void pause(long millis) {
    try {
      if (!transport.lifetime.pause(millis)) {
        throw Failures.closed();
      }
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
  }

  /**
   * Opens a response to be read as it arrives, with no retry.
   *
   * @param limitMillis the most that the whole response may take, or 0
   */
  public InputStream open(String path, Map<String, String> query, long limitMillis, Lifetime owner)
      throws IOException {
    return transport.open(path, query, limitMillis, owner);
  }

  /** Starts a process in a container, with no retry. */
  public Exec exec(String namespace, String pod, String container, List<String> command)
      throws IOException {
    return new Exec(this, transport.lifetime, namespace, pod, container, command);
  }

  /**
   * Starts a process in a container, or with no command listens to the container's own. No retry.
   */
  public Channels connect(
      String namespace,
      String pod,
      String container,
      List<String> command,
      boolean withInput,
      Channels.Receiver receiver)
      throws IOException {
    return transport.connect(
        Resource.PODS.path(namespace, pod) + (command.isEmpty() ? "/attach" : "/exec"),
        Map.of("container", container, "stdin", "" + withInput, "stdout", "true", "stderr", "true"),
        command,
        receiver);
  }

  /** Notes that the server may be restarting. */
  public void sawOutage() {
    transport.sawOutage();
  }

  @Override
  public void close() {
    transport.close();
  }
}
