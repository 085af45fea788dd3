package dev.launch.k8s.watch;

import static java.util.Objects.requireNonNull;

import dev.launch.Health;
import dev.launch.internal.errors.Require;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.version.JarVersions;
import dev.launch.k8s.internal.watch.WatchLoop;
import io.kubernetes.client.openapi.ApiClient;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Follows a resource: a paged list, then a watch from its version. It resumes after a break, lists
 * again when the version has expired, and backs off with jitter. It never gives up.
 *
 * <p>Thread-safe. Each has one daemon thread and one connection until it is closed.
 */
public final class ResumingWatch implements AutoCloseable {
  static {
    JarVersions.check();
  }

  private final WatchLoop loop;

  private ResumingWatch(WatchLoop loop) {
    this.loop = loop;
  }

  /**
   * Starts a watch of a resource such as {@code "batch/v1", "jobs"}, in all namespaces by default.
   */
  public static Builder builder(ApiClient client, String apiVersion, String plural) {
    return new Builder(
        client,
        new Resource(Require.text(apiVersion, "apiVersion"), Require.text(plural, "plural")));
  }

  /** Returns whether the handler is up to date. Does no I/O. */
  public Health health() {
    return loop.health();
  }

  /** Resumes on a new connection now, for when the stream seems to lag. Does not block. */
  public void reconnect() {
    loop.reconnect();
  }

  /** Lists again now. Does not block. */
  public void relist() {
    loop.relist();
  }

  /** Ends the watch, waiting briefly for its thread. Safe to repeat. */
  @Override
  public void close() {
    loop.close();
  }

  /** Builds a {@link ResumingWatch}. Not thread-safe. */
  public static final class Builder {
    private final ApiClient client;
    private final Resource resource;
    private final Map<String, String> selectors = new HashMap<>();
    private String namespace = "";
    private Duration requestTimeout = Api.DEFAULT_REQUEST_TIMEOUT;

    private Builder(ApiClient client, Resource resource) {
      this.client = requireNonNull(client);
      this.resource = resource;
    }

    /** Watches one namespace. The empty name means all. */
    public Builder namespace(String namespace) {
      this.namespace = namespace.isEmpty() ? "" : Require.namespace(namespace);
      return this;
    }

    public Builder labelSelector(String selector) {
      selectors.put("labelSelector", Require.text(selector, "labelSelector"));
      return this;
    }

    public Builder fieldSelector(String selector) {
      selectors.put("fieldSelector", Require.text(selector, "fieldSelector"));
      return this;
    }

    /**
     * Sets how long to wait for an answer, 15 s by default. The watch is renewed after two to three
     * times this, and one that is still open a further timeout later counts as dead.
     */
    public Builder requestTimeout(Duration timeout) {
      requestTimeout = Require.positive(timeout, "requestTimeout");
      return this;
    }

    /** Starts watching, without blocking. The last state of every object is kept. */
    public <T> ResumingWatch start(ObjectReader<T> reader, WatchHandler<T> handler) {
      return new ResumingWatch(
          WatchLoop.start(
              new Api(client, requestTimeout),
              resource,
              namespace,
              selectors,
              requireNonNull(reader),
              requireNonNull(handler)));
    }
  }
}
