package dev.launch.k8s.internal.watch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import com.google.gson.stream.JsonReader;
import dev.launch.Health;
import dev.launch.LaunchException;
import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.concurrent.Threads;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Lifetime;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.watch.ObjectReader;
import dev.launch.k8s.watch.WatchHandler;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The states of a watch, and the steps between them. See
 * https://kubernetes.io/docs/reference/using-api/api-concepts/#efficient-detection-of-changes
 */
public final class WatchLoop {
  private static final Logger log = LoggerFactory.getLogger("dev.launch.k8s.watch.ResumingWatch");
  private static final Backoff BACKOFF = new Backoff(200, 8000);
  private static final int PAGE_SIZE = 500;
  private static final int EMPTY_STREAMS_BEFORE_RELIST = 3;

  private enum State {
    LISTING,
    WATCHING,
    /** A server that was restored from a backup stays silent when watched from a later version. */
    CHECKING_VERSION
  }

  private record Trouble(Instant since, String problem) {}

  private final Api api;
  private final Resource resource;
  private final String namespace;
  private final Map<String, String> selectors;
  private final ObjectCache<?> known;
  private final Responses responses;
  private final Lifetime lifetime = new Lifetime();
  private final Lifetime stream = new Lifetime();
  private final Semaphore wakeUp = new Semaphore(0);
  private final AtomicBoolean relistWanted = new AtomicBoolean();

  private final AtomicLong lists = new AtomicLong();
  private final AtomicLong connections = new AtomicLong();
  private final AtomicLong failures = new AtomicLong();
  private final Thread thread;
  private volatile @Nullable Trouble trouble;

  private State state = State.LISTING;
  private String version = "";
  private long lastContact = System.currentTimeMillis();
  private int failuresInARow;
  private int emptyStreams;

  /** Starts a watch on a thread of its own, which closes {@code api} when it ends. */
  public static <T> WatchLoop start(
      Api api,
      Resource resource,
      String namespace,
      Map<String, String> selectors,
      ObjectReader<T> reader,
      WatchHandler<T> handler) {
    WatchLoop loop =
        new WatchLoop(
            api,
            resource,
            namespace,
            Map.copyOf(selectors),
            new ObjectCache<>(CompactReader.of(reader), handler));
    loop.thread.start();
    return loop;
  }

  private WatchLoop(
      Api api,
      Resource resource,
      String namespace,
      Map<String, String> selectors,
      ObjectCache<?> known) {
    this.api = api;
    this.resource = resource;
    this.namespace = namespace;
    this.selectors = selectors;
    this.known = known;
    responses = new Responses(known);
    thread =
        Threads.unstarted(
            "watch-" + resource.plural() + (namespace.isEmpty() ? "" : "-" + namespace), this::run);
    trouble = new Trouble(Instant.now(), "The first list of " + subject() + " is under way");
  }

  private void run() {
    try (api) {
      while (!lifetime.isOver()) {
        synchronized (this) {
          wakeUp.drainPermits(); // not between a wake-up and its cut, which would then look real
        }
        if (relistWanted.getAndSet(false)) {
          state = State.LISTING;
        }
        try {
          state = step();
        } catch (IOException | RuntimeException | Error e) {
          recover(e);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private State step() throws IOException {
    switch (state) {
      case LISTING -> list();
      case WATCHING -> watch();
      case CHECKING_VERSION ->
          open(
                  Map.of(
                      "limit",
                      "1",
                      "resourceVersion",
                      version,
                      "resourceVersionMatch",
                      "NotOlderThan"),
                  api.deadlineMillis(),
                  lifetime)
              .close();
    }
    return State.WATCHING;
  }

  private void recover(Throwable failure) throws InterruptedException {
    boolean cutOnPurpose =
        state == State.WATCHING && !(failure instanceof Refusal) && wakeUp.availablePermits() > 0;
    if (lifetime.isOver() || cutOnPurpose) {
      return;
    }
    LaunchException problem =
        Refusal.explain((state == State.LISTING ? "list " : "watch ") + subject(), failure);
    log.debug("{}", problem.getMessage());
    failures.incrementAndGet();
    Trouble before = trouble;
    trouble =
        new Trouble(
            before == null ? Instant.ofEpochMilli(lastContact) : before.since(),
            String.valueOf(problem.getMessage()));
    known.tellFailure(problem);

    if (isVersionUseless(failure) || emptyStreams >= EMPTY_STREAMS_BEFORE_RELIST) {
      state = State.LISTING;
      emptyStreams = 0;
    } else if (state == State.WATCHING && failure instanceof ConnectException) {
      state = State.CHECKING_VERSION;
    }
    long asked = Refusal.retryAfterMillis(failure);
    long rest = BACKOFF.millis(++failuresInARow) - asked;
    if (lifetime.pause(asked)) {
      boolean unused = wakeUp.tryAcquire(rest, MILLISECONDS);
    }
  }

  private static boolean isVersionUseless(Throwable failure) {
    return failure instanceof Refusal refusal
        && (refusal.reply().code() == 410
            || refusal.reply().message().contains("Too large resource version"));
  }

  private void list() throws IOException {
    known.beginList();
    JsonObject metadata = new JsonObject();
    do {
      Map<String, String> query = new HashMap<>(Map.of("limit", Integer.toString(PAGE_SIZE)));
      if (metadata.has("continue")) {
        query.put("continue", Json.text(metadata, "continue"));
      }
      try (JsonReader in = responses.openPage(open(query, api.deadlineMillis(), lifetime))) {
        metadata = responses.readPage(in);
      }
    } while (!Json.text(metadata, "continue").isEmpty());
    version = Json.text(metadata, "resourceVersion");
    if (version.isEmpty()) {
      throw new IOException("The answer is not a list");
    }
    lists.incrementAndGet();
    lastContact = System.currentTimeMillis();
    known.endList();
  }

  private void watch() throws IOException {
    long seconds =
        Math.max(
            1,
            (long) (api.requestMillis() * (2 + ThreadLocalRandom.current().nextDouble()) / 1000));
    Map<String, String> query =
        Map.of(
            "watch",
            "true",
            "allowWatchBookmarks",
            "true",
            "resourceVersion",
            version,
            "timeoutSeconds",
            Long.toString(seconds));
    String from = version;
    long began = System.nanoTime();
    try (JsonReader in =
        responses.open(open(query, seconds * 1000 + api.requestMillis(), stream))) {
      if (relistWanted.get()) {
        return;
      }
      connected();
      try {
        while (Responses.hasEvent(in)) {
          responses.readEvent(in, next -> version = next);
          lastContact = System.currentTimeMillis();
        }
      } finally {
        if (System.nanoTime() - began > SECONDS.toNanos(5) || !version.equals(from)) {
          failuresInARow = 0;
        }
      }
    }
    if (version.equals(from) && System.nanoTime() - began < MILLISECONDS.toNanos(900)) {
      emptyStreams++;
      throw new IOException("The stream closed at once, empty");
    }
    emptyStreams = 0;
    failuresInARow = 0;
    lastContact = System.currentTimeMillis();
  }

  private void connected() {
    connections.incrementAndGet();
    lastContact = System.currentTimeMillis();
    if (trouble != null) {
      trouble = null;
      known.tell(WatchHandler::connected);
    }
  }

  private InputStream open(Map<String, String> options, long limitMillis, Lifetime owner)
      throws IOException {
    Map<String, String> query = new TreeMap<>(selectors);
    query.putAll(options);
    return api.open(resource.path(namespace), query, limitMillis, owner);
  }

  private String subject() {
    return resource + (namespace.isEmpty() ? "" : " in namespace " + namespace);
  }

  public Health health() {
    Map<String, Long> counters =
        Map.of(
            "events",
            responses.eventCount(),
            "lists",
            lists.get(),
            "connections",
            connections.get(),
            "failures",
            failures.get());
    Trouble now = trouble;
    return now == null
        ? Health.fresh(counters)
        : Health.stale(now.since(), now.problem(), counters);
  }

  public void reconnect() {
    wake(false);
  }

  public void relist() {
    wake(true);
  }

  private synchronized void wake(boolean relist) {
    if (relist) {
      relistWanted.set(true);
    }
    wakeUp.release();
    stream.cancelCalls();
  }

  /** Ends the watch, waiting briefly for its thread. */
  public void close() {
    lifetime.close();
    api.close();
    if (thread != Thread.currentThread()) {
      thread.interrupt();
    }
    Threads.join(thread, Duration.ofMillis(100));
  }
}
